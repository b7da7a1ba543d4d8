"""What `lore sync` sends: every file of one commit. Read here, and checked against the limits."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

from django.utils import timezone

from memories.intake.drafts import NAME_LIMIT
from memories.intake.reader import Reader
from memories.review.drift import paths, sketches
from workspaces.errors import Invalid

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
        sketches=_mapping(arguments, "sketches", sketches.FORMAT) if arguments.get("sketches") else {},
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
