"""Counts as columns of integers.

Days must be right in any zone and under any filter, so counts are kept by the quarter of an hour and by
source. That leaves too many for a row each: packed, a year of them is read and added up in a moment.
"""

import zlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from memories.insights.periods import Span, quarter_of

# Four rows of equal length, in the order of time: how many (AMOUNT) had this VALUE, from SOURCE, in QUARTER.
Cells = NDArray[np.uint32]
QUARTER, SOURCE, VALUE, AMOUNT = range(4)
STORED_AS = "<u4"


def make(cells: Iterable[tuple[int, int, int, int]]) -> Cells:
    return np.array(sorted(cells), dtype=STORED_AS).reshape(-1, 4).T


def join(parts: Iterable[Cells]) -> Cells:
    return np.concatenate([make([]), *parts], axis=1)


def pack(cells: Cells) -> bytes:
    return zlib.compress(cells.tobytes())


def unpack(packed: bytes | memoryview) -> Cells:
    return np.frombuffer(zlib.decompress(packed), dtype=STORED_AS).reshape(4, -1)


def within(cells: Cells, span: Span) -> Cells:
    edges = np.array([quarter_of(span.start), quarter_of(span.end)], dtype=STORED_AS)
    first, last = np.searchsorted(cells[QUARTER], edges)
    return cells[:, first:last]


def amounts(cells: Cells, flag: int = 0) -> NDArray[np.uint32]:
    """With a flag, only of the cells whose value has it."""
    return cells[AMOUNT] * (cells[VALUE] & flag != 0) if flag else cells[AMOUNT]


def percentile(cells: Cells, percent: int) -> int | None:
    """The least value that this share of the events did not exceed."""
    values = np.repeat(cells[VALUE], cells[AMOUNT])
    if not len(values):
        return None
    place = (len(values) * percent - 1) // 100
    values.partition(place)
    return int(values[place])
