"""What an edit did to a text, and how two edits of one text go together."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher, get_close_matches
from typing import Any, NamedTuple

from memories.models import Content
from memories.search.terms import UNSPACED, terms

TOKENS = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+|\s+|.")
SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n\s*\n|\n(?=\s*[-*+] )")
# Punctuation counts only inside a word, as in 1.5 or --no-cache, and a comparison's sign always.
WORDS = re.compile(rf"[{UNSPACED}]|[-<>=!]*[^\W{UNSPACED}]+(?:[^\w\s]+[^\W{UNSPACED}]+)*|[<>=!]?=|[<>]")
RESPELLED = 0.65
Sentence = tuple[str, ...]


class Overlap(Exception):
    """Both edits change the same words, in different ways."""


class Hunk(NamedTuple):
    start: int
    stop: int
    new: Sequence[str]


def still_says(earlier: str, later: str) -> bool:
    """Whether each sentence of the earlier text is in the later one, but for spelling and layout."""
    return not _lost(earlier, later)


def only_respells(earlier: Content, later: Content) -> bool:
    pairs = zip(earlier.wording, later.wording, strict=True)
    return all(still_says(one, other) and still_says(other, one) for one, other in pairs)


def answers(note: str, flagged: Content, later: Content) -> bool:
    """Whether an edit answers a flag: it changes what the note is about, or the title as the note asks."""
    if lost := _lost(flagged.body, later.body):
        sentences = _sentences(flagged.body)
        meant = _meant_by(note, sentences)
        brought = set(terms(later.body)) - set(terms(flagged.body))
        says_as_noted = bool(brought & set(terms(note))) and (not meant or bool(meant & lost))
        if says_as_noted or lost >= (meant or sentences):
            return True
    dropped = _words_lacking(flagged.title, f"{later.title} {later.body}")
    return bool(dropped and _words_lacking(later.title, flagged.title) & _words(note))


def merge(base: Any, ours: Any, theirs: Any) -> Any:
    """A field's value with both edits made to it: a list by its items, and a text by its words."""
    if ours in (base, theirs):
        return theirs
    if theirs == base:
        return ours
    if isinstance(base, list):
        kept = [item for item in ours if item in theirs or item not in base]
        return list(dict.fromkeys(kept + [item for item in theirs if item not in base]))
    if not isinstance(base, str):
        raise Overlap
    tokens, merged, done = TOKENS.findall(base), "", -1
    for hunk in sorted({*_hunks(tokens, ours), *_hunks(tokens, theirs)}):
        if hunk.start <= done:
            raise Overlap
        merged += "".join([*tokens[max(done, 0) : hunk.start], *hunk.new])
        done = hunk.stop
    return merged + "".join(tokens[done:])


def _lost(earlier: str, later: str) -> set[Sentence]:
    sentences = _sentences(later)
    return {
        words
        for words in _sentences(earlier) - sentences
        if not any(_is_respelled(words, other) for other in sentences)
    }


def _meant_by(note: str, sentences: set[Sentence]) -> set[Sentence]:
    """Those that have most in common with the note, if any has anything."""
    noted = set(terms(note))
    shared = {words: len(noted.intersection(terms(" ".join(words)))) for words in sentences}
    most = max(shared.values())
    return {words for words in sentences if 0 < shared[words] == most}


def _hunks(base: list[str], edited: str) -> list[Hunk]:
    tokens = tuple(TOKENS.findall(edited))
    return [
        Hunk(start, stop, tokens[new_start:new_stop])
        for tag, start, stop, new_start, new_stop in SequenceMatcher(None, base, tokens).get_opcodes()
        if tag != "equal"
    ]


def _words(text: str) -> set[str]:
    return set(WORDS.findall(text.casefold()))


def _words_lacking(text: str, other: str) -> set[str]:
    """Those of the text that the other has in no spelling."""
    others = _words(other)
    return {word for word in _words(text) - others if not get_close_matches(word, others, cutoff=RESPELLED)}


def _sentences(text: str) -> set[Sentence]:
    return {words for one in SENTENCE_END.split(text) if (words := tuple(WORDS.findall(one.casefold())))}


def _is_respelled(words: Sequence[str], others: Sequence[str]) -> bool:
    return len(words) == len(others) and all(map(_is_same_word, words, others))


def _is_same_word(one: str, other: str) -> bool:
    """But for one slip of the finger. Short names such as npm and pnpm differ by no more, and numbers too."""
    if one == other:
        return True
    if not (one + other).isalpha():
        return False
    if sorted(one) == sorted(other):
        return len(one) > 2
    longest = max(len(one), len(other))
    shared = sum(block.size for block in SequenceMatcher(None, one, other).get_matching_blocks())
    return longest > 5 and longest - shared == 1
