"""Why a hit stands where it does, in a curator's words."""

from dataclasses import dataclass

from memories.search.ranking import Match
from memories.search.relevance import Confidence

PARTS = {
    "meaning": ("Meaning", "How near it is to the query, beyond what all memories here share"),
    "words": ("Words", "The query's words that it has, rare ones counting most"),
    "identifiers": ("Exact identifier", "It has a name, code or path of the query, whole"),
    "crowding": ("Near many others", "What resembles many memories resembles any query"),
    "helped": ("Helped before", "It helped after a query like this one"),
    "irrelevant": ("Called irrelevant", "It was called irrelevant after a query like this one"),
    "trust": ("Trust", "What people have made of it"),
    "warning": ("Has a warning", "It may no longer hold"),
    "repository": ("Same repository", "It is about the asker's repository"),
    "path": ("Same path", "It is about a file that the asker is working on"),
}
VERDICTS = {
    Confidence.SURE: "A close match: a hook would offer it unasked.",
    Confidence.LIKELY: "A fair match: a search gives it, and a hook would stay silent.",
    Confidence.WEAK: "A weak match: a search marks it so, and a hook would stay silent.",
}


@dataclass(frozen=True)
class Part:
    label: str
    meaning: str
    points: int


@dataclass(frozen=True)
class Explanation:
    parts: list[Part]
    verdict: str

    @property
    def points(self) -> int:
        return sum(part.points for part in self.parts)


def explain(match: Match) -> Explanation:
    """In hundredths, leaving out what made no difference."""
    parts = [Part(*PARTS[name], round(value * 100)) for name, value in match.parts.items()]
    return Explanation([part for part in parts if part.points], VERDICTS[match.confidence])
