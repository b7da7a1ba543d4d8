"""What goes into a judgement, and what comes out."""

from dataclasses import dataclass
from enum import StrEnum


@dataclass(frozen=True, order=True)
class Note:
    title: str
    body: str
    why: str = ""
    repo: str = ""


class Relation(StrEnum):
    CONFLICT = "conflict"
    REPEAT = "repeat"


@dataclass(frozen=True)
class Finding:
    relation: Relation
    kind: str
    """A few words for people, such as "another value"."""
    first: str
    """The first note's sentence, verbatim."""
    second: str
