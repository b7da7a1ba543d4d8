"""CSV that a spreadsheet opens safely, and that imports back as the same lessons."""

import codecs
import csv
import io
import json
from collections.abc import Iterable, Iterator
from typing import Any

from memories.models import Memory
from memories.transfer.formats.batches import oldest_first
from memories.transfer.formats.selection import Selection
from memories.transfer.reading.exports import COLUMNS, guard


def write(selection: Selection) -> Iterator[bytes]:
    # Without the byte order mark Excel takes the file for a legacy encoding.
    yield codecs.BOM_UTF8 + _rows([(*COLUMNS, "restricted")])
    for batch in oldest_first(selection.active):
        yield _rows(map(_row, batch))


def _row(memory: Memory) -> list[str]:
    about = (memory.domain.slug, memory.evidence_url, memory.source, memory.author_name)
    times = (one and one.isoformat(timespec="seconds") for one in (memory.created_at, memory.verified_at))
    restricted = "true" if memory.domain.is_restricted else ""
    return [_cell(value) for value in (memory.short_id, *memory.content.values(), *about, *times, restricted)]


def _cell(value: Any) -> str:
    if isinstance(value, list):
        is_plain = not any("," in item or item.startswith("[") or item == "null" for item in value)
        value = ", ".join(value) if is_plain else json.dumps(value, ensure_ascii=False)
    return guard(str(value or ""), is_read_back=True)


def _rows(rows: Iterable[Iterable[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)
    return text.getvalue().encode()
