"""A row of a table or an object of JSON, under the names that other tools give its fields."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from memories.intake.drafts import BODY_LIMIT, TITLE_LIMIT, WHY_LIMIT
from memories.models import Kind
from memories.transfer.reading import titles, validity
from memories.transfer.reading.notes import Note, OutOfUse, Overlong, Problem
from memories.transfer.reading.outline import MARKDOWN_LINES, blocks_of
from memories.transfer.reading.splitting import parts_of

NAMES = {
    "title": ("title", "name", "subject", "summary", "question", "heading"),
    "body": (
        "body",
        "memory",
        "content",
        "text",
        "lesson",
        "answer",
        "note",
        "notes",
        "description",
        "details",
    ),
    "why": ("why", "reason", "rationale"),
    "kind": ("kind", "type"),
    "repo": ("repo", "repository"),
    "paths": ("paths", "path", "files"),
    "tags": ("tags", "tag", "categories", "category", "labels"),
    "topic": ("topic",),
    "expires_on": (
        *("expires_on", "expires", "expires_at", "expiry", "expiry_date", "expiration", "expiration_date"),
        "valid_until",
    ),
    "evidence_url": ("evidence_url",),
    "domain": ("domain",),
    "id": ("id", "uuid"),
    "status": ("status",),
    "restricted": ("restricted",),
}
# Another system's bookkeeping, which would only clutter a memory.
BOOKKEEPING = re.compile(
    r"\w+_(?:id|at)|hash|score|timestamp|embedding|vector|version|author|revised_by|source|client|branch|commit"
    r"|trust|standing|pinned|people_helped|warnings|supersedes|superseded_by|immutable|structured_attributes|"
)
LONGEST_BODY = 1_000_000


def tidy(name: str) -> str:
    return re.sub(r"[\s-]+|(?<=[a-z])(?=[A-Z][a-z])", "_", name.strip(" \t\xa0\n*:")).lower()


def has_text(names: list[str]) -> bool:
    return not {*NAMES["title"], *NAMES["body"]}.isdisjoint(map(tidy, names))


def about_others(names: Iterable[str]) -> list[str]:
    """A notice of the fields that have no place of their own."""
    known = {"metadata", *validity.STATES, *(name for some in NAMES.values() for name in some)}
    others = [name for name in dict.fromkeys(map(tidy, names)) if name not in known]
    shown = [name[:40] for name in others if not (BOOKKEEPING.fullmatch(name) or validity.is_flag(name, ""))]
    return [f"Added to each memory's text, where filled in: {', '.join(shown[:20])}."] if shown else []


def read(record: dict[str, Any], where: str) -> Iterator[Note | Problem]:
    rest = {tidy(name): value for name, value in record.items() if value not in (None, "", [], {})}
    nested = rest["metadata"] if isinstance(rest.get("metadata"), dict) else {}
    ended = validity.out_of_use(
        {tidy(name): value for name, value in nested.items() if value is not None} | rest
    )
    rest = {name: value for name, value in rest.items() if not validity.is_flag(name, value)}
    lesson = {
        field: rest.pop(name)
        for field, names in NAMES.items()
        if (name := next((name for name in names if name in rest), None))
    }
    key, status = str(lesson.pop("id", "")), lesson.pop("status", "")
    was_restricted = validity.word(lesson.pop("restricted", "")) in ("true", "yes", "1")
    title, body = lesson.get("title", ""), lesson.get("body", lesson.get("title", ""))
    has_text = not isinstance(title, dict | list) and not isinstance(body, dict | list) and str(body).strip()
    if ended:
        key = key or str(title).strip() or titles.opening(str(body), titles.COMFORTABLE)
        yield OutOfUse(where, f"It is {ended}, so it is left out.", key)
        return
    if not has_text:
        yield Problem(where, "It has no text under a name such as title, body, text or memory.")
        return
    try:
        lesson |= {name: validity.read_day(lesson[name]) for name in lesson.keys() & {"expires_on"}}
    except ValueError as error:
        yield Problem(where, str(error))
        return
    rest |= _misfits(lesson) | ({"status": status} if status else {})
    body = "\n\n".join(filter(None, [str(body), _listed(rest)]))
    made = note(key, lesson | {"title": str(title), "body": body}, where)
    yield replace(made, was_restricted=True) if was_restricted and isinstance(made, Note) else made


def note(key: str, lesson: dict[str, Any], where: str) -> Note | Problem:
    title, body = lesson["title"].strip(), lesson["body"]
    if len(title) > TITLE_LIMIT:
        title, body = "", body if body.startswith(title) else f"{title}\n\n{body}"
    if len(body) > LONGEST_BODY or body.count("\n") > MARKDOWN_LINES:
        limits = f"{LONGEST_BODY:,} characters or {MARKDOWN_LINES:,} lines"
        return Problem(where, f"Its text is over the limit of {limits}.")
    title = title or titles.opening(body, titles.COMFORTABLE) or "Note"
    kind = Overlong if len(body) > BODY_LIMIT else Note
    return kind(key or title, lesson | {"title": title, "body": body}, where)


def fitted(entries: Iterable[Note | Problem]) -> Iterator[Note | Problem]:
    for entry in entries:
        yield from _split(entry) if isinstance(entry, Overlong) else [entry]


def _split(whole: Note) -> Iterator[Note]:
    pieces = parts_of(blocks_of(whole.lesson["body"]), titles.plain(whole.lesson["title"]))
    for place, piece in enumerate(pieces):
        part = {"title": piece.title, "body": piece.body} | ({"topic": "", "why": ""} if place else {})
        yield Note(
            f"{whole.key}\n{place}", whole.lesson | part, whole.where, was_restricted=whole.was_restricted
        )


def _misfits(lesson: dict[str, Any]) -> dict[str, Any]:
    """Takes out what its field cannot hold, for the body."""
    if (kind := validity.word(lesson.get("kind"))) in Kind.values:
        lesson["kind"] = kind
    fits = {
        "kind": lesson.get("kind", Kind.FACT) in Kind.values,
        "why": len(str(lesson.get("why", ""))) <= WHY_LIMIT,
    }
    return {name: lesson.pop(name) for name, does in fits.items() if not does}


def _listed(rest: dict[str, Any]) -> str:
    if isinstance(rest.get("metadata"), dict):
        rest |= rest.pop("metadata")
    return "\n".join(
        f"- {titles.from_name(name)}: {_as_text(value)}"
        for name, value in sorted(rest.items())
        if not BOOKKEEPING.fullmatch(name)
    )


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def read_any(record: Any, where: str) -> Iterator[Note | Problem]:
    if isinstance(record, Problem):
        yield record
    elif isinstance(record, dict | str):
        yield from read(record if isinstance(record, dict) else {"body": record}, where)
    else:
        yield Problem(where, "It is not an object with named fields.")
