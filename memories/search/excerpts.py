"""The part of a long text that a query is about."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

from memories.search.terms import terms

SENTENCE = re.compile(r".+?(?:[.!?] +|[。！？]|\n+|$)", re.DOTALL)
ELLIPSIS = "…"
# Cutting off less than this share would save less than it takes to say so.
GRACE = 0.15


def excerpt(text: str, wanted: set[str], size: int) -> str:
    """About `size` characters, in whole sentences or lines where they are short enough."""
    if len(text) <= size * (1 + GRACE):
        return text
    pieces = list(_pieces(text, size // 3))
    edges = [0, *accumulate(map(len, pieces))]
    matched = [wanted.intersection(terms(piece)) if wanted else set() for piece in pieces]
    spread = Counter(term for found in matched for term in found)

    def worth(span: range) -> tuple[float, bool]:
        # A term that is all over the text says little about where to look.
        covered = set().union(*matched[span.start : span.stop])
        opens_well = not span.start or bool(matched[span.start])
        return round(sum(1 / spread[term] for term in covered), 6), opens_well

    starts = [0, *(place for place, found in enumerate(matched) if found)]
    best = max((_span(edges, start, size) for start in starts), key=worth)
    opening = f"{ELLIPSIS} " if best.start else ""
    closing = f" {ELLIPSIS}" if best.stop < len(pieces) else ""
    return opening + text[edges[best.start] : edges[best.stop]].strip() + closing


def _pieces(text: str, longest: int) -> Iterator[str]:
    for sentence in SENTENCE.findall(text):
        while len(sentence) > longest:
            cut = sentence.rfind(" ", 0, longest) + 1 or longest
            yield sentence[:cut]
            sentence = sentence[cut:]
        yield sentence


def _span(edges: list[int], start: int, size: int) -> range:
    stop = bisect_right(edges, edges[start] + size) - 1
    # At the end of the text, room that is left goes to what leads up to the match.
    return range(bisect_left(edges, edges[-1] - size) if stop == len(edges) - 1 else start, stop)
