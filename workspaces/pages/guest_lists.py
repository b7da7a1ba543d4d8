"""Reads whom to invite, from pasted text or a spreadsheet's CSV."""

import codecs
import csv
import io
import re
import unicodedata
from dataclasses import dataclass, field

from workspaces.actions.people import clean_email
from workspaces.errors import Invalid
from workspaces.models import Role

MOST = 500
QUOTED_NAME = re.compile(r'"[^"\n]*"(?=\s*<)')
SEPARATORS = re.compile(r'[\s,;|<>()\[\]"“”、]+')
EMAIL_HEADING = re.compile(r"(work |primary |business |user )?e?[- ]?mail( ?address(es)?)?( 1 - value)?")
DELIMITERS = ",;\t|"
ZIP, OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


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


def read_pasted(text: str) -> Guests:
    guests = Guests()
    for number, line in enumerate(_plain(text).splitlines(), 1):
        if line.strip():
            guests.add(number, line)
    return guests


def read_csv(data: bytes) -> Guests:
    """Uses the columns headed e-mail and role. Without such a heading, every address in the file counts."""
    text = _plain(_decode(data))
    readings = [reading for delimiter in DELIMITERS if (reading := _find_heading(_rows(text, delimiter)))]
    if not readings:
        return _read_headless(text)
    heading, rows = max(readings, key=lambda reading: len(reading[0]))
    email_column = next(place for place, name in enumerate(heading) if EMAIL_HEADING.fullmatch(name))
    guests = Guests()
    for number, cells in rows:
        named = dict(zip(heading, cells, strict=False))
        address = cells[email_column] if email_column < len(cells) else ""
        if any(cells) and not EMAIL_HEADING.fullmatch(_heading(address)):
            guests.add(number, address, _role(named.get("role", ""), number) if "@" in address else None)
    return guests


Rows = list[tuple[int, list[str]]]


def _read_headless(text: str) -> Guests:
    """A cell that is just a role's name gives that role."""
    guests = Guests()
    for number, line in enumerate(text.splitlines(), 1):
        cells = [cell.strip(' "').lower() for cell in re.split(f"[{DELIMITERS}]", line)]
        if any(cells):
            guests.add(number, line, next((Role(cell) for cell in cells if cell in Role.values), None))
    return guests


def _rows(text: str, delimiter: str) -> Rows:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        return [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise Invalid(f"Line {reader.line_num} cannot be read as CSV: {error}.") from None


def _find_heading(rows: Rows) -> tuple[list[str], Rows] | None:
    for place, (_, cells) in enumerate(rows):
        names = [_heading(cell) for cell in cells]
        if any(map(EMAIL_HEADING.fullmatch, names)):
            return names, rows[place + 1 :]
    return None


def _heading(cell: str) -> str:
    return " ".join(cell.lower().replace("_", " ").strip("#*: ").split())


def _role(cell: str, number: int) -> Role | None:
    if cell and cell.lower() not in Role.values:
        raise Invalid(
            f"Line {number}: “{cell[:40]}” is not a role. Use {', '.join(Role.values)}, or leave it empty."
        )
    return Role(cell.lower()) if cell else None


def _addresses_in(text: str) -> list[str]:
    words = SEPARATORS.split(QUOTED_NAME.sub("", text))
    return [clean_email(word.strip("'‘.:").lower().removeprefix("mailto:")) for word in words if "@" in word]


def _plain(text: str) -> str:
    """Copying from mail and chat brings along full-width signs and invisible marks."""
    normal = "".join(unicodedata.normalize("NFKC", one) for one in text).replace("’", "'")
    return "".join(one for one in normal if one in "\t\r\n" or unicodedata.category(one) not in ("Cc", "Cf"))


def _decode(data: bytes) -> str:
    if data.startswith((ZIP, OLD_OFFICE)):
        raise Invalid("This is a spreadsheet's own format. Save it as CSV, or paste the addresses.")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    # Addresses are ASCII, so a name in some older encoding can do no harm.
    return data.decode("utf-8-sig") if _is_utf8(data) else data.decode("cp1252", errors="replace")


def _is_utf8(data: bytes) -> bool:
    return data.decode(errors="ignore").encode() == data
