"""Files that people bring: their text, and the table in it. Nothing here guesses a code page."""

import csv
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

SEPARATORS = ",;\t|"
# The header is within this many lines, and characters.
HEADER_WITHIN, HEAD = 20, 100_000
# The sniffer's patterns are slow on a long line.
SNIFFED = 1_000
LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


class NotText(ValueError):
    pass


def decode(data: bytes, errors: str = "strict") -> str:
    """UTF-8, -16 or -32, as the standard library reads JSON."""
    try:
        return data.decode(json.detect_encoding(data), errors)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise NotText(
            f"Line {line:,} is not UTF-8, and the file does not say which encoding it has. "
            "Save it as UTF-8 (in Excel, “CSV UTF-8”)."
        ) from None


@dataclass(frozen=True)
class Table:
    header: list[str]
    # How many lines stand above the header.
    above: int
    separator: str
    # A `csv.reader` that has read the header.
    rows: Any


def find_table(text: str, score: Callable[[list[str]], int]) -> Table | None:
    """Under the line that scores best as a header, since a title or an export's details may come first."""
    head, best, found = list(islice(_lines(text[:HEAD]), HEADER_WITHIN)), 0, None
    for place, line in enumerate(head):
        separator = _separator(line)
        with suppress(csv.Error):
            if (points := score(next(_reader(iter(head[place:]), separator)))) > best:
                best, found = points, (place, separator)
    if found is None:
        return None
    rows = _reader(islice(_lines(text), found[0], None), found[1])
    try:
        return Table(next(rows), *found, rows)
    except csv.Error:
        return None


def _separator(line: str) -> str:
    try:
        return csv.Sniffer().sniff(line[:SNIFFED].strip("\r\n"), SEPARATORS).delimiter
    except csv.Error:
        # It has one column.
        return ","


def _lines(text: str) -> Iterator[str]:
    return (match[0] for match in LINE.finditer(text))


def _reader(lines: Iterator[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
