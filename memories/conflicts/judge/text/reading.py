"""A note, read as the claims it makes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from memories.conflicts.judge.notes import Note
from memories.conflicts.judge.text.claims import Claim, Sentence, includes, terms_of
from memories.conflicts.judge.text.clauses import clauses
from memories.conflicts.judge.text.genre import signs_of_teaching
from memories.conflicts.judge.text.mood import PRESENT, Mood, mood
from memories.conflicts.judge.text.register import register
from memories.conflicts.judge.text.scanner import tokens
from memories.conflicts.judge.text.sentences import LONGEST, sentences
from memories.conflicts.judge.text.titles import may_state, surely_states
from memories.conflicts.judge.text.token import Token
from memories.conflicts.judge.text.values import MEASURES
from memories.conflicts.judge.text.vocabulary import LIGHT_TERMS, words

MOST_CLAIMS = 500
MOST_MENTIONS = 30
# Up to this many words, all that a note says is its point.
SHORT = 70
INSISTING = words("always never must")


class Reading:
    """Reads only when asked: that is most of the cost, and two tutorials seldom need it."""

    def __init__(self, note: Note) -> None:
        self.note = note
        self.is_short = len(note.body.split()) <= SHORT
        signs = signs_of_teaching(note)
        # Any one sign also turns up in a team's own notes, so a tutorial takes two.
        self.teaches, self.is_tutorial = signs > 0, signs > 1
        self._mentions: dict[object, list[Claim]] = {}

    @cached_property
    def title(self) -> Sentence:
        return _read(self.note.title.strip()[:LONGEST])

    @cached_property
    def register(self) -> dict[str, float]:
        return register(self.note)

    @cached_property
    def claims(self) -> list[Claim]:
        return list(islice(self._claims(), MOST_CLAIMS))

    @cached_property
    def tokens(self) -> list[Token]:
        return [token for claim in self.claims for token in claim.tokens]

    @cached_property
    def terms(self) -> frozenset[str]:
        return terms_of(self.tokens)

    @cached_property
    def body(self) -> list[Claim]:
        return [claim for claim in self.claims if claim.sentence is not self.title] or self.claims

    @cached_property
    def topic(self) -> frozenset[str]:
        """The terms of the title that the body takes up."""
        return self.title.terms & terms_of(token for claim in self.body for token in claim.tokens)

    @property
    def gist(self) -> str:
        return self.body[0].sentence.text if self.is_short and self.body else self.title.text

    @cached_property
    def labels(self) -> list[Claim]:
        """The claims of the title that take no side. In doubt, the body has the last word on its subject."""
        titles = [
            claim
            for claim in self.claims
            if claim.sentence is self.title and self.body is not self.claims and not surely_states(claim)
        ]
        return [claim for claim in titles if self.teaches or not may_state(claim) or self._is_taken_up(claim)]

    def _is_taken_up(self, title: Claim) -> bool:
        terms = title.terms - LIGHT_TERMS
        return not self.is_short or any(
            terms <= claim.terms or terms & terms_of(claim.denied) for claim in self.body
        )

    @cached_property
    def rules(self) -> list[Claim]:
        """The claims that the note is there to make. A tutorial makes only those that it insists on."""
        point = f"{self.note.title} {self.note.body}" if self.is_short else self.note.title
        if self.is_tutorial and not any(word in point.lower() for word in INSISTING):
            return []
        central = [claim for claim in self.claims if claim.is_central and claim not in self.labels]
        return [
            claim
            for claim in central
            if not self.is_tutorial or any(token.text in INSISTING for token in claim.tokens)
        ]

    def is_of_another_repo(self, other: "Reading") -> bool:
        return bool(self.note.repo and other.note.repo and self.note.repo != other.note.repo)

    def mentioning(self, token: Token) -> list[Claim]:
        """The last few claims that have this word or value: a later one overrules an earlier."""
        key = token.value, token.terms
        if key not in self._mentions:
            found = [claim for claim in self.claims if includes(claim.tokens, token)]
            self._mentions[key] = found[-MOST_MENTIONS:]
        return self._mentions[key]

    def _claims(self) -> Iterator[Claim]:
        previous = self.title
        for sentence, is_central in self._sentences():
            manner = Mood.STATEMENT
            for clause in clauses(sentence.tokens):
                if sentence.text.endswith("?"):
                    manner = Mood.SUPPOSITION
                elif clause[0] is sentence.tokens[0] or not _is_fragment(clause):
                    manner = mood(clause, in_account=not is_central)
                yield Claim(clause, manner, sentence, previous, is_central)
            previous = sentence

    def _sentences(self) -> Iterator[tuple[Sentence, bool]]:
        yield self.title, True
        yield from ((_read(text), self.is_short) for text in sentences(self.note.body))
        yield from ((_read(text), False) for text in sentences(self.note.why))


@dataclass(frozen=True)
class Side:
    """A claim, with the note that makes it."""

    reading: Reading
    claim: Claim

    @property
    def context(self) -> frozenset[str]:
        return self.claim.terms | self.reading.title.terms

    @property
    def is_label(self) -> bool:
        return self.claim in self.reading.labels


def _is_fragment(clause: list[Token]) -> bool:
    """Without a verb of its own, a clause is in the tense of the one before."""
    is_a_figure = clause[0].kind in MEASURES and PRESENT.isdisjoint(token.text for token in clause[:3])
    return is_a_figure or clause[0].text in ("with", "not", "or")


def _read(text: str) -> Sentence:
    return Sentence(text, tokens(text))
