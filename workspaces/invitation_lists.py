"""Reads whom to invite, from pasted text or a spreadsheet's CSV."""

import csv
import re
import unicodedata
from dataclasses import dataclass, field
from itertools import groupby

from workspaces import text_files
from workspaces.actions.people import clean_email
from workspaces.errors import Invalid
from workspaces.models import Role

MOST = 500
QUOTED_NAME = re.compile(r'"[^"\n]*"(?=\s*<)')
SEPARATORS = re.compile(r'[\s,;|<>()\[\]"“”、]+')
CELL_ENDS = re.compile(f"[{text_files.SEPARATORS}、]")
EMAIL_HEADING = re.compile(r"(work |primary |business |user )?e?[- ]?mail( ?address(es)?)?( 1 - value)?")
ROLE_HEADING = re.compile(r"(teamlore |workspace |user )?(roles?|access( level)?|permissions?)")
NAME_HEADING = re.compile(r".*(name|person|team|group|department|title)")
ZIP, OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
Rows = list[tuple[int, list[str]]]


@dataclass
class Guests:
    # None where the file or the text gives no role.
    roles: dict[str, Role | None] = field(default_factory=dict)
    # Lines that hold something, but no address.
    passed_over: list[int] = field(default_factory=list)

    def add(self, number: int, text: str, role: Role | None = None) -> None:
        try:
            addresses = _addresses_in(text)
        except Invalid as refusal:
            raise Invalid(f"Line {number}: {refusal}") from None
        if not addresses:
            self.passed_over.append(number)
        for address in addresses:
            if role and self.roles.get(address) not in (None, role):
                raise Invalid(f"Line {number}: {address} is listed again, with another role.")
            self.roles[address] = role or self.roles.get(address)
        if len(self.roles) > MOST:
            raise Invalid(f"There are more than {MOST} addresses, which is the limit at one time.")


def read_csv(data: bytes) -> Guests:
    if data.startswith((ZIP, OLD_OFFICE)):
        raise Invalid("This is a spreadsheet's own format. Save it as CSV, or paste the addresses.")
    # Only addresses and roles are used. One with an unreadable letter is refused, and a name does no harm.
    return read_pasted(text_files.decode(data, "replace"))


def read_pasted(text: str) -> Guests:
    """Uses the columns headed e-mail and role. Without such a heading, every address counts."""
    text = _plain(text)
    table = text_files.find_table(text, _as_header)
    return _read_table(table) if table else _read_lines(text)


def _as_header(cells: list[str]) -> int:
    is_header = any(EMAIL_HEADING.fullmatch(_word(cell)) for cell in cells) and "@" not in "".join(cells)
    return sum(map(bool, cells)) if is_header else 0


def _read_table(table: text_files.Table) -> Guests:
    try:
        rows = [(table.above + table.rows.line_num, [cell.strip() for cell in row]) for row in table.rows]
    except csv.Error as error:
        raise Invalid(f"Line {table.above + table.rows.line_num} cannot be read as CSV: {error}.") from None
    names = [_word(cell) for cell in table.header]
    email_column = next(place for place, name in enumerate(names) if EMAIL_HEADING.fullmatch(name))
    rows = [(number, cells) for number, cells in rows if any(cells) and not _as_header(cells)]
    role_column = _role_column(names, rows)
    guests = Guests()
    for number, cells in rows:
        address = _cell(cells, email_column)
        if len(names) == 1:
            _read_line(guests, number, ",".join(cells))
        elif "@" in address and any(cells[len(names) :]):
            raise Invalid(f"Line {number} has more cells than the heading. Put a name in quotes.")
        else:
            guests.add(number, address, _role(_cell(cells, role_column), number) if "@" in address else None)
    return guests


