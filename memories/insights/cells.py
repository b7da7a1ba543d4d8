"""Counts as columns of integers.

Days must be right in any zone and under any filter, so counts are kept by the quarter of an hour and by
source. That leaves too many for a row each: packed, a year of them is read and added up in a moment.
"""

import struct
import zlib
from collections.abc import Iterable, Sequence
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from memories.insights.periods import Span, quarter_of

# Four rows of equal length, in the order of time: how many (AMOUNT) had this VALUE, from SOURCE, in QUARTER.
Cells = NDArray[np.uint32]
QUARTER, SOURCE, VALUE, AMOUNT = range(4)
# How many cells there are, each row's least value, and each row's bytes to a cell.
HEADER = struct.Struct("<I4I4B")


def make(cells: Iterable[tuple[int, int, int, int]]) -> Cells:
    return np.array(sorted(cells), dtype=np.uint32).reshape(-1, 4).T


def join(parts: Iterable[Cells]) -> Cells:
    return np.concatenate([make([]), *parts], axis=1)


def pack(cells: Cells) -> bytes:
    """Each row as its excess over its least value, in as few bytes as that takes."""
    least = cells.min(axis=1)
    rows = [row - base for row, base in zip(cells, least, strict=True)]
    sizes = [np.min_scalar_type(row.max()).itemsize for row in rows]
    narrowed = b"".join(row.astype(f"<u{size}").tobytes() for row, size in zip(rows, sizes, strict=True))
    return HEADER.pack(cells.shape[1], *least, *sizes) + zlib.compress(narrowed)


def unpack(*days: bytes | memoryview, spare: int = 0) -> Cells:
    """Straight into one array, since fresh memory costs more than the arithmetic. `spare` leaves room."""
    headers = [HEADER.unpack_from(packed) for packed in days]
    cells, start = np.empty((4, sum(length for length, *_ in headers) + spare), dtype=np.uint32), 0
    for packed, (length, *layout) in zip(days, headers, strict=True):
        narrowed, offset = zlib.decompress(packed[HEADER.size :], bufsize=length * sum(layout[4:])), 0
        for row, base, size in zip(cells[:, start : start + length], layout[:4], layout[4:], strict=True):
            np.add(np.frombuffer(narrowed, f"<u{size}", length, offset), np.uint32(base), out=row)
            offset += length * size
        start += length
    return cells


def splice(days: Sequence[bytes | memoryview], seam: datetime, latest: Cells) -> Cells:
    """The packed cells from before the seam, and then the latest."""
    spare = latest.shape[1]
    cells = unpack(*days, spare=spare)
    end = np.searchsorted(cells[QUARTER, : cells.shape[1] - spare], np.uint32(quarter_of(seam)))
    cells[:, end : end + spare] = latest
    return cells[:, : end + spare]


def within(cells: Cells, span: Span) -> Cells:
    edges = np.array([quarter_of(span.start), quarter_of(span.end)], dtype=np.uint32)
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
