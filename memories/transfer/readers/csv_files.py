"""CSV as spreadsheets save it: with any usual separator, and perhaps a title above the header."""

import csv
import re
from collections.abc import Iterator

from memories.transfer.readers import json_files, records
from memories.transfer.readers.notes import Foreign, Note, OutOfUse, Problem, Reading, Source, Unreadable
from workspaces.text_files import Table, find_table

MOST_CELLS = 20_000_000
MOST_COLUMNS = 20_000
# It is repeated in the text of each row.
LONGEST_NAME = 200
GUARDED = re.compile(f"^'(?={json_files.NEEDS_GUARD})")
TOTAL = r"(?:grand |sub-?)?totals?|totale|sum|summe|gesamt|suma|razem|totaal|итого|合计|合計|총계|count"
AMOUNT = r"[-+(]?[$€£]? ?\d[\d.,' ]* ?[%€)]?(?: ?(?:rows?|records?|items?|entries|notes|memories))?"
# The whole of a row that a spreadsheet or a report adds below the data, with its cells joined by bars.
FOOTER = re.compile(
    rf"(?:{AMOUNT}\|)?(?:{TOTAL})(?: rows| records| items)?[:：]? ?(?:{AMOUNT})?"
    rf"(?>\|(?:{AMOUNT}|=[^|]*|-)(?=\||$))*"
    r"|\(?\d+ (?:rows?|records?)(?: affected| selected)?\)?"
    r"|(?:exported|generated|printed) (?:on|at|by)[^|]*\d[^|]*",
    re.IGNORECASE,
)

csv.field_size_limit(records.LONGEST_BODY)


def read(source: Source) -> Reading:
    table = find_table(source.text, _as_header)
    if table is None:
        raise Foreign("No column is named title or body (or text, content, memory). Add a header row.")
    if source.text.count(table.separator) > MOST_CELLS:
        raise Unreadable(f"It has more than {MOST_CELLS:,} cells. Split it.")
    if len(table.header) > MOST_COLUMNS:
        raise Unreadable(f"It has more than {MOST_COLUMNS:,} columns.")
    is_ours = tuple(map(records.tidy, table.header[: len(json_files.COLUMNS)])) == json_files.COLUMNS
    is_titled = any(line.strip() for line in source.text.split("\n", table.above)[: table.above])
    notices = records.about_others(table.header)
    if is_titled:
        notices.append(f"What stands above the header, which is on line {table.above + 1}, is left out.")
    return Reading(json_files.CSV if is_ours else "CSV", _rows(table), notices)


def _as_header(cells: list[str]) -> int:
    return len(records.KNOWN.intersection(map(records.tidy, cells))) if records.has_text(cells) else 0


def _rows(table: Table) -> Iterator[Note | Problem]:
    header, number = list(table.header), table.above + 1
    while not header[-1].strip():
        header.pop()
    names = _distinct(header)
    try:
        for number, row in enumerate(table.rows, table.above + 2):
            where, filled = f"Row {number:,}", "|".join(filter(None, map(str.strip, row)))
            if any(cell.strip() for cell in row[len(names) :]):
                yield Problem(where, "It has more cells than the header. Put text in quotes.")
            elif len(filled) < LONGEST_NAME and FOOTER.fullmatch(filled):
                yield OutOfUse(where, "It sums the table up, so it is left out.")
            elif filled and row[: len(header)] != header:
                cells = (GUARDED.sub("", cell) if cell.strip() else "" for cell in row)
                yield from records.read(dict(zip(names, cells, strict=False)), where)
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
