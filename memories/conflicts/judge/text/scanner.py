"""Reads a sentence as words and values."""

import re
from collections.abc import Iterator
from itertools import groupby

from memories.conflicts.judge.text.alternatives import ALTERNATIVES
from memories.conflicts.judge.text.context import in_context
from memories.conflicts.judge.text.idioms import simplify
from memories.conflicts.judge.text.literals import read_literal
from memories.conflicts.judge.text.quantities import WORDS, read_quantity
from memories.conflicts.judge.text.token import Token
from memories.conflicts.judge.text.values import Value
from memories.conflicts.judge.text.vocabulary import FUNCTION_WORDS, term, words

PIECE = re.compile(r"`[^`]{1,120}`|[~./#@$€£-]{0,3}\w(?:[\w./:@+%-]{0,120}[\w/%+])?|[,;:()—–]| - ")
PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+")
# A capital that opens a sentence marks a name only in "Notion is where …" and the like.
NAMING = re.compile(r" (?:is (?:our|where)|replace[sd]|handles|(?:was|has been) (?:replaced|retired))\b")
MONTHS = words("january february march april may june july august september october november december")
# In capitals these are values, though the same letters make an ordinary word.
CAPITALISED = {"US": Value("market", "usa"), "REST": Value("api style", "rest")} | {
    method: Value("method", method.lower()) for method in ("GET", "POST", "PUT", "PATCH", "DELETE")
}


def tokens(sentence: str) -> list[Token]:
    return in_context(list(_join_names(_scan(simplify(sentence)))))


def _scan(text: str) -> Iterator[Token]:
    # In A Heading Like This, capitals mark no names.
    is_prose = any(word.islower() and (word == "is" or word not in FUNCTION_WORDS) for word in text.split())
    position = 0
    while piece := PIECE.search(text, position):
        word, quoted, position = piece[0].strip("` "), piece[0].startswith("`"), piece.end()
        literal = read_literal(word, quoted=quoted)
        quantity = read_quantity(text, piece.start() + quoted)
        if quantity and (literal is None or quantity[1] >= position - quoted):
            position = max(quantity[1] + text.startswith("-", quantity[1]), position if quoted else 0)
            yield Token(text[piece.start() : position].strip("`-").lower(), value=quantity[0])
        elif known := CAPITALISED.get(word.removesuffix("s")) or ALTERNATIVES.get(word.lower()):
            yield Token(word.lower(), () if known.kind == "order" else (term(str(known.key)),), known)
        elif literal:
            yield Token(word.lower(), _terms(word) or (str(literal.key),), literal)
        else:
            yield _word(word, may_be_name=is_prose and _is_mid_sentence(text, piece))


def _is_mid_sentence(text: str, piece: re.Match[str]) -> bool:
    is_first = piece.start() == 0 or text.endswith(": ", 0, piece.start())
    return not is_first or bool(NAMING.match(text, piece.end())) or piece.end() >= len(text) - 1


def _word(word: str, *, may_be_name: bool) -> Token:
    lower = word.lower()
    if lower in WORDS:
        return Token(lower, value=WORDS[lower])
    if lower in MONTHS and word.istitle():
        return Token(lower, value=Value("date", lower))
    is_name = may_be_name and word[:1].isupper() and not word[:-1].isupper() and lower not in FUNCTION_WORDS
    return Token(lower, _terms(word), Value("name", lower) if is_name else None)


def _terms(word: str) -> tuple[str, ...]:
    # A stemmer leaves "JWTs" as it is.
    word = word[:-1] if word.endswith("s") and word[:-1].isupper() else word
    parts = [word] if word.isalpha() and word[:1].isupper() else PART.findall(word)
    return tuple(term(part) for part in parts if len(part) > 1 and part.lower() not in FUNCTION_WORDS)


def _join_names(found: Iterator[Token]) -> Iterator[Token]:
    for is_name, group in groupby(found, lambda token: token.kind == "name"):
        run = list(group)
        if is_name:
            text = " ".join(token.text for token in run)
            run = [Token(text, tuple(part for token in run for part in token.terms), Value("name", text))]
        yield from run