def _role_column(names: list[str], rows: Rows) -> int | None:
    """By its heading, or else by what it holds. Someone who is called Admin is not made one."""
    headed = [place for place, name in enumerate(names) if ROLE_HEADING.fullmatch(name)]
    holding = sorted(
        place
        for place in _with_roles(rows)
        if place < len(names) and not NAME_HEADING.fullmatch(names[place])
    )
    if not headed and holding:
        heading = names[holding[0]][:40]
        raise Invalid(f"The column “{heading}” seems to hold roles. Head it “role”, or remove it.")
    return min(headed, key=lambda place: place not in holding, default=None)


def _with_roles(rows: Rows) -> set[int]:
    return {place for _, cells in rows for place, cell in enumerate(cells) if _is_role(cell)}


def _read_lines(text: str) -> Guests:
    guests = Guests()
    lines = [
        (number, line) for number, line in enumerate(text.splitlines(), 1) if CELL_ENDS.sub("", line).strip()
    ]
    rows = [(number, _cells(line)) for number, line in lines if line.count("@") == 1]
    places = _with_roles(rows)
    for number, cells in rows:
        # A misspelt role among others must not quietly become the form's.
        for place, cell in enumerate([] if any(map(_is_role, cells)) else cells):
            if place in places and "@" not in cell:
                _role(cell, number)
    for number, line in lines:
        _read_line(guests, number, line)
    return guests


def _read_line(guests: Guests, number: int, line: str) -> None:
    """A role holds for the addresses before it. At the start of a line, it holds for those after it."""
    cells = [cell for cell in _cells(line) if "@" in cell or _is_role(cell)]
    if "@" not in "".join(cells):
        guests.passed_over.append(number)
        return
    if _is_role(cells[0]) and any(map(_is_role, cells[1:])) and _is_role(cells[-1]):
        raise Invalid(f"Line {number} has two roles for one address. Add a heading: name, email, role.")
    role, given = None, []
    for cell in cells if _is_role(cells[0]) else reversed(cells):
        if _is_role(cell):
            role = Role(_word(cell))
        else:
            given.append((cell, role))
    for cell, role in given if _is_role(cells[0]) else reversed(given):
        guests.add(number, cell, role)


def _cells(line: str) -> list[str]:
    """What follows an address is a cell of its own, as in `jo@example.com (viewer)`."""
    cells = []
    for cell in CELL_ENDS.split(QUOTED_NAME.sub("", line)):
        if "@" not in cell:
            cells.append(cell)
            continue
        # Words before a bracketed address are its owner's name, whatever they say.
        words = re.sub(r"(?<!\S)[^\s@<]+\s*(?=<)", " ", cell).split()
        for is_address, run in groupby(words, lambda word: "@" in word):
            joined = " ".join(run)
            cells += joined.split() if is_address else [joined]
    return cells


def _cell(cells: list[str], place: int | None) -> str:
    return cells[place] if place is not None and place < len(cells) else ""


def _word(cell: str) -> str:
    return " ".join(cell.lower().replace("_", " ").strip("#*:.-–—=()[]\"' \t").split()).removeprefix("as ")


def _is_role(cell: str) -> bool:
    return _word(cell) in Role.values


def _role(cell: str, number: int) -> Role | None:
    if _word(cell) and not _is_role(cell):
        raise Invalid(
            f"Line {number}: “{cell.strip()[:40]}” is not a role. "
            f"Use {', '.join(Role.values)}, or leave it empty."
        )
    return Role(_word(cell)) if _word(cell) else None


def _addresses_in(text: str) -> list[str]:
    words = SEPARATORS.split(QUOTED_NAME.sub("", text))
    if any("\ufffd" in word for word in words if "@" in word):
        raise Invalid("An address has a letter that is not UTF-8. Save the file as UTF-8.")
    return [clean_email(word.strip("'‘.:").lower().removeprefix("mailto:")) for word in words if "@" in word]


def _plain(text: str) -> str:
    """Copying from mail and chat brings along full-width signs and invisible marks."""
    normal = "".join(unicodedata.normalize("NFKC", one) for one in text).replace("’", "'")
    return "".join(one for one in normal if one in "\t\r\n" or unicodedata.category(one) not in ("Cc", "Cf"))
