"""Reads a sentence as words and values."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from memories.review.judge.alternatives import ALTERNATIVES
from memories.review.judge.literals import read_literal
from memories.review.judge.quantities import WORDS, read_quantity
from memories.review.judge.values import Value
from memories.review.judge.vocabulary import FUNCTION_WORDS, LIGHT_TERMS, simplify, term, words

PIECE = re.compile(r"`[^`]{1,120}`|[~./#@$€£-]{0,3}\w(?:[\w./:@+%-]{0,120}[\w/%+])?|[,;:()—–]| - ")
PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+")
MONTHS = words("january february march april may june july august september october november december")
GROUPS = words("team squad guild group crew")
# In capitals these are names, though the same letters make a function word or a verb.
CAPITALISED = {"US": Value("market", "usa"), "REST": Value("api style", "rest")} | {
    method: Value("method", method.lower()) for method in ("GET", "POST", "PUT", "PATCH", "DELETE")
}


@dataclass(frozen=True)
class Token:
    text: str
    terms: tuple[str, ...] = ()
    value: Value | None = None

    @property
    def is_content(self) -> bool:
        return not LIGHT_TERMS.issuperset(self.terms)


def tokens(sentence: str) -> list[Token]:
    text = simplify(sentence)
    # In A Heading Like This, capitals mark no names.
    names = any(word.islower() and len(word) > 4 for word in text.split()) or " is " in text
    found = list(_scan(text, names=names))
    edge = [Token("")]
    return [_in_context(*trio) for trio in zip(edge + found, found, found[1:] + edge, strict=False)]


def _scan(text: str, *, names: bool) -> Iterator[Token]:
    position = 0
    while piece := PIECE.search(text, position):
        word, position = piece[0].strip("` "), piece.end()
        quoted = piece[0].startswith("`")
        literal = read_literal(word, quoted=quoted)
        quantity = read_quantity(text, piece.start() + quoted)
        if quantity and (literal is None or quantity[1] >= position - quoted):
            position = quantity[1] + (quoted and text.startswith("`", quantity[1]))
            yield Token(text[piece.start() : position].strip("`").lower(), value=quantity[0])
        elif known := CAPITALISED.get(word.removesuffix("s")) or ALTERNATIVES.get(word.lower()):
            yield Token(word.lower(), () if known.kind == "order" else (term(str(known.key)),), known)
        elif literal:
            yield Token(word.lower(), _terms(word) or (str(literal.key),), literal)
        else:
            yield _word(
                word, may_be_name=names and not text[: piece.start()].endswith(": ") and piece.start() > 0
            )


def _word(word: str, *, may_be_name: bool) -> Token:
    lower = word.lower()
    if lower in WORDS:
        return Token(lower, value=WORDS[lower])
    if lower in MONTHS and word.istitle():
        return Token(lower, value=Value("date", lower))
    is_name = may_be_name and word[:1].isupper() and not word[:-1].isupper() and lower not in FUNCTION_WORDS
    terms = (term(word),) if is_name and word.isalpha() else _terms(word)
    return Token(lower, terms, Value("name", lower) if is_name else None)


def _terms(word: str) -> tuple[str, ...]:
    parts = [word] if word.isalpha() and word[:1].isupper() else PART.findall(word)
    return tuple(term(part) for part in parts if len(part) > 1 and part.lower() not in FUNCTION_WORDS)


def _in_context(before: Token, token: Token, after: Token) -> Token:
    """A neighbour tells what a bare number or word is: port 80, Node 20, the billing team."""
    if after.text in GROUPS and token.is_content:
        return replace(token, value=Value("team", token.text))
    if token.value is None or token.value.kind not in ("number", "duration"):
        return token
    if re.fullmatch(r"[2-5][0-2]\ds?", token.text) and (
        not token.text.startswith("00", 1)
        or before.text in ("a", "http", "status", "on", "returns", "return")
    ):
        return Token(token.text, (token.text[:3],), Value("status", token.text[:3]))
    if not re.fullmatch(r"[\d.]+", token.text):
        return replace(token, value=None) if token.text == "one" and not after.is_content else token
    if re.fullmatch(r"20[0-3]\d", token.text) and not after.is_content:
        return replace(token, value=Value("date", token.text))
    if before.text in ("version", "python", "node", "java", "go", "ruby") or (
        before.value and before.is_content
    ):
        is_setting = before.value and before.value.kind in ("code", "variable", "flag")
        return token if is_setting else replace(token, value=Value("version", token.text))
    return token
