"""A row of a table or an object of JSON, as other tools write them."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from dateutil import parser

from memories.models import Kind
from memories.transfer.readers import sections
from memories.transfer.readers.notes import Note, OutOfUse, Overlong, Problem
from memories.transfer.readers.sections import MARKDOWN_LINES, blocks_of, parts_of
from memories.validation.drafts import BODY_LIMIT, TITLE_LIMIT, WHY_LIMIT

STATES = ("status", "state", "lifecycle", "event")
OUT_OF_USE = {
    *("retired", "superseded", "pending", "deleted", "delete", "soft_deleted"),
    *("removed", "trashed", "archived"),
    *("paused", "inactive", "disabled", "forgotten", "expired", "invalid", "invalidated", "outdated"),
    *("obsolete", "deprecated", "rejected", "withdrawn", "retracted", "draft", "proposed"),
}
# As deleted, is_deleted or deleted_at.
ENDED = re.compile(
    r"(?:is_)?(deleted|removed|trashed|archived|forgotten|expired|invalid|invalidated|superseded|deprecated"
    r"|disabled|retired)(?:_at|_on|_by)?"
)
IN_USE = re.compile(r"(?:is_)?(active|enabled|latest|valid)")
NO = ("false", "no", "n", "f", "0", "0.0")
NOTHING = ("", "null", "none", "nan", "n/a", "-", "\\n", "never")
# Two that differ in every part, so that a part which a text lacks shows.
FILLERS = (datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 3, tzinfo=UTC))

NAMES = {
    "title": ("title", "name", "subject", "summary", "question", "heading"),
    "body": (
        *("body", "memory", "content", "text", "lesson", "answer"),
        *("note", "notes", "description", "details"),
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
KNOWN = {name for names in NAMES.values() for name in names}
TEXTS = {*NAMES["title"], *NAMES["body"]}
# Another system's bookkeeping, which would only clutter a memory.
BOOKKEEPING = re.compile(
    r"\w+_(?:id|at)|hash|score|timestamp|embedding|vector|version|author|revised_by|source|client|branch|commit"
    r"|trust|standing|pinned|people_helped|warnings|supersedes|superseded_by|immutable|structured_attributes|"
)
LONGEST_BODY = 1_000_000


def word(value: Any) -> str:
    return "_".join(unicodedata.normalize("NFKC", str(value)[:100]).lower().split()).strip(".!")


def out_of_use(fields: dict[str, Any]) -> str:
    """How a record says that it does not hold, if it does. Its names are in snake case."""
    for name, value in fields.items():
        if name in TEXTS:
            continue
        said = word(value)
        if name in STATES and (said in OUT_OF_USE or said.startswith(("superseded_by", "replaced_by"))):
            return {"delete": "deleted"}.get(said, said.partition("_by")[0])
        if (ended := ENDED.fullmatch(name)) and said not in NO + NOTHING and not _is_to_come(value):
            return ended[1]
        if (flag := IN_USE.fullmatch(name)) and said in NO:
            return f"not {flag[1]}"
    return ""


def is_flag(name: str, value: Any) -> bool:
    """It says only that the record holds, which goes without saying."""
    is_active = name in STATES and word(value) == "active"
    return is_active or bool((ENDED.fullmatch(name) or IN_USE.fullmatch(name)) and len(word(value)) <= 5)


def read_day(value: Any) -> str:
    """In ISO form. Raises `ValueError` with the cause where it could be two days, or none."""
    text = str(value).strip()[:100]
    if word(text) in NOTHING:
        return ""
    remedy = "Write it as year-month-day, such as 2030-01-31."
    is_year_first, is_dotted = re.match(r"\d{4}", text), re.match(r"\d\d?\. ?\d\d?\.", text)
    orders = [False] if is_year_first else [True] if is_dotted else [False, True]
    try:
        days = {
            parser.parse(text, dayfirst=order, default=filler, ignoretz=True).date()
            for order in orders
            for filler in FILLERS
        }
    except (ValueError, OverflowError):
        days = set()
    if len(days) == 2 and len({day.year for day in days}) == 1 and len({day.day for day in days}) == 2:
        first, second = sorted(days)
        if (first.day, first.month) == (second.month, second.day):
            raise ValueError(f"Its expiry “{text}” could be {first} or {second}. {remedy}")
    if len(days) != 1 or str(min(days).year) not in text:
        raise ValueError(f"Its expiry “{text}” is not a whole date. {remedy}")
    return min(days).isoformat()


def _is_to_come(value: Any) -> bool:
    try:
        return read_day(value) > datetime.now(UTC).date().isoformat()
    except ValueError:
        return False


@lru_cache(1_000)
def tidy(name: str) -> str:
    return re.sub(r"[\s-]+|(?<=[a-z])(?=[A-Z][a-z])", "_", name.strip(" \t\xa0\n*:")).lower()


def has_text(names: list[str]) -> bool:
    return not TEXTS.isdisjoint(map(tidy, names))


def about_others(names: Iterable[str]) -> list[str]:
    """A notice of the fields that have no place of their own."""
    known = {"metadata", *STATES, *KNOWN}
    others = [name for name in dict.fromkeys(map(tidy, names)) if name not in known]
    shown = [name[:40] for name in others if not (BOOKKEEPING.fullmatch(name) or is_flag(name, ""))]
    return [f"Added to each memory's text, where filled in: {', '.join(shown[:20])}."] if shown else []


def read(record: dict[str, Any], where: str) -> Iterator[Note | Problem]:
    rest = {tidy(name): value for name, value in record.items() if value not in (None, "", [], {})}
    nested = rest["metadata"] if isinstance(rest.get("metadata"), dict) else {}
    ended = out_of_use({tidy(name): value for name, value in nested.items() if value is not None} | rest)
    rest = {name: value for name, value in rest.items() if name in TEXTS or not is_flag(name, value)}
    fields = {
        field: rest.pop(name)
        for field, names in NAMES.items()
        if (name := next((name for name in names if name in rest), None))
    }
    key, status = str(fields.pop("id", "")), fields.pop("status", "")
    was_restricted = word(fields.pop("restricted", "")) in ("true", "yes", "1")
    title, body = fields.get("title", ""), fields.get("body", fields.get("title", ""))
    has_text = not isinstance(title, dict | list) and not isinstance(body, dict | list) and str(body).strip()
    if ended:
        key = key or str(title).strip() or sections.opening(str(body), sections.COMFORTABLE)
        yield OutOfUse(where, f"It is {ended}, so it is left out.", key)
        return
    if not has_text:
        yield Problem(where, "It has no text under a name such as title, body, text or memory.")
        return
    try:
        fields |= {name: read_day(fields[name]) for name in fields.keys() & {"expires_on"}}
    except ValueError as error:
        yield Problem(where, str(error))
        return
    rest |= _misfits(fields) | ({"status": status} if status else {})
    body = "\n\n".join(filter(None, [str(body), _listed(rest)]))
    made = note(key, fields | {"title": str(title), "body": body}, where)
    yield replace(made, was_restricted=True) if was_restricted and isinstance(made, Note) else made


def note(key: str, fields: dict[str, Any], where: str) -> Note | Problem:
    title, body = fields["title"].strip(), fields["body"]
    if len(title) > TITLE_LIMIT:
        title, body = "", body if body.startswith(title) else f"{title}\n\n{body}"
    if len(body) > LONGEST_BODY or body.count("\n") > MARKDOWN_LINES:
        limits = f"{LONGEST_BODY:,} characters or {MARKDOWN_LINES:,} lines"
        return Problem(where, f"Its text is over the limit of {limits}.")
    title = title or sections.opening(body, sections.COMFORTABLE) or "Note"
    kind = Overlong if len(body) > BODY_LIMIT else Note
    return kind(key or title, fields | {"title": title, "body": body}, where)


def fitted(entries: Iterable[Note | Problem]) -> Iterator[Note | Problem]:
    for entry in entries:
        yield from _split(entry) if isinstance(entry, Overlong) else [entry]


def _split(whole: Note) -> Iterator[Note]:
    pieces = parts_of(blocks_of(whole.fields["body"]), sections.plain(whole.fields["title"]))
    for place, piece in enumerate(pieces):
        part = {"title": piece.title, "body": piece.body} | ({"topic": "", "why": ""} if place else {})
        yield Note(
            f"{whole.key}\n{place}", whole.fields | part, whole.where, was_restricted=whole.was_restricted
        )


def _misfits(fields: dict[str, Any]) -> dict[str, Any]:
    """Takes out what its field cannot hold, for the body."""
    if (kind := word(fields.get("kind"))) in Kind.values:
        fields["kind"] = kind
    fits = {
        "kind": fields.get("kind", Kind.FACT) in Kind.values,
        "why": len(str(fields.get("why", ""))) <= WHY_LIMIT,
    }
    return {name: fields.pop(name) for name, does in fits.items() if not does}


def _listed(rest: dict[str, Any]) -> str:
    if isinstance(rest.get("metadata"), dict):
        rest |= rest.pop("metadata")
    return "\n".join(
        f"- {sections.from_name(name)}: {_as_text(value)}"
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
