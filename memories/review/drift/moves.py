"""Pairs files that went with files that came, where git's history does not say which is which."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from difflib import SequenceMatcher
from pathlib import PurePosixPath

from memories.review.drift import paths, sketches
from memories.review.drift.tree import State

# The empty file, under SHA-1 and SHA-256. Two of them have nothing in common.
EMPTY_BLOBS = ("e69de29bb2d1d6434b8b29ae775ad8c2e48c5391", "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7")
# Git's own threshold, half of each file, as a share of both together.
ALIKE_CONTENT = 0.34
ALIKE_NAME = 0.7
MOST_COMPARISONS = 50_000


def by_content(gone: dict[str, State], came: dict[str, State]) -> dict[str, str]:
    def blob(path: str) -> str:
        found = (gone.get(path) or came[path]).blob
        return "" if found.startswith(EMPTY_BLOBS) else found

    def likeness(old: str, new: str) -> float:
        return sketches.likeness(gone[old].sketch, came[new].sketch)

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
