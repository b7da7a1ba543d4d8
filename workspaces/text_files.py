"""Files that people bring: their text, and the table in it. Nothing here guesses a code page."""

import csv
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

SEPARATORS = ",;\t|"
HEADER_WITHIN = 20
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
    best, found = 0, None
    for place, line in enumerate(islice(_lines(text), HEADER_WITHIN)):
        try:
            separator = csv.Sniffer().sniff(line[:SNIFFED].strip("\r\n"), SEPARATORS).delimiter
        except csv.Error:
            # It has one column.
            separator = ","
        rows = _reader(islice(_lines(text), place, None), separator)
        try:
            header = next(rows)
        except csv.Error:
            continue
        if (points := score(header)) > best:
            best, found = points, Table(header, place, separator, rows)
    return found


def _lines(text: str) -> Iterator[str]:
    return (match[0] for match in LINE.finditer(text))


def _reader(lines: Iterator[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
