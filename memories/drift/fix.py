"""Rewrites a memory's mentions of paths that moved, each in the manner in which it was written."""

import posixpath
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from memories.drift import paths
from memories.drift.mentions import Mention, Style
from memories.drift.resolve import Resolver
from memories.drift.survey import Survey, namesakes, survey
from memories.models import GIT, Event, Memory, Status
from memories.review.concerns import key_of
from memories.review.models import Reason
from memories.validation.drafts import BODY_LIMIT, TITLE_LIMIT, WHY_LIMIT
from workspaces.errors import Conflict
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

LIMITS = {"title": TITLE_LIMIT, "body": BODY_LIMIT, "why": WHY_LIMIT}


def fixed_content(memory: Memory) -> dict[str, Any]:
    """The fields that would change. Nothing, if there is no move to follow or the text would not fit."""
    moved = {one.data.get("path") for one in memory.open_concerns if one.reason == Reason.PATH_MOVED}
    if not moved:
        return {}
    surveyed = next(survey([Memory.objects.get(pk=memory.pk)]))
    moves = {path: surveyed.destination(path) for path in surveyed.named.values() if path in moved}
    return _rewritten(surveyed, {old: new for old, new in moves.items() if new})


def mend(surveyed: Survey) -> bool:
    """Follows the moves that are certain, as a revision of Teamlore's. Returns whether it made one."""
    # It asks for the worker, which in turn comes here.
    from memories.actions import revisions

    memory, moves = surveyed.memory, _certain_moves(surveyed)
    # A domain that holds what keys write holds what their syncs would write, too.
    if not moves or memory.status != Status.ACTIVE or memory.is_protected or memory.domain.holds_writes:
        return False
    if not (changes := _rewritten(surveyed, moves)):
        return False
    actor = replace(Actor.system(scope.current().workspace), client=GIT)
    try:
        with scope.writing():
            # Read anew, since a refused revision leaves its text on the memory.
            memory = Memory.objects.get(pk=memory.pk)
            revisions.make_current(
                memory, revisions.draft_revision(memory, changes, actor=actor), same_meaning=True
            )
    except Conflict:
        return False
    Event.record(Event.Action.MENDED, memory, actor=actor)
    # A rewrite on the way is still measured from the file that the memory was written about.
    for old, new in moves.items():
        if not memory.anchors.filter(path=new).exists():
            memory.anchors.filter(path=old).update(path=new, spellings=[])
    return True


def _certain_moves(surveyed: Survey) -> dict[str, str]:
    taken = set(surveyed.named.values())
    dismissed = {concern.evidence for concern in surveyed.memory.concerns.all() if concern.is_dismissed}
    moves = {}
    for path in surveyed.named.values():
        entry, new_path = surveyed.entries[path], surveyed.destination(path)
        if not new_path or entry.is_guess or new_path in taken or surveyed.knows_of_change(path):
            continue
        if key_of([path, entry.gone_in, new_path]) not in dismissed:
            moves[path] = new_path
            taken.add(new_path)
    return moves


def _rewritten(surveyed: Survey, moves: dict[str, str]) -> dict[str, Any]:
    memory = surveyed.memory
    texts: dict[str | int, str] = {field: getattr(surveyed.memory, field) for field in LIMITS}
    texts.update(enumerate(surveyed.memory.paths))
    # From the end, so that the places of the others stay right.
    for mention, path in reversed(surveyed.named.items()):
        if path in moves:
            text, written = texts[mention.field], _escaped_like(mention, _respelled(mention, surveyed, moves))
            texts[mention.field] = text[: mention.start] + written + text[mention.end :]
    if any(len(texts[field]) > max(limit, len(getattr(memory, field))) for field, limit in LIMITS.items()):
        return {}
    content: dict[str, Any] = {field: texts.pop(field) for field in LIMITS}
    content["paths"] = list(dict.fromkeys(texts.values()))
    return {field: value for field, value in content.items() if value != getattr(surveyed.memory, field)}


def _respelled(mention: Mention, surveyed: Survey, moves: dict[str, str]) -> str:
    path = surveyed.named[mention]
    old, new, written = (one.rstrip("/") for one in (path, moves[path], mention.plain))
    slash = "/" * paths.is_folder(mention.plain)
    if folder := _drawn_in(mention, surveyed):
        return posixpath.relpath(f"/{new}", f"/{moves.get(folder, folder)}") + slash
    if paths.fold(written).endswith(paths.fold(old)):
        # Whatever leads up to the repository's top stays.
        return written[: len(written) - len(old)] + new + slash
    if new == written:
        # Left as it is, the name would go on meaning the old place.
        return f"/{new}{slash}"
    left_out = old[: len(old) - len(written.removeprefix(mention.lead))]
    short = replace(mention, written=mention.lead + new.removeprefix(left_out) + slash)
    return short.written if new.startswith(left_out) and _means(short, moves[path], surveyed) else new + slash


def _drawn_in(mention: Mention, surveyed: Survey) -> str:
    for other, path in surveyed.named.items():
        if (other.field, other.start) == (mention.field, mention.under_start) and paths.is_folder(path):
            return path
    return ""


def _means(mention: Mention, path: str, surveyed: Survey) -> bool:
    """A short form will do only if it cannot be taken for another file, or for the old one."""
    repository, name = surveyed.entries[path].repository, paths.name_of(path)
    resolver = Resolver(
        {name: list(namesakes(repository, {name})[name])},
        repository.name,
        is_complete=bool(repository.listed_commit),
    )
    return resolver.resolve(mention, {}) == path


def _escaped_like(mention: Mention, path: str) -> str:
    if "\\" in mention.written and "/" not in mention.written:
        return path.replace("/", "\\\\" if "\\\\" in mention.written else "\\")
    is_link = mention.style is Style.DECLARED and isinstance(mention.field, str)
    return quote(path, safe="/@") if is_link and (" " in path or "%" in mention.written) else path
