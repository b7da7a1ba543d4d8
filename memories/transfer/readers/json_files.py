"""JSON and JSON Lines: other tools' records, the MCP memory graph, and Teamlore's own export."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from memories.models import CONTENT_FIELDS
from memories.transfer.readers import records, sections
from memories.transfer.readers.notes import (
    Foreign,
    Hollow,
    Note,
    OutOfUse,
    Problem,
    Reading,
    Source,
    Unreadable,
)
from memories.validation.reader import OverLimit, load_json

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
MEMORY_FIELDS = (*CONTENT_FIELDS, "domain", "branch", "commit", "evidence_url")

# A document is held in memory whole, at many times its size.
DOCUMENT_MEGABYTES = 20
LISTS = ("results", "memories", "entities", "relations", "data", "items", "notes")
LOOKED_AT = 20
PAGING = ("pagination", "paging", "meta", "page_info", "links")
MORE = re.compile(
    r"(?:next|prev|previous)(?:_page)?(?:_(?:url|link|cursor|token|offset))?|has_(?:more|next|previous)(?:_page)?"
)
TOTALS = ("total", "count", "total_count", "total_items", "total_results", "total_memories")
PARTIAL = "It is one page of a longer list: {}. Import the other pages too, each under a name of its own."
LINE = re.compile(r"^.*$", re.MULTILINE)


def is_entity(record: Any) -> bool:
    return (
        isinstance(record, dict)
        and record.get("name") is not None
        and isinstance(record.get("observations"), list)
    )


def is_relation(record: Any) -> bool:
    return isinstance(record, dict) and {"from", "to", "relationType"} <= record.keys()


def is_marker(record: Any) -> bool:
    return isinstance(record, dict) and record.get("type") == "_aim"


def read_graph(entries: Iterable[tuple[str, Any]]) -> Iterator[Note | Problem]:
    """The reference MCP memory server's graph: one memory for each entity, with its relations."""
    entities: dict[str, tuple[str, str]] = {}
    facts: dict[str, list[str]] = defaultdict(list)
    relations: dict[str, list[str]] = defaultdict(list)
    for where, record in entries:
        if (is_entity(record) or is_relation(record)) and (ended := _out_of_use(record)):
            yield OutOfUse(where, f"It is {ended}, so it is left out.")
        elif is_entity(record):
            entities[str(record["name"])] = where, str(record.get("entityType") or "")
            facts[str(record["name"])] += map(str, record["observations"])
        elif is_relation(record):
            verb = str(record["relationType"]).replace("_", " ").lower()
            relations[str(record["from"])].append(f"{record['from']} {verb} {record['to']}")
        elif not is_marker(record):
            yield from records.read_any(record, where)
    for name in dict.fromkeys([*entities, *relations]):
        where, kind = entities.get(name, ("", ""))
        lines = facts[name] + relations[name] or [f"{name} is of the type {kind or 'entity'}."]
        body = lines[0] if len(lines) == 1 else "\n".join("- " + line.replace("\n", "\n  ") for line in lines)
        title = sections.from_name(name) if "_" in name or " " in name.strip() else name
        tags = [kind.replace("_", " ").lower()] if kind else []
        yield records.note(name, {"title": title, "body": body, "tags": tags}, where)


def _out_of_use(record: dict[str, Any]) -> str:
    return records.out_of_use({records.tidy(name): one for name, one in record.items() if one is not None})


def read_export(header: dict[str, Any], entries: Iterable[tuple[str, Any]]) -> Iterator[Note | Problem]:
    if header.get("version") != VERSION:
        raise Unreadable(f"This Teamlore reads version {VERSION} of the export format only. Upgrade it.")
    has_end, restricted = False, set()
    for where, record in entries:
        kind = record.get("type") if isinstance(record, dict) else None
        has_end = kind == "end"
        if isinstance(record, Problem):
            yield record
        elif kind == "memory":
            fields = {name: record[name] for name in MEMORY_FIELDS if name in record}
            was_restricted = str(record.get("domain")).lower() in restricted
            yield Note(
                str(record.get("id", "")), fields, where, history=record, was_restricted=was_restricted
            )
        elif kind in ("domain", "ticket"):
            if kind == "domain" and record.get("is_restricted"):
                restricted.add(str(record.get("id")).lower())
            was_restricted = kind == "ticket" and str(record.get("domain")).lower() in restricted
            yield Note(
                f"{kind} {record.get('id', '')}", {}, where, history=record, was_restricted=was_restricted
            )
        elif kind == "end" and isinstance(names := record.get("domains_left_out"), list):
            yield OutOfUse(where, f"The export lacks these domains: {', '.join(map(str, names))}."[:2_000])
        elif kind not in ("export", "end"):
            yield Problem(where, "Its type is not one that this Teamlore knows.")
    if not has_end:
        yield Problem("The end", "The export's last line is missing, so it was cut short. Export it again.")


def guard(cell: str, *, is_read_back: bool = False) -> str:
    """As a spreadsheet shows it, and never runs it."""
    return f"'{cell}" if re.match(NEEDS_GUARD if is_read_back else FORMULA, cell) else cell


