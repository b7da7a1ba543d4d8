"""Teamlore's own JSONL export."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from memories.models import CONTENT_FIELDS
from memories.transfer.reading.notes import Note, OutOfUse, Problem, Unreadable

FORMAT = "Teamlore export"
MARKDOWN = "Teamlore's Markdown"
CSV = "Teamlore's CSV"
# A spreadsheet runs a cell that starts with one of these, also behind blanks and in full width.
FORMULA = r"\s*[-=+@＝＋－＠]|\t"
# Such a cell gets an apostrophe, which reading takes off again; so does one that starts with an apostrophe.
NEEDS_GUARD = rf"{FORMULA}|\s*'"
COLUMNS = ("id", *CONTENT_FIELDS, "domain", "evidence_url", "source", "author", "created_at", "verified_at")
NAME = "teamlore"
VERSION = 1
LESSON_FIELDS = (*CONTENT_FIELDS, "domain", "branch", "commit", "evidence_url")


def is_header(record: dict[str, Any]) -> bool:
    return record.get("type") == "export" and record.get("format") == NAME


def say_left_out(domains: Iterable[str]) -> str:
    return f"The export lacks these domains: {', '.join(domains)}."[:2_000]


def read(header: dict[str, Any], entries: Iterable[tuple[str, Any]]) -> Iterator[Note | Problem]:
    if header.get("version") != VERSION:
        raise Unreadable(f"This Teamlore reads version {VERSION} of the export format only. Upgrade it.")
    has_end, restricted = False, set()
    for where, record in entries:
        kind = record.get("type") if isinstance(record, dict) else None
        has_end = kind == "end"
        if isinstance(record, Problem):
            yield record
        elif kind == "memory":
            lesson = {name: record[name] for name in LESSON_FIELDS if name in record}
            was_restricted = str(record.get("domain")).lower() in restricted
            yield Note(
                str(record.get("id", "")), lesson, where, history=record, was_restricted=was_restricted
            )
        elif kind in ("domain", "ticket"):
            if kind == "domain" and record.get("is_restricted"):
                restricted.add(str(record.get("id")).lower())
            was_restricted = kind == "ticket" and str(record.get("domain")).lower() in restricted
            yield Note(
                f"{kind} {record.get('id', '')}", {}, where, history=record, was_restricted=was_restricted
            )
        elif kind == "end" and isinstance(names := record.get("domains_left_out"), list):
            yield OutOfUse(where, say_left_out(map(str, names)))
        elif kind not in ("export", "end"):
            yield Problem(where, "Its type is not one that this Teamlore knows.")
    if not has_end:
        yield Problem("The end", "The export's last line is missing, so it was cut short. Export it again.")


def guard(cell: str, *, is_read_back: bool = False) -> str:
    """As a spreadsheet shows it, and never runs it."""
    return f"'{cell}" if re.match(NEEDS_GUARD if is_read_back else FORMULA, cell) else cell
