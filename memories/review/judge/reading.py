"""A note, read as the claims it makes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from memories.review.judge.claims import Claim, Sentence, includes, terms_of
from memories.review.judge.clauses import clauses
from memories.review.judge.genre import is_tutorial
from memories.review.judge.mood import PRESENT, Mood, mood
from memories.review.judge.notes import Note
from memories.review.judge.sentences import LONGEST, sentences
from memories.review.judge.scanner import tokens
from memories.review.judge.token import Token
from memories.review.judge.vocabulary import words

MOST_CLAIMS = 500
# Up to this many words, all that a note says is its point.
SHORT = 70
INSISTING = words("always never must")


class Reading:
    def __init__(self, note: Note) -> None:
        self.note = note
        self.is_short = len(note.body.split()) <= SHORT
        self.is_tutorial = is_tutorial(note)
        self.title = _read(note.title.strip()[:LONGEST])
        self.claims = list(islice(self._claims(), MOST_CLAIMS))
        self.tokens = [token for claim in self.claims for token in claim.tokens]
        self._mentions: dict[object, list[Claim]] = {}
        self.terms = terms_of(self.tokens)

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
    def rules(self) -> list[Claim]:
        """The claims that the note is there to make. A tutorial makes only those that it insists on."""
        central = [claim for claim in self.claims if claim.is_central and not Side(self, claim).is_label]
        return [
            claim
            for claim in central
            if not self.is_tutorial or any(token.text in INSISTING for token in claim.tokens)
        ]

    def is_of_another_repo(self, other: "Reading") -> bool:
        return bool(self.note.repo and other.note.repo and self.note.repo != other.note.repo)

    def mentioning(self, token: Token) -> list[Claim]:
        key = token.value, token.terms
        if key not in self._mentions:
            self._mentions[key] = [claim for claim in self.claims if includes(claim.tokens, token)]
        return self._mentions[key]

    def _claims(self) -> Iterator[Claim]:
        previous = self.title
        for sentence, is_central in self._sentences():
            manner = Mood.STATEMENT
            for clause in clauses(sentence.tokens):
                if sentence.text.endswith("?"):
                    manner = Mood.SUPPOSITION
                elif clause[0].text not in ("with", "not", "or") or clause[0] is sentence.tokens[0]:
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
    def is_label(self) -> bool:
        """A title such as "Friday deploys" names a subject and takes no side."""
        claim, title = self.claim, self.reading.title
        if claim.sentence is not title or not self.reading.note.body.strip():
            return False
        has_figure = any(
            token.value and token.value.kind not in ("order", "date") and not token.terms
            for token in claim.tokens
        )
        has_verb = claim.tokens[0].text in ("use", "prefer") or any(
            token.text in PRESENT or token.text == "uses" for token in claim.tokens
        )
        return not (has_figure or has_verb or claim.denied or (claim.former and claim.mood is Mood.CHANGE))


def _read(text: str) -> Sentence:
    return Sentence(text, tokens(text))
