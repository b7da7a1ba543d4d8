"""What a writer can still put right about a memory that has just been stored."""

import posixpath
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from memories.client.hooks.anchors import is_glob
from memories.drift import mentions, paths
from memories.drift.models import Entry
from memories.models import Memory
from memories.repositories import names
from memories.repositories.models import Repository
from memories.validation.status_reports import is_status_report
from workspaces.tenancy.actors import Actor

STATUS_REPORT = (
    "This reads as a status report, so no brief or hook will offer it. "
    "What helps a teammate later is a cause, a trap, or a decision and its reason."
)
MOST_PATHS = 3
MOST_COMPARED = 500
ALIKE = 0.8


def on_writing(memory: Memory, arguments: dict[str, Any], *, actor: Actor) -> list[str]:
    notices = [STATUS_REPORT] if is_status_report(memory.title, memory.body) else []
    if not memory.repo:
        # An empty one was a choice.
        return notices if arguments.get("repo") == "" else [*notices, _no_repository(memory, actor)]
    if actor.is_shut_out_of(memory.repo):
        return notices
    return [*notices, *_misspelled_repository(memory, actor), *list(_missing_paths(memory))[:MOST_PATHS]]


def _no_repository(memory: Memory, actor: Actor) -> str:
    repo = f'repo "{actor.repo}"' if actor.repo else "repo"
    return (
        "It names no repository, so it is not checked against any code. "
        f'If it is about one, send it again with {repo} and supersedes "{memory.short_id}".'
    )


def _misspelled_repository(memory: Memory, actor: Actor) -> Iterator[str]:
    if memory.repo == actor.repo or Memory.objects.filter(repo=memory.repo).exclude(pk=memory.pk).exists():
        return
    known = {one.name: one for one in names.visible(actor)}
    if (own := known.pop(memory.repo, None)) and own.is_watched:
        return
    for likely in get_close_matches(memory.repo, known, 1, 0.9):
        yield f"No other memory names the repository {memory.repo}. Did you mean {likely}?"


def _missing_paths(memory: Memory) -> Iterator[str]:
    given = [mentions.LINE_NUMBER.sub("", one).rstrip("/") for one in memory.paths if not is_glob(one)]
    listed = Repository.objects.filter(name=memory.repo).exclude(listed_commit="").only("pk")
    if not given or not (repository := listed.first()):
        return
    for path in (one for one in given if one.strip(".")):
        namesakes = list(
            repository.entries.filter(name=paths.name_of(path)).values_list("path", "gone_at", "moved_to")
        )
        present = [found for found, gone_at, _ in namesakes if not gone_at]
        if any(_is_same(path, found) for found in present):
            continue
        moved = [target for found, _, target in namesakes if target and _is_same(path, found)]
        likely = moved or get_close_matches(path, present[:MOST_COMPARED], 1, 0) or _beside(path, repository)
        remedy = f"Did you mean `{likely[0]}`?" if likely else "Check it, unless it is new."
        yield f"The main branch of {memory.repo} has no `{path}`. {remedy}"


def _is_same(given: str, found: str) -> bool:
    """People write only the end of a path, or all of it from their disk's root."""
    found = found.rstrip("/")
    return f"/{found}".endswith(f"/{given}") or (given.startswith("/") and given.endswith(f"/{found}"))


def _beside(path: str, repository: Repository) -> list[str]:
    """A name with a slip in it, or with another ending."""
    name, present = paths.name_of(path), Entry.objects.filter(repository=repository, gone_at=None)
    folder, stem = paths.parent(path), posixpath.splitext(name)[0]
    near = present.filter(path__contains=folder) if folder else present.filter(name__startswith=name[:2])
    found = dict(near.order_by("-path").values_list("name", "path")[: 4 * MOST_COMPARED])
    alike = [one for one in found if posixpath.splitext(one)[0] == stem]
    return [found[one] for one in alike or get_close_matches(name, found, 1, ALIKE)]
