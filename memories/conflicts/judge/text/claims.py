"""One clause of a note, with what it holds, denies and leaves behind."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile

from memories.conflicts.judge.text.mood import PRESENT, Mood
from memories.conflicts.judge.text.stance import Stance, stances
from memories.conflicts.judge.text.token import EDGE, Token
from memories.conflicts.judge.text.values import Value
from memories.conflicts.judge.text.vocabulary import LIGHT_TERMS, words

BOUNDS = words("than over above beyond below under past within max min after for exceeding exceeds")
PRONOUNS = words("it its they them their that this these those there one")
BEFORE_AN_OBJECT = words("the a an with to in")
MOST_VALUES = 6


@dataclass(frozen=True, eq=False)
class Sentence:
    text: str
    tokens: list[Token]

    @cached_property
    def terms(self) -> frozenset[str]:
        return terms_of(self.tokens)


@dataclass(frozen=True, eq=False)
class Claim:
    tokens: list[Token]
    mood: Mood
    sentence: Sentence
    previous: Sentence
    """The sentence before, which names what "it" is."""
    is_central: bool
    """Whether this is what the note is there to say, rather than a detail."""

    @property
    def is_current(self) -> bool:
        return self.mood in (Mood.STATEMENT, Mood.CHANGE)

    @cached_property
    def subject(self) -> list[Token]:
        """The words before the verb. An order has none, and neither has a claim whose verb cannot be told."""
        for index, (token, after) in enumerate(pairwise([*self.tokens[:8], EDGE])):
            before = [word for word in self.tokens[:index] if word.is_content]
            if before and _looks_like_a_verb(token, after):
                return before
            if index and token.text in BEFORE_AN_OBJECT:
                break
        return []

    @cached_property
    def refers_back(self) -> bool:
        return len(self.terms - LIGHT_TERMS) < 2 or any(token.text in PRONOUNS for token in self.tokens)

    def following(self, cues: frozenset[str]) -> frozenset[str]:
        """The terms of the phrases that these words open."""
        phrases = (self.after(token)[:4] for token in self.tokens if token.text in cues)
        found = (word for phrase in phrases for word in takewhile(lambda word: not word.is_figure, phrase))
        return terms_of(found) - LIGHT_TERMS

    @cached_property
    def is_an_offer(self) -> bool:
        """To say that you can use one thing leaves room for another."""
        return any(token.text in ("can", "may", "also", "see") for token in self.tokens[:3])

    @cached_property
    def terms(self) -> frozenset[str]:
        return terms_of(self.tokens)

    @cached_property
    def held(self) -> list[Token]:
        return self.having(Stance.HELD) if self.is_current else []

    @cached_property
    def stated(self) -> list[Token]:
        """What is held, and any threshold: "fails below 80%" and "never over 5 MB" both state one."""
        bounds = [
            token for token in self.denied if any(word.text in BOUNDS for word in self.before(token)[:2])
        ]
        conditions = self.having(Stance.CONDITION) if self.is_current else []
        figures = [token for token in conditions + bounds if token.is_figure]
        return self.held + [token for token in figures if token.kind not in ("order", "version")]

    @cached_property
    def values(self) -> list[Token]:
        return [token for token in self.stated if token.value][:MOST_VALUES]

    @cached_property
    def denied(self) -> list[Token]:
        return self.having(Stance.DENIED) if self.is_current else []

    @cached_property
    def former(self) -> list[Token]:
        if self.mood is Mood.BYGONE:
            return [token for token in self.having(Stance.FORMER, Stance.HELD) if token.value]
        return [] if self.mood is Mood.SUPPOSITION else self.having(Stance.FORMER)

    @cached_property
    def held_terms(self) -> frozenset[str]:
        return terms_of(self.held)

    @cached_property
    def denied_terms(self) -> frozenset[str]:
        return terms_of(self.denied)

    def having(self, *wanted: Stance) -> list[Token]:
        return [token for token, stance in zip(self.tokens, self._stances, strict=True) if stance in wanted]

    def before(self, token: Token) -> list[Token]:
        """The tokens before one of this claim's own, nearest first."""
        return self.tokens[: self.tokens.index(token)][::-1]

    def after(self, token: Token) -> list[Token]:
        return self.tokens[self.tokens.index(token) + 1 :]

    @cached_property
    def _stances(self) -> list[Stance]:
        return stances(self.tokens)


def _looks_like_a_verb(token: Token, after: Token) -> bool:
    is_inflected = token.text.endswith("s") and after is not EDGE and after.text not in PRESENT
    return token.text in PRESENT or (bool(token.terms) and (is_inflected or not token.is_content))


def terms_of(tokens: Iterable[Token]) -> frozenset[str]:
    return frozenset(term for token in tokens for term in token.terms)


def values_of(tokens: Iterable[Token]) -> list[Value]:
    return [token.value for token in tokens if token.value]


def includes(tokens: Iterable[Token], wanted: Token) -> bool:
    """Whether one of the tokens means the same, however it is spelled."""
    return any(token.means(wanted) for token in tokens)
