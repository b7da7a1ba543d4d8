"""Whether two memories on one subject conflict, or say the same. docs/figures.md has the figures.

The inference model finds contradictions, and also takes two statements about different things for one. The
wording tells those apart.
"""

import math
import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import pairwise

from memories.conflicts.sentences import Sentence, Text
from memories.conflicts.weights import WEIGHTS
from memories.embeddings.nli import InferenceModel

ANOTHER_VALUE, CONTRADICTION = "another value", "a contradiction"
# Two sentences that share this much of their words, in order, follow one pattern.
PATTERN = 0.5
RESTATED = 0.75
LABELLED = re.compile(r"(?:Date|Status|Authors?|Deciders):.*", re.IGNORECASE)
NUMBERED = re.compile(
    r"^(?:the )?[^\W\d]+[ #-]*(\d+)(?= (?:is|are|has|\w+s)\b)|\b(?:fails with|error|code) (\S*\d[\w/]*)",
    re.IGNORECASE,
)
# The log-odds of what the wording alone settles, either way.
PLAIN = 3.0
# Brings the inference model's log-odds to about the range of the other signals.
SCALE = 5
# About the surest that it gets of a contradiction, each way.
EMPHATIC = (1.2, 1.5)
REPEAT_LIKENESS, REPEAT_TERMS = 0.93, 0.75


@dataclass(frozen=True)
class Challenge:
    """One memory's claim, and what the other has to say to it, the most pertinent sentence first."""

    claim: Sentence
    replies: list[Sentence]
    overlap: float
    of: Text
    by: Text

    @property
    def passage(self) -> str:
        said = [self.by.title, *(one for one in self.by.sentences if one in self.replies)]
        return " ".join(dict.fromkeys(f"{one.text.rstrip('.')}." for one in said))

    @property
    def covered(self) -> float:
        """The share of the claim's words that the other memory has anywhere."""
        return len(self.claim.words & self.by.terms) / max(len(self.claim.words), 1)

    @property
    def has_other_figure(self) -> bool:
        ours, theirs = self.claim.figures, self.replies[0].figures
        return _lacks(ours, theirs) and _lacks(theirs, ours)

    @property
    def is_numbered_otherwise(self) -> bool:
        """As "Replica 1 is..." or "fails with E102", where the number says which one is meant."""
        ours, theirs = (NUMBERED.search(one.text) for one in (self.claim, self.replies[0]))
        return bool(ours and theirs and ours.groups() != theirs.groups())

    @property
    def is_negated(self) -> bool:
        return self.claim.denies != self.replies[0].denies

    @cached_property
    def own(self) -> tuple[frozenset[str], frozenset[str]]:
        return self.of.words - self.by.terms, self.by.words - self.of.terms

    @cached_property
    def swaps(self) -> int | None:
        """In how many places one has a word that the other lacks for another, if they follow one pattern."""
        ours, theirs = self.claim.tokens, self.replies[0].tokens
        matcher = SequenceMatcher(None, ours, theirs, autojunk=False)
        places = [(ours[a:b], theirs[c:d]) for tag, a, b, c, d in matcher.get_opcodes() if tag == "replace"]
        count = sum(bool(self.own[0] & set(gone) and self.own[1] & set(come)) for gone, come in places)
        return count if matcher.ratio() >= PATTERN else None

    @property
    def has_rival(self) -> bool:
        """One word with another before it in each, as in "access tokens" and "refresh tokens"."""
        sides = (self.of.title, self.claim), (self.by.title, self.replies[0])
        ours, theirs = (
            {head for one in some for word, head in pairwise(one.tokens) if word in rare}
            for some, rare in zip(sides, self.own, strict=True)
        )
        return bool(ours & theirs & self.of.words)


