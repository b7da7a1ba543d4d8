"""The reference MCP memory server's graph: one memory for each entity, with its relations."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from memories.transfer.reading import records, titles, validity
from memories.transfer.reading.notes import Note, OutOfUse, Problem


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


def read(entries: Iterable[tuple[str, Any]]) -> Iterator[Note | Problem]:
    entities: dict[str, tuple[str, str]] = {}
    facts: dict[str, list[str]] = defaultdict(list)
    relations: dict[str, list[str]] = defaultdict(list)
    for where, record in entries:
        fields = (
            {records.tidy(a): b for a, b in record.items() if b is not None}
            if isinstance(record, dict)
            else {}
        )
        if (is_entity(record) or is_relation(record)) and (ended := validity.out_of_use(fields)):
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
        title = titles.from_name(name) if "_" in name or " " in name.strip() else name
        tags = [kind.replace("_", " ").lower()] if kind else []
        yield records.note(name, {"title": title, "body": body, "tags": tags}, where)
