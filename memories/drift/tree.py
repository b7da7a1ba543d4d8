"""A repository's files in memory, and where those that went have gone."""

import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from datetime import datetime
from difflib import SequenceMatcher
from pathlib import PurePosixPath
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from memories.client import sketch
from memories.drift import paths
from memories.drift.models import Entry
from memories.repositories.models import Repository
from workspaces.tenancy import scope

DELETED_AT_ONCE = 5_000

# The empty file, under SHA-1 and SHA-256. Two of them have nothing in common.
EMPTY_BLOBS = ("e69de29bb2d1d6434b8b29ae775ad8c2e48c5391", "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7")
# Git's own threshold, half of each file, as a share of both together.
ALIKE_CONTENT = 0.34
ALIKE_NAME = 0.7
MOST_COMPARISONS = 50_000


class State(NamedTuple):
    """An `Entry` without the weight of a model, of which there may be 100,000."""

    blob: str = ""
    sketch: str = ""
    pushed_at: datetime | None = None
    gone_at: datetime | None = None
    gone_in: str = ""
    moved_to: str = ""
    is_guess: bool = False


class Tree:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        rows = repository.entries.values_list("path", *State._fields)
        self._stored = {row[0]: State(*row[1:]) for row in rows}
        self.states = dict(self._stored)

    def has(self, path: str) -> bool:
        return path in self.states and not self.states[path].gone_at

    def present(self) -> set[str]:
        return {path for path, state in self.states.items() if not state.gone_at}

    def is_new(self, path: str) -> bool:
        """It is here, and was not when the tree was read."""
        return self.has(path) and (path not in self._stored or bool(self._stored[path].gone_at))

    def has_lately_gone(self, path: str) -> bool:
        """Now, or by a push since the last full listing."""
        stored = self._stored.get(path, State())
        return not self.has(path) and (not stored.gone_at or bool(stored.pushed_at))

    def remove(
        self,
        path: str,
        commit: str,
        moved_to: str = "",
        *,
        is_guess: bool = False,
        pushed_at: datetime | None = None,
    ) -> None:
        """Better news of a path that is gone already changes where it went, and not when."""
        state = self.states.get(path, State())
        if not state.gone_at:
            state = state._replace(gone_at=timezone.now(), gone_in=commit)
        self.states[path] = state._replace(moved_to=moved_to, is_guess=is_guess, pushed_at=pushed_at)

    def follow_moves(self) -> None:
        """What moved to a path that has moved on now points at the end of the chain."""
        for path, state in self.states.items():
            seen = {path}
            while (step := self.states.get(state.moved_to)) and step.moved_to and step.moved_to not in seen:
                seen.add(state.moved_to)
                state = state._replace(moved_to=step.moved_to, is_guess=state.is_guess or step.is_guess)
                self.states[path] = state

    def save(self) -> set[str]:
        """Returns the names of the paths about which there is news."""
        changed = {path for path, state in self.states.items() if state != self._stored.get(path)}
        replaced = [path for path in changed if path in self._stored]
        for start in range(0, len(replaced), DELETED_AT_ONCE):
            entries_at(self.repository, replaced[start : start + DELETED_AT_ONCE]).delete()
        self._insert(changed)
        # That a file has been sketched says nothing new about it.
        news = changed - {path for path in replaced if _bare(self.states[path]) == _bare(self._stored[path])}
        pointing_there = {path for path, state in self.states.items() if state.moved_to in news}
        return set(map(paths.name_of, news | pointing_there))

    def _insert(self, changed: set[str]) -> None:
        # COPY, since a first sync brings every file and `bulk_create` takes several times as long.
        columns = ", ".join(["id", "workspace_id", "repository_id", "path", "name", *State._fields])
        owners = (scope.workspace_id(), self.repository.pk)
        statement = f"COPY {Entry._meta.db_table} ({columns}) FROM STDIN"
        with scope.writable().cursor() as cursor, cursor.copy(statement) as copy:
            for path in changed:
                copy.write_row((uuid.uuid4(), *owners, path, paths.name_of(path), *self.states[path]))


def entries_at(repository: Repository, wanted: Collection[str]) -> QuerySet[Entry]:
    # The names are what the index starts with.
    return repository.entries.filter(name__in=set(map(paths.name_of, wanted)), path__in=wanted)


def _bare(state: State) -> State:
    return state._replace(sketch="")


# Git knows only files. A folder is there while it holds one, and goes where most of them went.


def settle(tree: Tree, commit: str) -> None:
    """Brings the folders into line with the files, once those have been changed."""
    # A submodule is a folder with an id of its own and no files.
    files = {path for path in tree.present() if tree.states[path].blob or not paths.is_folder(path)}
    needed = paths.folders_of(files)
    for folder in needed:
        if not tree.has(folder):
            tree.states[folder] = State()
    tree.follow_moves()
    # Without a full listing, a folder may hold files that no push has mentioned.
    if not tree.repository.listed_commit:
        return
    emptied = tree.present() - files - needed
    unsure = {path for path, state in tree.states.items() if state.is_guess and paths.is_folder(path)}
    lost = _former_contents(tree, emptied | unsure)
    lived_in = paths.folders_of(_residents(tree, files)) if lost else set()
    for folder, contents in lost.items():
        new_folder = _destination(tree, folder, contents)
        # What was said of a folder need not hold for one that it was emptied into.
        is_guess = new_folder in lived_in or any(tree.states[one].is_guess for one in contents)
        tree.remove(folder, commit, new_folder, is_guess=is_guess)
        if new_folder:
            _take_along(tree, folder, new_folder, contents)
    tree.follow_moves()


