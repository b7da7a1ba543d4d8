"""One clause of a note, with what it holds, denies and leaves behind."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from memories.review.judge.mood import PRESENT, Mood
from memories.review.judge.stance import Stance, stances
from memories.review.judge.token import Token
from memories.review.judge.values import Value
from memories.review.judge.vocabulary import words

BOUNDS = words("than over above beyond below under past within max min")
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
        for index, token in enumerate(self.tokens[:7]):
            before = [word for word in self.tokens[:index] if word.is_content]
            if before and (
                token.text in PRESENT
                or (
                    token.terms
                    and token.text.endswith("s")
                    and index + 1 < len(self.tokens)
                    and self.tokens[index + 1].text not in PRESENT
                )
                or (token.terms and not token.is_content)
            ):
                return before
            if index and token.text in ("the", "a", "an", "with", "to", "in"):
                break
        return []

    @cached_property
    def is_an_offer(self) -> bool:
        """ "You can use X" leaves room for Y."""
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
        thresholds = [
            token
            for token in self.having(Stance.CONDITION, Stance.DENIED)
            if self.is_current
            and token.value
            and not token.terms
            and token.value.kind not in ("order", "version")
            and (
                token in self.having(Stance.CONDITION)
                or any(word.text in BOUNDS for word in self.before(token)[:2])
            )
        ]
        return self.held + thresholds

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


def terms_of(tokens: Iterable[Token]) -> frozenset[str]:
    return frozenset(term for token in tokens for term in token.terms)


def values_of(tokens: Iterable[Token]) -> list[Value]:
    return [token.value for token in tokens if token.value]


def includes(tokens: Iterable[Token], wanted: Token) -> bool:
    """Whether one of the tokens means the same, however it is spelled."""
    return any(token.means(wanted) for token in tokens)
