"""A memory as sentences, with the little that their wording tells."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice

from memories.search.terms import terms

MOST_SENTENCES = 120
LONGEST = 400
# A title of fewer words is a label, such as "Retries", and claims nothing. From the second on it mostly does.
SHORTEST_CLAIM, USUAL_CLAIM = 3, 6

# Prose is often wrapped, so a line ends a sentence only before a list's item, a table's row or a heading.
BREAK = re.compile(r"(?<=[.!?。])(?<!\n\d\.)\s+|\n[ \t]*\n|\n(?=[ \t]*(?:[-*+>|#]|\d+[.)] ))")
FENCED = re.compile(r"^[ \t]*```.*\n?", re.MULTILINE)
MARKUP = re.compile(r"^[\s#>*+|-]*(?:\d+[.)] )?|\*\*|`")
FIGURE = re.compile(
    r"(?:(?<![\w.])|(?<=\bv))\d+(?:[.:]\d+)*|\b(?:two|three|four|five|six|seven|eight|nine|ten|twelve|fifteen|twenty|"
    r"thirty|twice|(?:mon|tues|wednes|thurs|fri|satur|sun)day)(?=s?\b)"
)
NUMBERS = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
DIGITS = {word: str(place) for place, word in enumerate(NUMBERS, 2)} | {"twice": "2"}
DENIAL = re.compile(r"\b(?:not?|never|cannot|avoid|without|disabled?|forbidden|banned|off)\b|n['’]t\b")
CHANGE = re.compile(
    r"\b(?:no longer|any ?more|instead|rather than|replac\w+|supersed\w+|deprecat\w+|obsolete|remov\w+|"
    r"retir\w+|dropp?\w*|(?:migrat|mov|switch|chang)\w+ (?:\w+ )?(?:away|from|off|to)|in favou?r of|"
    r"previous(?:ly)?|currently|used to|stop\w* using|now|originally|existing|renamed|gone)\b"
)


@dataclass(frozen=True)
class Sentence:
    # As written, so that a page can find it again.
    source: str

    @cached_property
    def text(self) -> str:
        return " ".join(MARKUP.sub("", self.source).split())

    @cached_property
    def terms(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(terms(self.text)))

    @cached_property
    def tokens(self) -> tuple[str, ...]:
        """In order, with a name, a path or an address as one. Those that are no terms stand as they are."""
        return tuple(next(iter(terms(word)), word) for word in re.findall(r"\w(?:\S*\w)?", self.text.lower()))

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(term for term in self.terms if not (FIGURE.match(term) or DENIAL.match(term)))

    @cached_property
    def figures(self) -> frozenset[str]:
        found = FIGURE.findall(re.sub(r"(?<=\d),(?=\d{3})", "", self.text.lower()))
        return frozenset(DIGITS.get(one, one) for one in found)

    @property
    def denies(self) -> bool:
        return len(DENIAL.findall(self.text.lower())) % 2 == 1

    @property
    def tells_of_change(self) -> bool:
        return bool(CHANGE.search(self.text.lower()))


@dataclass(frozen=True)
class Text:
    title: Sentence
    # The title leads them, if it says something or is all that there is.
    sentences: tuple[Sentence, ...]
    has_code: bool

    @cached_property
    def leads(self) -> dict[Sentence, float]:
        """What a memory is there to say comes first. Another sentence must match better to stand for it."""
        first = next((one for one in self.sentences if one != self.title), self.title)
        return {first: 0.15, self.title: 0.3 if len(self.title.text.split()) >= USUAL_CLAIM else -0.1}

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(word for one in (self.title, *self.sentences) for word in one.words)

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(term for one in (self.title, *self.sentences) for term in one.terms)


@lru_cache(maxsize=256)
def read(title: str, body: str, why: str = "") -> Text:
    stretches = FENCED.split(f"{body}\n\n{why}")
    pieces = (
        piece.strip()[:LONGEST]
        for place, stretch in enumerate(stretches)
        for piece in (stretch.splitlines() if place % 2 else BREAK.split(stretch))
    )
    found = (Sentence(piece) for piece in pieces if piece and not re.match(r"#+ ", piece))
    sentences, heading = list(islice((one for one in found if one.terms), MOST_SENTENCES)), Sentence(title)
    is_claim = len(title.split()) >= SHORTEST_CLAIM or not sentences
    unique = {one.text.rstrip("."): one for one in [heading] * is_claim + sentences}
    return Text(heading, tuple(unique.values()), len(stretches) > 1)