def _residents(tree: Tree, files: set[str]) -> set[str]:
    """The files that have neither moved to where they are, nor just arrived."""
    arrived = {state.moved_to for state in tree.states.values()}
    return {path for path in files - arrived if not tree.is_new(path)}


def _former_contents(tree: Tree, folders: set[str]) -> dict[str, list[str]]:
    """Files that were deleted long before their folder went say nothing about where it went."""
    # Outer folders first, so that a file which they take along can speak for an inner one.
    contents: dict[str, list[str]] = {folder: [] for folder in sorted(folders)}
    for path, state in tree.states.items():
        is_telling = state.gone_at and (state.moved_to or tree.has_lately_gone(path))
        if is_telling and not paths.is_folder(path):
            for folder in folders.intersection(paths.ancestors(path)):
                contents[folder].append(path)
    return contents


def _destination(tree: Tree, folder: str, contents: list[str]) -> str:
    votes: Counter[str] = Counter()
    for path in contents:
        new_path = tree.states[path].moved_to
        depth = path.count("/") - folder.count("/")
        if tree.has(new_path) and (above := list(paths.ancestors(new_path))[depth:]):
            votes[above[0]] += 1
    for new_folder, count in votes.most_common(1):
        stragglers = _stragglers(tree, folder, new_folder, contents)
        if 2 * (count + len(stragglers)) > len(contents):
            return new_folder
    return ""


def _stragglers(tree: Tree, folder: str, new_folder: str, contents: list[str]) -> dict[str, str]:
    """Files that are empty, or were rewritten on the way, and so were not recognised in the new folder."""
    places = {path: new_folder + path.removeprefix(folder) for path in contents}
    return {old: new for old, new in places.items() if not tree.states[old].moved_to and tree.is_new(new)}


def _take_along(tree: Tree, folder: str, new_folder: str, contents: list[str]) -> None:
    for old, new in _stragglers(tree, folder, new_folder, contents).items():
        tree.states[old] = tree.states[old]._replace(moved_to=new)


def by_content(gone: dict[str, State], came: dict[str, State]) -> dict[str, str]:
    def blob(path: str) -> str:
        found = (gone.get(path) or came[path]).blob
        return "" if found.startswith(EMPTY_BLOBS) else found

    def likeness(old: str, new: str) -> float:
        return sketch.likeness(gone[old].sketch, came[new].sketch)

    pairs = _by_key(gone, came, lambda path: blob(path) and f"{blob(path)} {paths.last_part(path)}")
    pairs |= _by_key(*_unpaired(gone, came, pairs), blob)
    olds, news = _unpaired(gone, came, pairs)
    olds, news = [old for old in olds if gone[old].sketch], [new for new in news if came[new].sketch]
    return pairs | _best(olds, news, likeness, ALIKE_CONTENT)


def by_name(gone: Iterable[str], came: Iterable[str]) -> dict[str, str]:
    """The same name elsewhere, or a like one in the same place."""
    pairs: dict[str, str] = {}
    for length in (4, 3, 2, 1):
        pairs |= _by_key(*_unpaired(gone, came, pairs), _ending(length))
    return pairs | _best(*_unpaired(gone, came, pairs), _name_likeness, ALIKE_NAME)


def in_one_commit(gone: list[str], came: list[str]) -> dict[str, str]:
    """As `by_name`. A commit that only swaps one file for another of its kind most likely renames it."""
    if len(gone) == len(came) == 1 and _kind_and_place(gone[0]) == _kind_and_place(came[0]):
        return {gone[0]: came[0]}
    return by_name(gone, came)


def _ending(length: int) -> Callable[[str], str]:
    return lambda path: "/".join(path.split("/")[-length:])


def _kind_and_place(path: str) -> tuple[str, str]:
    return PurePosixPath(path).suffix, paths.parent(path)


def _name_likeness(old: str, new: str) -> float:
    if paths.parent(old) != paths.parent(new):
        return 0
    return SequenceMatcher(None, PurePosixPath(old).stem.lower(), PurePosixPath(new).stem.lower()).ratio()


def _unpaired(gone: Iterable[str], came: Iterable[str], pairs: dict[str, str]) -> tuple[list[str], list[str]]:
    taken = set(pairs.values())
    return [old for old in gone if old not in pairs], [new for new in came if new not in taken]


def _by_key(gone: Collection[str], came: Collection[str], key: Callable[[str], str]) -> dict[str, str]:
    """Pairs those that are alone with their key on both sides."""
    if not gone:
        return {}
    sides: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, group in enumerate((gone, came)):
        for path in group:
            sides[key(path)][side].append(path)
    return {
        olds[0]: news[0] for shared, (olds, news) in sides.items() if shared and len(olds) == len(news) == 1
    }


def _best(
    gone: list[str], came: list[str], score: Callable[[str, str], float], least: float
) -> dict[str, str]:
    if len(gone) * len(came) > MOST_COMPARISONS:
        return {}
    pairs: dict[str, str] = {}
    scored = sorted(((score(old, new), old, new) for old in gone for new in came), reverse=True)
    for points, old, new in scored:
        if points >= least and old not in pairs and new not in pairs.values():
            pairs[old] = new
    return pairs
