"""The part of a long text that a query is about."""

import re
from collections import Counter
from collections.abc import Iterator

from memories.search.terms import terms

SENTENCE = re.compile(r".+?(?:[.!?] +|[。！？]|\n+|$)", re.DOTALL)
ELLIPSIS = "…"


def excerpt(text: str, wanted: set[str], size: int) -> str:
    """About `size` characters, in whole sentences or lines where they are short enough."""
    if len(text) <= size:
        return text
    pieces = list(_pieces(text, size // 3))
    matched = [wanted.intersection(terms(piece)) for piece in pieces]
    spread = Counter(term for found in matched for term in found)

    def worth(span: range) -> tuple[float, bool]:
        # A term that is all over the text says little about where to look.
        covered = set().union(*(matched[index] for index in span))
        return round(sum(1 / spread[term] for term in covered), 6), not span.start or bool(
            matched[span.start]
        )

    best = max((_span(pieces, start, size) for start in range(len(pieces))), key=worth)
    opening = f"{ELLIPSIS} " if best.start else ""
    closing = f" {ELLIPSIS}" if best.stop < len(pieces) else ""
    return opening + "".join(pieces[best.start : best.stop]).strip() + closing


def _pieces(text: str, longest: int) -> Iterator[str]:
    for sentence in SENTENCE.findall(text):
        while len(sentence) > longest:
            cut = sentence.rfind(" ", 0, longest) + 1 or longest
            yield sentence[:cut]
            sentence = sentence[cut:]
        yield sentence


def _span(pieces: list[str], start: int, size: int) -> range:
    stop, length = start, 0
    while stop < len(pieces) and length + len(pieces[stop]) <= size:
        length += len(pieces[stop])
        stop += 1
    # At the end of the text, room that is left goes to what leads up to the match.
    while start and stop == len(pieces) and length + len(pieces[start - 1]) <= size:
        start -= 1
        length += len(pieces[start])
    return range(start, stop)
