"""Text to search terms, and those to the numbers that are stored.

PostgreSQL's parser loses parts of identifiers and cannot split Chinese.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from unicodedata import normalize
from uuid import UUID

import numpy as np
from numpy.typing import NDArray
from Stemmer import Stemmer

LONGEST = 120
SLICE = 500
# Han, kana, Hangul and Thai: scripts whose words are not set apart by spaces or carry their particles.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0002fa1f"
LETTERS = rf"(?:[^\W{UNSPACED}]|[\u0900-\u0963\u0970-\u0dff])++"
TOKEN = re.compile(
    rf"(?P<unspaced>[{UNSPACED}]+)|{LETTERS}(?:(?:[-./\\:'<@]|::|->|:\\){LETTERS})*(?:\+\+|#)?"
)
JOINTS = re.compile(r"[-./\\:<>@]+")
HUMPS = re.compile(r"_+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
IDENTIFIER = re.compile(r"\d{3}|[^\W\d]\d|\w_\w|[a-z][A-Z]|\w\w[./\\:]+\w|-\w+-")
ACCENTS = re.compile("[\u0300-\u036f]")

STOP_WORDS = frozenset(
    """
    a about after again all also am an and any are as at be because been before being but by can could did
    do does doing for from had has have having he her here him his how i if in into is it its just me more
    most my no nor not of on once only or other our out over own same she should so some such than that the
    their them then there these they this those through to too under until up very was we were what when
    where which while who whom why will with would you your
    """.split()  # noqa: SIM905
)

Hashes = NDArray[np.int64]
STORED = np.dtype("<i8")


def terms(text: str) -> list[str]:
    """Every identifier whole and in its parts, words by their stems, unspaced scripts in pairs."""
    found: list[str] = []
    for match in TOKEN.finditer(_without_accents(text)):
        token = match[0]
        if match["unspaced"]:
            found += [*token, *map("".join, pairwise(token))]
        else:
            found += _token_terms(token) if len(token) <= LONGEST else _split(token)
    return found


def identifiers(text: str) -> set[str]:
    """The terms of those tokens that are names, codes or paths rather than words, each whole."""
    tokens = {match[0] for match in TOKEN.finditer(_without_accents(text)) if not match["unspaced"]}
    short = [token for token in tokens if len(token) <= LONGEST]
    # A trace gives a path with its line, and a class with its package.
    named = {part for token in short for part in (token, _file_name(token), *JOINTS.split(token))}
    return {whole for name in filter(IDENTIFIER.search, named) for whole in _token_terms(name)[:1]}


def _without_accents(text: str) -> str:
    if text.isascii():
        return text
    # In slices, because normalising one long run of combining marks takes quadratic time.
    slices = (text[start : start + SLICE].replace("’", "'") for start in range(0, len(text), SLICE))
    return "".join(normalize("NFC", ACCENTS.sub("", normalize("NFKD", part))) for part in slices)


@lru_cache(maxsize=20_000)
def _token_terms(token: str) -> tuple[str, ...]:
    return tuple(_split(token))


def _split(token: str) -> Iterator[str]:
    words = JOINTS.split(token)
    wholes = [whole.casefold() for whole in (token, _file_name(token)) if JOINTS.search(whole)]
    pieces = []
    for word in words:
        parts = [part for part in HUMPS.split(word) if part]
        pieces += parts if len(parts) == 1 else [word, *parts]
    lowered = (piece.casefold().removesuffix("'s") for piece in pieces)
    stems = [_stem(piece) for piece in lowered if piece not in STOP_WORDS]
    return (term for term in dict.fromkeys(wholes + stems) if 0 < len(term) <= LONGEST)


def _file_name(token: str) -> str:
    return re.split(r"[/\\]", token)[-1].partition(":")[0]


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    if not word.isalpha():
        return word
    # A stemmer is not safe to share between threads, and making one is cheap.
    return Stemmer("russian" if "а" <= word[0] <= "я" else "english", 0).stemWord(word)


def hashed(terms: Iterable[str]) -> Hashes:
    return np.frombuffer(b"".join(map(_digest, terms)), STORED)


def salt(domain_id: UUID) -> int:
    """XORed into a domain's hashes. Its posting lists, and so what is rare in it, are then its own."""
    return int.from_bytes(domain_id.bytes[:8], signed=True)


@lru_cache(maxsize=20_000)
def _digest(term: str) -> bytes:
    return hashlib.blake2b(term.encode(), digest_size=8).digest()
