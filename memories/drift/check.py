"""Which memories a change touches or outdates, before it reaches the main branch. It writes nothing."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from memories.client.sources import Name
from memories.drift import mentions, name_anchors, names, paths
from memories.drift.models import Entry
from memories.drift.survey import Survey, fetch_anchors, memories_of, namesakes, resolve
from memories.drift.sync import MOST_FILES, as_list
from memories.models import Memory, Status
from memories.repositories.models import Repository
from memories.review.models import Reason
from workspaces.errors import Invalid

TOUCHED = "touched"
CHANGES = ("added", "modified", "rewritten", "moved", "deleted")
WITHHELD = "It is in a restricted domain. Its page says what it names."


@dataclass(frozen=True)
class Cause:
    reason: str
    detail: str
    # Where in the change it is to be seen.
    path: str = ""
    line: int | None = None


@dataclass(frozen=True)
class Affected:
    memory: Memory
    causes: list[Cause]

    @property
    def reasons(self) -> list[str]:
        return list(dict.fromkeys(cause.reason for cause in self.causes))

    @property
    def is_outdated(self) -> bool:
        return self.reasons != [TOUCHED]

    @property
    def title(self) -> str:
        """Logs and pull requests have more readers than a restricted domain."""
        return "" if self.memory.domain.is_restricted else self.memory.title

    @property
    def details(self) -> list[Cause]:
        return (
            [Cause(one, WITHHELD) for one in self.reasons]
            if self.memory.domain.is_restricted
            else self.causes
        )


@dataclass(frozen=True)
class FileChange:
    change: str
    new_path: str = ""


def names_in(repository: Repository) -> list[Name]:
    return sorted({name for memory in _active(repository) for name in names.in_memory(memory)})


def affected(repository: Repository, arguments: Any) -> list[Affected]:
    """The outdated ones first."""
    files, changed_names = _files(arguments), _names(arguments)
    found = {memory: mentions.in_memory(memory) for memory in _active(repository)}
    wanted = set(map(paths.name_of, [*files, *(one.new_path for one in files.values())]))
    candidates = [memory for memory in found if wanted & mentions.names_in(found[memory])]
    fetch_anchors(candidates)
    known = namesakes(
        repository, {name for memory in candidates for name in mentions.names_in(found[memory])}
    )
    alike = as_list(arguments.get("namesakes"), "namesakes")
    for path in filter(paths.is_showable, [*files, *(one.new_path for one in files.values()), *alike]):
        known[paths.name_of(path)][path] = None
    entries = {one.new_path: Entry(path=one.new_path) for one in files.values() if one.new_path}
    entries |= {path: Entry(path=path, moved_to=one.new_path) for path, one in files.items()}
    named = {
        memory: resolve(memory, found[memory], repository, known, is_complete=True) for memory in candidates
    }
    listed = []
    for memory in found:
        surveyed = Survey(memory, repository, named.get(memory, {}), entries)
        if causes := [*_by_paths(surveyed, files), *_by_names(memory, changed_names)]:
            listed.append(
                Affected(memory, sorted(dict.fromkeys(causes), key=lambda one: one.reason == TOUCHED))
            )
    return sorted(listed, key=lambda one: not one.is_outdated)


def _by_paths(surveyed: Survey, files: dict[str, FileChange]) -> Iterator[Cause]:
    for path in filter(files.__contains__, surveyed.named.values()):
        change, new_path = files[path].change, files[path].new_path
        if change in ("moved", "deleted") and surveyed.knows_of_change(path):
            yield Cause(TOUCHED, f"`{path}` is {change}, as it says.", new_path or path)
        elif change == "moved":
            yield Cause(Reason.PATH_MOVED, f"`{path}` moves to `{new_path}`.", new_path)
        elif change == "deleted":
            yield Cause(Reason.PATH_DELETED, f"`{path}` is deleted.", path)
        elif change == "rewritten":
            yield Cause(Reason.PATH_CHANGED, f"Most of `{path}` is rewritten.", path)
        else:
            yield Cause(TOUCHED, f"`{path}` is {change}.", path)


def _by_names(memory: Memory, changed: dict[Name, dict[str, Any]]) -> Iterator[Cause]:
    own = [name for name in names.in_memory(memory) if name in changed] if changed else []
    # Where it is gone under two readings, once will do.
    for name in {name.text: name for name in sorted(own, reverse=True)}.values():
        one, described = changed[name], name_anchors.described(*name)
        if not one["is_gone"]:
            yield Cause(TOUCHED, f"{described} is changed.", one["path"], one["line"])
        elif name_anchors.knows_of_change(memory, name.text, one["new_name"]):
            yield Cause(TOUCHED, f"{described} goes, as it says.", one["path"], one["line"])
        else:
            fate = f"renamed to `{one['new_name']}`" if one["new_name"] else "removed"
            yield Cause(Reason.NAME_GONE, f"{described} is {fate}.", one["path"], one["line"])


def _active(repository: Repository) -> list[Memory]:
    return list(memories_of(repository).filter(status=Status.ACTIVE).order_by("created_at", "pk"))


def _files(arguments: Any) -> dict[str, FileChange]:
    files = {}
    for one in _objects(arguments, "files"):
        if one.get("change") not in CHANGES:
            raise Invalid(
                f"Each of files has a change, which is one of: {', '.join(CHANGES)}.", field="files"
            )
        new_path = _path(one.get("new_path")) if one["change"] == "moved" else ""
        if path := _path(one.get("path")):
            files[path] = FileChange(
                "deleted" if one["change"] == "moved" and not new_path else one["change"], new_path
            )
    return files


def _names(arguments: Any) -> dict[Name, dict[str, Any]]:
    return {
        Name(str(one.get("kind")), str(one.get("name"))): {
            "is_gone": one.get("is_gone") is True,
            "new_name": name_anchors.plain_name(one.get("new_name")),
            "path": _path(one.get("path")),
            "line": one["line"] if type(one.get("line")) is int else None,
        }
        for one in _objects(arguments, "names")
    }


def _objects(arguments: Any, field: str) -> list[dict[str, Any]]:
    listed = as_list(arguments.get(field), field)
    if len(listed) > MOST_FILES or not all(isinstance(one, dict) for one in listed):
        raise Invalid(f"{field} must be a list of at most {MOST_FILES:,} objects.", field=field)
    return listed


def _path(value: Any) -> str:
    return value if paths.is_showable(value) else ""
