"""Lists as agents read them, in TOON's tabular form: the fields are named once, then a row to a line.

    tickets[2]{id,state,title}:
      T-1,open,Fix the feed
      T-2,review,"Round tax on each line, not the total"

A value never holds a line break, and is quoted if it could pass for anything but one value.
"""

import json
import re
from collections.abc import Iterable, Sequence

from memories.agent_text import one_line

NEEDS_QUOTES = re.compile(r'[,:"\\\[\]{}]|^[-#]')
Row = Sequence[object]


def table(name: str, fields: Sequence[str], rows: Iterable[Row]) -> str:
    lines = [row(values) for values in rows]
    return "\n".join([header(name, fields, len(lines)), *lines])


def header(name: str, fields: Sequence[str], count: int) -> str:
    return f"{name}[{count}]{{{','.join(fields)}}}:" if count else f"{name}[0]:"


def row(values: Row) -> str:
    return "  " + ",".join(map(_cell, values))


def _cell(value: object) -> str:
    text = "" if value is None else one_line(str(value))
    return json.dumps(text, ensure_ascii=False) if NEEDS_QUOTES.search(text) else text
