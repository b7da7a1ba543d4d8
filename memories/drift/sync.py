"""Reads what `lore sync` sends, and brings a tree to that commit."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

from django.utils import timezone

from memories.drift import paths
from memories.drift.models import Anchor
from memories.drift.tree import State, Tree, by_content, by_name, settle
from memories.models import Memory
from memories.repositories.models import Repository
from memories.validation.drafts import NAME_LIMIT
from memories.validation.reader import Reader
from workspaces.errors import Conflict, Invalid
from workspaces.tenancy import scope

MOST_FILES = 250_000
HISTORY_KEPT = 1_000
OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


class Relation(StrEnum):
    """How the commit stands to the one that the server had."""

    AHEAD = "ahead"
    BEHIND = "behind"
    # After a force push, or in a clone that lacks the server's commit.
    UNKNOWN = "unknown"
    # The remote, or a person, says that the branch is at this commit whatever came before.
    TIP = "tip"


@dataclass(frozen=True)
class Listing:
    repo: str
    branch: str
    replaces_branch: bool
    commit: str
    committed_at: datetime
    ancestors: list[str]
    base: str
    relation: Relation
    files: dict[str, str]
    # None when the client had no history to find them in.
    renames: dict[str, str] | None
    renames_since: str
    sketches: dict[str, str]
    left_out: int


def read_listing(arguments: Any) -> Listing:
    reader = Reader(arguments)
    if not (repo := reader.repo()):
        raise Invalid("repo is required.", field="repo")
    files = _mapping(arguments, "files", OBJECT_ID)
    showable = {path: blob for path, blob in files.items() if paths.is_showable(path)}
    return Listing(
        repo=repo,
        branch=reader.line("branch", NAME_LIMIT, required=True),
        replaces_branch=arguments.get("replaces_branch") is True,
        commit=object_id(arguments.get("commit"), "commit"),
        committed_at=moment(arguments.get("committed_at"), "committed_at"),
        ancestors=[object_id(one, "ancestors") for one in as_list(arguments.get("ancestors"), "ancestors")],
        base=reader.line("base", 64),
        relation=Relation(reader.choice("relation", list(Relation)) or Relation.UNKNOWN),
        files=showable,
        renames=None if arguments.get("renames") is None else _renames(arguments, showable),
        renames_since=reader.line("renames_since", 64) or reader.line("base", 64),
        sketches=_mapping(arguments, "sketches", paths.FORMAT) if arguments.get("sketches") else {},
        left_out=len(files) - len(showable),
    )


def object_id(value: Any, field: str) -> str:
    if not isinstance(value, str) or not OBJECT_ID.fullmatch(value):
        raise Invalid(f"{field} takes git's full ids, of 40 or 64 hexadecimal digits.", field=field)
    return value


def moment(value: Any, field: str) -> datetime:
    """Never in the future: one wrong clock would make every later commit look old."""
    try:
        read = datetime.fromisoformat(value)
        return min(read.astimezone(UTC) if read.tzinfo else read.replace(tzinfo=UTC), timezone.now())
    except (TypeError, ValueError, OverflowError):
        raise Invalid(f"{field} must be a time such as 2030-01-31T12:00:00Z.", field=field) from None


def as_list(value: Any, field: str) -> list[Any]:
    if value is not None and not isinstance(value, list):
        raise Invalid(f"{field} must be a list.", field=field)
    return value or []


def _renames(arguments: Any, files: dict[str, str]) -> dict[str, str]:
    renames = _mapping(arguments, "renames", re.compile(".+", re.DOTALL)).items()
    return {old: new for old, new in renames if paths.is_showable(old) and old not in files and new in files}


def _mapping(arguments: Any, field: str, form: re.Pattern[str]) -> dict[str, str]:
    mapping = arguments.get(field)
    if not isinstance(mapping, dict):
        raise Invalid(f"{field} must be an object.", field=field)
    if len(mapping) > MOST_FILES:
        raise Invalid(f"{field} has {len(mapping):,} items; the limit is {MOST_FILES:,}.", field=field)
    if not all(isinstance(value, str) and form.fullmatch(value) for value in mapping.values()):
        raise Invalid(f"Each value in {field} must be text that matches {form.pattern}.", field=field)
    return mapping


def why_not(repository: Repository, listing: Listing) -> str:
    """Why the listing is no news of the main branch, or nothing if it is."""
    if repository.branch not in ("", listing.branch) and not listing.replaces_branch:
        return f"The main branch is {repository.branch}, not {listing.branch}."
    if repository.commit in ("", listing.commit):
        return ""
    is_past = listing.commit in repository.history
    if listing.base != repository.commit:
        # What the client found out was about another commit.
        if listing.base or listing.relation is not Relation.UNKNOWN:
            raise Conflict("Another sync or a push came in meanwhile. Sync again.")
    elif listing.relation is Relation.TIP or (listing.relation is Relation.AHEAD and not is_past):
        return ""
    is_earlier = repository.committed_at is not None and listing.committed_at < repository.committed_at
    if is_past or is_earlier or listing.relation is Relation.BEHIND:
        return f"{listing.commit[:7]} came before {repository.commit[:7]}, which is synced already."
    return ""


def apply(tree: Tree, listing: Listing) -> None:
    # A webhook's guesses are open to correction by whoever has the history.
    gone = {
        path: state
        for path, state in tree.states.items()
        if path not in listing.files and _is_file(path, state) and (not state.gone_at or state.pushed_at)
    }
    unlisted = {path for path in listing.files if not tree.has(path) or not tree.states[path].blob}
    for path, blob in listing.files.items():
        tree.states[path] = _listed(tree.states.get(path), blob, listing)
    _remove(tree, listing, gone, {path: tree.states[path] for path in unlisted})
    _advance(tree.repository, listing)
    settle(tree, listing.commit)


@scope.changing()
def fill_baselines(repository: Repository, listing: Listing) -> None:
    """Files are sketched once a memory names them, which is after its anchor noted their blob."""
    anchors = list(repository.anchors.values_list("memory", "path", "blob", "sketch"))
    blobs = sorted({blob for _, _, blob, sketch in anchors if not sketch and blob in listing.sketches})
    # Where the file differs from its baseline, a new sketch of either may show a rewrite.
    edited = {memory for memory, path, blob, _ in anchors if listing.files.get(path, blob) != blob}
    Memory.objects.filter(pk__in=edited).update(is_anchored=False)
    # One statement, since the workspace's other changes wait for it.
    statement = f"""
        UPDATE {Anchor._meta.db_table} AS anchor SET sketch = sent.sketch
        FROM unnest(%s::text[], %s::text[]) AS sent (blob, sketch)
        WHERE anchor.repository_id = %s AND anchor.sketch = '' AND anchor.blob = sent.blob
    """
    with scope.writable().cursor() as cursor:
        cursor.execute(statement, [blobs, [listing.sketches[blob] for blob in blobs], repository.pk])


def _is_file(path: str, state: State) -> bool:
    return bool(state.blob) or not path.endswith("/")


def _listed(old: State | None, blob: str, listing: Listing) -> State:
    known_sketch = old.sketch if old and old.blob == blob else ""
    return State(blob, listing.sketches.get(blob, known_sketch))


def _remove(tree: Tree, listing: Listing, gone: dict[str, State], came: dict[str, State]) -> None:
    if not gone and not listing.renames:
        return
    known = dict(listing.renames or {})
    taken = set(known.values())
    gone_otherwise = {path: state for path, state in gone.items() if path not in known}
    came = {path: state for path, state in came.items() if path not in taken}
    known |= by_content(gone_otherwise, came)
    guesses = {}
    if listing.renames is None or listing.renames_since != tree.repository.listed_commit:
        guesses = by_name(gone.keys() - known.keys(), came.keys() - set(known.values()))
        guesses |= {path: state.moved_to for path, state in gone.items() if state.moved_to}
    # A name that came and went between two syncs is kept too: a memory may have been written meanwhile.
    for path in gone.keys() | known.keys():
        guess = "" if path in known else guesses.get(path, "")
        tree.remove(path, listing.commit, known.get(path, guess), is_guess=bool(guess))


def _advance(repository: Repository, listing: Listing) -> None:
    history = dict.fromkeys([listing.commit, *listing.ancestors, *repository.history])
    repository.history, repository.awaited = list(history)[:HISTORY_KEPT], []
    repository.branch = listing.branch
    repository.commit = repository.listed_commit = listing.commit
    repository.committed_at = repository.listed_committed_at = listing.committed_at
