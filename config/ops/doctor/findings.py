"""What a check of `teamlore doctor` reports."""

from dataclasses import dataclass
from enum import StrEnum


class Status(StrEnum):
    OK = "ok"
    # It works, but someone should look.
    WARNING = "warning"
    PROBLEM = "problem"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Finding:
    status: Status
    text: str
    remedy: str = ""


def fine(text: str) -> Finding:
    return Finding(Status.OK, text)


def warning(text: str, remedy: str) -> Finding:
    return Finding(Status.WARNING, text, remedy)


def problem(text: str, remedy: str) -> Finding:
    return Finding(Status.PROBLEM, text, remedy)


def refused(refusal: Exception) -> Finding:
    """A `CannotRun` names its remedy after its last semicolon."""
    text, _, remedy = str(refusal).rpartition("; ")
    return problem(f"{text}.", remedy[:1].upper() + remedy[1:]) if text else problem(remedy, "")
