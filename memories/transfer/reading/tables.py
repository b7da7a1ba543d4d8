"""CSV as spreadsheets save it: with any usual separator, and perhaps a title above the header."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from memories.transfer.reading import exports, records
from memories.transfer.reading.notes import Foreign, Note, Problem, Reading, Source, Unreadable

SEPARATORS = ",;\t|"
HEADER_WITHIN = 20
SAMPLE = 64_000
MOST_CELLS = 20_000_000
MOST_COLUMNS = 20_000
# It is repeated in the text of each row.
LONGEST_NAME = 200
KNOWN = {name for names in records.NAMES.values() for name in names}
GUARDED = re.compile(f"^'(?={exports.NEEDS_GUARD})")

csv.field_size_limit(records.LONGEST_BODY)


def read(source: Source) -> Reading:
    found = [header for separator in SEPARATORS for header in _headers(source.text[:SAMPLE], separator)]
    if not found:
        raise Foreign("No column is named title or body (or text, content, memory). Add a header row.")
    _, place, separator, names = max(found, key=lambda header: (header[0], -header[1]))
    if source.text.count(separator) > MOST_CELLS:
        raise Unreadable(f"It has more than {MOST_CELLS:,} cells. Split it.")
    return Reading(exports.CSV if names == exports.COLUMNS else "CSV", _rows(source.text, separator, place))


def _reader(lines: Iterable[str], separator: str, *, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _headers(sample: str, separator: str) -> Iterator[tuple[int, int, str, tuple[str, ...]]]:
    """Rows that could be the header, with the number of known names in each."""
    for place, row in enumerate(islice(_reader(io.StringIO(sample), separator), HEADER_WITHIN)):
        if records.has_text(row):
            names = tuple(map(records.tidy, row))
            yield len(KNOWN.intersection(names)), place, separator, names


def _rows(text: str, separator: str, header_place: int) -> Iterator[Note | Problem]:
    lines = (match[0] for match in re.finditer(r".*\n|.+", text))
    number = header_place
    try:
        header = next(islice(_reader(lines, separator), header_place, None))
        if len(header) > MOST_COLUMNS:
            raise Unreadable(f"It has more than {MOST_COLUMNS:,} columns.")
        while not header[-1].strip():
            header.pop()
        names, number = _distinct(header), header_place + 1
        for number, row in enumerate(_reader(lines, separator, strict=True), header_place + 2):
            if any(cell.strip() for cell in row[len(names) :]):
                yield Problem(f"Row {number:,}", "It has more cells than the header. Put text in quotes.")
            elif any(cell.strip() for cell in row) and row[: len(header)] != header:
                cells = (GUARDED.sub("", cell) if cell.strip() else "" for cell in row)
                yield from records.read(dict(zip(names, cells, strict=False)), f"Row {number:,}")
    except csv.Error as error:
        yield Problem(f"Row {number + 1:,}", f"{_cause(error)} No further row is read.")


def _cause(error: csv.Error) -> str:
    if "field limit" in str(error):
        return f"A cell is over the limit of {records.LONGEST_BODY:,} characters, or a quote is not closed."
    return f"A quote is not closed, or is out of place ({error})."


def _distinct(header: list[str]) -> list[str]:
    """A column without a name, or with another's, must not lose its text."""
    names: dict[str, None] = {}
    for number, name in enumerate((records.tidy(name[:LONGEST_NAME]) for name in header), 1):
        is_fit = number == 1 or (name and name not in names)
        names[name if is_fit else f"{name or 'column'}_{number}"] = None
    return list(names)
