"""A note, read as the claims it makes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from memories.review.judge.clauses import clauses
from memories.review.judge.mood import Mood, mood
from memories.review.judge.notes import Note
from memories.review.judge.sentences import has_code, sentences
from memories.review.judge.stance import Stance, stances
from memories.review.judge.tokens import Token, tokens
from memories.review.judge.values import Value

MOST_CLAIMS = 400
# Up to this many words, everything that a note says is its point.
SHORT = 60


@dataclass(frozen=True, eq=False)
class Claim:
    sentence: str
    tokens: list[Token]
    stances: list[Stance]
    mood: Mood
    in_sentence: list[Token]
    nearby: list[Token]
    """The title and the sentence before, which name what "it" is."""
    is_central: bool

    @property
    def is_current(self) -> bool:
        return self.mood in (Mood.STATEMENT, Mood.CHANGE)

    @cached_property
    def terms(self) -> frozenset[str]:
        return terms_of(self.tokens)

    @cached_property
    def sentence_terms(self) -> frozenset[str]:
        return terms_of(self.in_sentence)

    @cached_property
    def nearby_terms(self) -> frozenset[str]:
        return terms_of(self.nearby)

    def having(self, *wanted: Stance) -> list[Token]:
        return [token for token, stance in zip(self.tokens, self.stances, strict=True) if stance in wanted]

    @cached_property
    def held(self) -> list[Token]:
        return self.having(Stance.HELD) if self.is_current else []

    @cached_property
    def denied(self) -> list[Token]:
        return self.having(Stance.DENIED) if self.is_current else []

    @cached_property
    def former(self) -> list[Token]:
        return (
            self.having(Stance.FORMER, Stance.HELD)
            if self.mood is Mood.HISTORY
            else self.having(Stance.FORMER)
        )


class Reading:
    def __init__(self, note: Note) -> None:
        self.note = note
        self.is_short = len(note.body.split()) <= SHORT
        self.shows_code = has_code(note.body)
        self.title = tokens(note.title)
        self.claims = list(islice(self._claims(), MOST_CLAIMS))
        self.tokens = [token for claim in self.claims for token in claim.tokens]
        self.terms = terms_of(self.tokens)
        self.held_values = {token.value for claim in self.claims for token in claim.held if token.value}

    def holds(self, value: Value) -> bool:
        return any(value.agrees_with(held) for held in self.held_values)

    def _claims(self) -> Iterator[Claim]:
        previous: list[Token] = []
        for sentence, is_central in self._sentences():
            current = tokens(sentence)
            for clause in clauses(current):
                manner = mood(clause, in_account=not is_central)
                if sentence.endswith("?"):
                    manner = Mood.SUPPOSITION
                yield Claim(
                    sentence,
                    clause,
                    stances(clause),
                    manner,
                    current,
                    self.title + previous,
                    is_central and clause[0].text != "because",
                )
            previous = current

    def _sentences(self) -> Iterator[tuple[str, bool]]:
        yield self.note.title.strip(), True
        yield from ((sentence, self.is_short) for sentence in sentences(self.note.body))
        yield from ((sentence, False) for sentence in sentences(self.note.why))


def terms_of(tokens: list[Token]) -> frozenset[str]:
    return frozenset(term for token in tokens for term in token.terms)