def read(source: Source) -> Reading:
    is_lines = _is_lines(source)
    document = None if is_lines else parse(source.text)
    entries = _lines(source.text) if is_lines else _items(document)
    first = list(islice(entries, LOOKED_AT))
    objects = [record for _, record in first if isinstance(record, dict)]
    entries = chain(first, entries)
    if part := _as_page(document):
        # A problem, so that what the other pages brought in is not taken for removed.
        entries = chain(entries, [("", Problem("", PARTIAL.format(part)))])
    elif not first:
        raise Hollow("It lists nothing.")
    if objects and objects[0].get("type") == "export" and objects[0].get("format") == NAME:
        return Reading(FORMAT, read_export(objects[0], entries))
    if any(is_entity(one) or is_relation(one) or is_marker(one) for one in objects):
        return Reading("MCP memory graph", read_graph(entries))
    if first and isinstance(first[0][1], Problem) and not objects:
        raise Unreadable(f"{first[0][0]}: {first[0][1].cause}")
    if objects and not any(records.has_text(list(one)) for one in objects):
        raise Foreign("Its objects have no field such as title, body, text or memory.")
    label = "mem0" if objects and "memory" in objects[0] else "JSONL" if is_lines else "JSON"
    notes = (note for where, record in entries for note in records.read_any(record, where))
    return Reading(label, notes, records.about_others(name for one in objects for name in one))


def parse(text: str, *, is_line: bool = False) -> Any:
    if len(text) > DOCUMENT_MEGABYTES * 2**20:
        raise Unreadable(f"It is over the {DOCUMENT_MEGABYTES} MB that one JSON value may have. Use JSONL.")
    try:
        return load_json(text, advice="Use JSONL.")
    except json.JSONDecodeError as error:
        line = "" if is_line else f"line {error.lineno:,}, "
        raise Unreadable(f"It is not JSON: {_cause(error)} at {line}column {error.colno:,}.") from None
    except OverLimit as error:
        raise Unreadable(f"It {error}") from None


def _cause(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip()[-1:], error.doc[error.pos : error.pos + 2]
    if (before == "," and after[:1] in "]}") or (after[:1] == "," and re.search("Extra|trailing", error.msg)):
        return "a trailing comma, which JSON does not allow, is"
    if after in ("//", "/*") or after[:1] == "#":
        return "a comment, which JSON does not allow, is"
    if after and after[0] in "'‘“”":
        return "a quote other than the plain double one is"
    return error.msg.removesuffix(" at") if after else "it is cut short"


def _as_page(document: Any) -> str:
    """How an API's reply shows that it is not all there is."""
    if not isinstance(document, dict):
        return ""
    lists = _lists(document)
    said = {records.tidy(name): value for name, value in document.items()} if lists else {}
    for nested in [said[name] for name in PAGING if isinstance(said.get(name), dict)]:
        said |= {records.tidy(name): value for name, value in nested.items()}
    count = sum(map(len, lists))
    numbers = {name: value for name, value in said.items() if type(value) is int}
    if (total := max(numbers.get(name, 0) for name in TOTALS)) > count:
        return f"it has {count:,} of {total:,} entries"
    if (pages := max(numbers.get("pages", 0), numbers.get("total_pages", 0))) > 1:
        return f"there are {pages:,} pages"
    return next(
        (f"its “{name}” is set" for name, value in said.items() if value and MORE.fullmatch(name)), ""
    )


def _is_lines(source: Source) -> bool:
    """Two lines that each start an object tell it, or else the file's name."""
    start = source.text[:1_000_000].lstrip()
    has_two = re.match(r"\{.*\}[ \t]*\n\s*\{", start) is not None
    is_named_so = source.file.suffix.lower() in (".jsonl", ".ndjson")
    return has_two or (is_named_so and not re.match(r"\[|\{[ \t]*\n", start))


def _lines(text: str) -> Iterator[tuple[str, Any]]:
    for number, line in enumerate(LINE.finditer(text), 1):
        where = f"Line {number:,}"
        try:
            if not line[0].strip():
                continue
            value = parse(line[0], is_line=True)
            # A reply that was saved on one line is a list all the same.
            if isinstance(value, dict) and not records.has_text(list(value)) and _lists(value):
                yield from ((f"{where}, {item.lower()}", record) for item, record in _items(value))
                if page := _as_page(value):
                    yield where, Problem(where, PARTIAL.format(page))
            else:
                yield where, value
        except Unreadable as error:
            yield where, Problem(where, str(error))


def _lists(document: dict[str, Any]) -> list[list[Any]]:
    return [document[name] for name in LISTS if isinstance(document.get(name), list)]


def _items(document: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(document, dict):
        lists = _lists(document)
        is_one = not {"body", "memory", "text", "content", "observations", "type"}.isdisjoint(document)
        if not lists and (not is_one or "dependencies" in document):
            raise Foreign("It is JSON, but not a list of memories in a form that Teamlore knows.")
        document = list(chain(*lists)) if lists else [document]
    if not isinstance(document, list):
        raise Foreign("It is JSON, but not a list of memories.")
    return ((f"Item {number:,}", record) for number, record in enumerate(document, 1))
