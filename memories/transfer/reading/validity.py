"""Whether another tool's record still holds, and until when."""

import re
import unicodedata
from datetime import UTC, datetime
from typing import Any

from dateutil import parser

STATES = ("status", "state", "lifecycle", "event")
OUT_OF_USE = {
    *(
        "retired",
        "superseded",
        "pending",
        "deleted",
        "delete",
        "soft_deleted",
        "removed",
        "trashed",
        "archived",
    ),
    *("paused", "inactive", "disabled", "forgotten", "expired", "invalid", "invalidated", "outdated"),
    *("obsolete", "deprecated", "rejected", "withdrawn", "retracted", "draft", "proposed"),
}
# As deleted, is_deleted or deleted_at.
ENDED = re.compile(
    r"(?:is_)?(deleted|removed|trashed|archived|forgotten|expired|invalid|invalidated|superseded|deprecated"
    r"|disabled|retired)(?:_at|_on|_by)?"
)
IN_USE = re.compile(r"(?:is_)?(active|enabled|latest|valid)")
NO = ("false", "no", "n", "f", "0", "0.0")
NOTHING = ("", "null", "none", "nan", "n/a", "-", "\\n", "never")
# Two that differ in every part, so that a part which a text lacks shows.
FILLERS = (datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 3, tzinfo=UTC))


def word(value: Any) -> str:
    return "_".join(unicodedata.normalize("NFKC", str(value)[:100]).lower().split()).strip(".!")


def out_of_use(fields: dict[str, Any]) -> str:
    """How a record says that it does not hold, if it does. Its names are in snake case."""
    for name, value in fields.items():
        said = word(value)
        if name in STATES and (said in OUT_OF_USE or said.startswith(("superseded_by", "replaced_by"))):
            return {"delete": "deleted"}.get(said, said.partition("_by")[0])
        if (ended := ENDED.fullmatch(name)) and said not in NO + NOTHING and not _is_to_come(value):
            return ended[1]
        if (flag := IN_USE.fullmatch(name)) and said in NO:
            return f"not {flag[1]}"
    return ""


def is_flag(name: str, value: Any) -> bool:
    """It says only that the record holds, which goes without saying."""
    is_active = name in STATES and word(value) == "active"
    return is_active or bool((ENDED.fullmatch(name) or IN_USE.fullmatch(name)) and len(word(value)) <= 5)


def read_day(value: Any) -> str:
    """In ISO form. Raises `ValueError` with the cause where it could be two days, or none."""
    text = str(value).strip()[:100]
    if word(text) in NOTHING:
        return ""
    remedy = "Write it as year-month-day, such as 2030-01-31."
    is_year_first, is_dotted = re.match(r"\d{4}", text), re.match(r"\d\d?\. ?\d\d?\.", text)
    orders = [False] if is_year_first else [True] if is_dotted else [False, True]
    try:
        days = {
            parser.parse(text, dayfirst=order, default=filler, ignoretz=True).date()
            for order in orders
            for filler in FILLERS
        }
    except (ValueError, OverflowError):
        days = set()
    if len(days) == 2 and len({day.year for day in days}) == 1 and len({day.day for day in days}) == 2:
        first, second = sorted(days)
        if (first.day, first.month) == (second.month, second.day):
            raise ValueError(f"Its expiry “{text}” could be {first} or {second}. {remedy}")
    if len(days) != 1 or str(min(days).year) not in text:
        raise ValueError(f"Its expiry “{text}” is not a whole date. {remedy}")
    return min(days).isoformat()


def _is_to_come(value: Any) -> bool:
    try:
        return read_day(value) > datetime.now(UTC).date().isoformat()
    except ValueError:
        return False