@dataclass(frozen=True)
class Case:
    older: Challenge
    later: Challenge
    likeness: float

    @property
    def kind(self) -> str:
        if self.older.has_other_figure or self.later.has_other_figure:
            return ANOTHER_VALUE
        return "a negation" if self.older.is_negated else CONTRADICTION

    @property
    def plain_odds(self) -> float:
        """Where one sentence is the other with something exchanged, the wording settles it. Otherwise 0."""
        one, is_same_subject = self.older, self.older.of.title.words <= self.later.of.terms
        if one.swaps is None:
            return 0
        differences = one.has_other_figure + one.is_negated
        is_of_a_rival = one.swaps and one.has_rival and (differences or one.swaps > 1)
        if is_of_a_rival or differences == 2 or one.is_numbered_otherwise:
            return -PLAIN
        is_restated = not (one.swaps or one.has_rival) and min(one.covered, self.later.covered) >= RESTATED
        return PLAIN * (is_restated and is_same_subject and differences == 1)

    def contradictions(self, reasoner: InferenceModel) -> list[float]:
        """Of each one's claim by the other, the weaker first."""
        answers = (reasoner.contradiction(one.passage, one.claim.text) for one in (self.older, self.later))
        return sorted(answer / SCALE for answer in answers)

    def signals(self, less: float, more: float) -> dict[str, float]:
        older, later = self.older, self.later
        covered = max(older.covered, later.covered)
        return {
            "contradicted": more,
            "contradicted in turn": less,
            "likeness": 10 * (self.likeness - 0.85),
            "overlap": (older.overlap + later.overlap) / 2,
            "covered": covered,
            "covered and contradicted": covered * more,
            "a swap and a figure": bool(older.swaps) and self.kind == ANOTHER_VALUE,
            "rival": older.has_rival or later.has_rival,
            "only adds": older.of.terms <= later.of.terms,
            "code": older.of.has_code and later.of.has_code,
            "length": math.log(min(len(older.of.sentences), len(later.of.sentences))),
        }

    def odds(self, reasoner: InferenceModel | None, *, wanted: float = 0) -> float:
        """Log-odds, above 0 for a conflict. The model is asked only if it could bring them above `wanted`."""
        if self.plain_odds or reasoner is None or self._weighed(*EMPHATIC) <= wanted:
            return self.plain_odds or -PLAIN
        return self._weighed(*self.contradictions(reasoner))

    def _weighed(self, less: float, more: float) -> float:
        return WEIGHTS["bias"] + sum(
            WEIGHTS[name] * value for name, value in self.signals(less, more).items()
        )


def compare(older: Text, later: Text, likeness: float) -> Case | None:
    """None if one of them says nothing that the other does not say word for word."""
    one, other = _challenge(older, later), _challenge(later, older)
    return Case(one, other, likeness) if one and other else None


def is_repeat(one: Text, other: Text, likeness: float) -> bool:
    """For two that do not conflict. One may say a little more, but nothing else in place of the other's."""
    fewer, more = sorted([one.terms, other.terms], key=len)
    return likeness >= REPEAT_LIKENESS and fewer <= more and len(fewer) >= REPEAT_TERMS * len(more)


def _challenge(of: Text, by: Text) -> Challenge | None:
    echoed = {one.text for one in of.sentences} & {one.text for one in by.sentences}
    claims, replies = ([one for one in text.sentences if one.text not in echoed] for text in (of, by))
    if not (claims and replies):
        return None

    def overlap(claim: Sentence, reply: Sentence) -> float:
        # A sentence need not repeat the subject that its title gives.
        shared = len(claim.words & reply.words) + len(claim.words & by.title.words - reply.words) / 2
        return min(shared / math.sqrt((len(claim.words) + 1) * (len(reply.words) + 1)), 1)

    def pertinence(claim: Sentence, reply: Sentence) -> float:
        return overlap(claim, reply) * (1.3 if claim.figures and reply.figures else 1)

    # A line such as "Date: 2024-05-01" is in every record of a series, and claims nothing.
    claims = [one for one in claims if not LABELLED.fullmatch(one.text)] or claims
    claim = max(claims, key=lambda one: of.leads.get(one, 0) + max(overlap(one, reply) for reply in replies))
    best = sorted(replies, key=lambda reply: -pertinence(claim, reply))[:2]
    return Challenge(claim, best, overlap(claim, best[0]), of, by)


def _lacks(some: frozenset[str], others: frozenset[str]) -> bool:
    """Whether `some` has a figure that the others lack. Version 3.12.4 is also version 3.12."""
    return any(not any(f"{a}.".startswith(f"{b}.") or b.startswith(f"{a}.") for b in others) for a in some)
