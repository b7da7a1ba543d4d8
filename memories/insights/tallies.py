"""Counts as they are stored, and those that a reader may see.

Days must be right in any zone and under any filter, so counts are kept by the quarter of an hour and by
source. That leaves too many for a row each: packed as columns of integers, a year of them is read and added
up in a moment.
"""

import struct
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from functools import cached_property

import numpy as np
from django.contrib.postgres.aggregates import ArrayAgg
from django.db.models import F, Func, TextField, Value
from numpy.typing import ArrayLike, NDArray

from memories.insights import counts
from memories.insights.counts import Origin, as_text
from memories.insights.models import Measure, Progress, Source, Tally
from memories.insights.selection import EPOCH, Selection, Span, quarter_of
from workspaces.auth.clients import usual_name

# Four rows of equal length, in the order of time: how many (AMOUNT) had this VALUE, from SOURCE, in QUARTER.
Cells = NDArray[np.uint32]
QUARTER, SOURCE, VALUE, AMOUNT = range(4)
# How many cells there are, each row's least value, and each row's bytes to a cell.
HEADER = struct.Struct("<I4I4B")

ACTS = (Measure.SEARCHES, Measure.UNASKED, Measure.LEARNED, Measure.REACTIONS)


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


class Sources:
    def __init__(self) -> None:
        domains = Func(F("domains"), Value(" "), function="array_to_string", output_field=TextField())
        stored = (domains, "repo", "client", as_text("author_id"), as_text("key_id"))
        # By the field, since thousands of rows take several times as long to read.
        arrays = [ArrayAgg(field, order_by="number", default=[]) for field in stored]
        found = Source.objects.aggregate(**{f"all_{n}": array for n, array in enumerate(arrays)})
        self.fields: dict[str, list[str]] = dict(zip(Origin._fields, found.values(), strict=True))
        self._numbers: dict[tuple[str, ...], int] = {}
        self._stored = len(self)

    def __len__(self) -> int:
        return len(self.fields["repo"])

    def __getitem__(self, number: int) -> Origin:
        return Origin(*(values[number] for values in self.fields.values()))

    def reuse_numbers(self) -> None:
        """For the worker. To a reader it is all the same if an origin has two."""
        self._numbers = {row: number for number, row in enumerate(zip(*self.fields.values(), strict=True))}

    def as_cells(self, counted: Counter[tuple[int, Origin, int]]) -> Cells:
        return make(
            (quarter, self._number(origin), value, amount)
            for (quarter, origin, value), amount in counted.items()
        )

    def store_new(self) -> None:
        Source.objects.bulk_create(_as_row(number, self[number]) for number in range(self._stored, len(self)))

    def _number(self, origin: Origin) -> int:
        if origin not in self._numbers:
            self._numbers[origin] = len(self)
            for values, value in zip(self.fields.values(), origin, strict=True):
                values.append(value)
        return self._numbers[origin]


def _as_row(number: int, origin: Origin) -> Source:
    ids = {"author_id": origin.author or None, "key_id": origin.key or None}
    return Source(
        number=number, domains=origin.domains.split(), repo=origin.repo, client=origin.client, **ids
    )


class Column:
    """One field of all sources. There are thousands of those, with only a few different values."""

    def __init__(self, values: list[str]) -> None:
        self.values = list(dict.fromkeys(["", *values]))
        codes = {value: code for code, value in enumerate(self.values)}
        self.codes = np.fromiter(map(codes.__getitem__, values), dtype=int, count=len(values))

    def where(self, holds: Callable[[str], bool]) -> NDArray[np.bool_]:
        return np.array([holds(value) for value in self.values])[self.codes]

    def among(self, sources: NDArray[np.bool_]) -> list[str]:
        """The different values of those sources, without the empty one."""
        return [self.values[code] for code in np.flatnonzero(np.bincount(self.codes[sources])) if code]

    def add_up(self, amounts: ArrayLike) -> Counter[str]:
        totals = np.bincount(self.codes, amounts).astype(int).tolist()
        return +Counter(dict(zip(self.values, totals, strict=False)))


class Tallies:
    def __init__(self, selection: Selection) -> None:
        start, end = selection.period.before.start, selection.period.span.end
        # Read first, and once. Whatever the worker tallies meanwhile is left to the raw rows.
        rolled_until = Progress.objects.values_list("rolled_until", flat=True).first() or EPOCH
        seam = min(max(start, rolled_until), end)
        self._rolled = Span(start, seam)
        self._sources = sources = Sources()
        latest = counts.count(Span(seam, end)) if seam < end else {}
        self._latest = {measure: sources.as_cells(counted) for measure, counted in latest.items()}
        self.columns = {field: Column(values) for field, values in sources.fields.items()}
        self.columns["client"] = Column(list(map(usual_name, sources.fields["client"])))
        hidden = set(map(str, selection.hidden))
        self.is_visible = self.columns["domains"].where(lambda domains: hidden.isdisjoint(domains.split()))
        self._is_wanted = self._narrowed(selection)
        self._read: dict[Measure, Cells] = {}
        self._acted: dict[Span, NDArray[np.bool_]] = {}

    def total(self, measure: Measure, span: Span, flag: int = 0) -> int:
        return int(amounts(self._cells(measure, span), flag).sum())

    def percentile(self, measure: Measure, span: Span, percent: int) -> int | None:
        return percentile(self._cells(measure, span), percent)

    def by(self, field: str, measure: Measure, span: Span, flag: int = 0) -> Counter[str]:
        """Totals for each repository or client."""
        found = self._cells(measure, span)
        sums = np.bincount(found[SOURCE], amounts(found, flag), len(self._sources))
        return self.columns[field].add_up(sums)

    def seen(self, field: str) -> list[str]:
        """The repositories or clients that the reader can filter by."""
        return sorted(self.columns[field].among(self.is_visible))

    def people(self, span: Span) -> int:
        return len(self._people.among(self._active(span)))

    def agents(self, span: Span) -> int:
        return len(self._agents.among(self._active(span)))

    def active(self, span: Span) -> list[Origin]:
        return [self._sources[int(number)] for number in np.flatnonzero(self._active(span))]

    def _narrowed(self, selection: Selection) -> NDArray[np.bool_]:
        is_wanted = self.is_visible.copy()
        if domain := selection.domain:
            is_wanted &= self.columns["domains"].where(lambda domains: str(domain.pk) in domains)
        member = str(selection.member.pk) if selection.member else ""
        for field, chosen in {"repo": selection.repo, "client": selection.client, "author": member}.items():
            if chosen:
                is_wanted &= self.columns[field].where(chosen.__eq__)
        return is_wanted

    def _active(self, span: Span) -> NDArray[np.bool_]:
        if span not in self._acted:
            self._acted[span] = np.zeros(len(self._sources), dtype=bool)
            for measure in ACTS:
                self._acted[span][self._cells(measure, span)[SOURCE]] = True
        return self._acted[span] & self._is_wanted

    @cached_property
    def _people(self) -> Column:
        return Column(list(map(person_of, self._sources.fields["author"], self._sources.fields["key"])))

    @cached_property
    def _agents(self) -> Column:
        return Column(list(map(agent_of, self._sources.fields["client"], self._sources.fields["key"])))

    def _cells(self, measure: Measure, span: Span) -> Cells:
        if measure not in self._read:
            self._read[measure] = self._fetch(measure)
        return within(self._read[measure], span)

    def _fetch(self, measure: Measure) -> Cells:
        days = Tally.objects.filter(measure=measure, day__range=[edge.date() for edge in self._rolled])
        packed = days.order_by("day").values_list("cells", flat=True)
        found = splice(list(packed), self._rolled.end, self._latest.get(measure, make([])))
        # Quicker than taking the others out.
        found[AMOUNT] *= self._is_wanted[found[SOURCE]]
        return found


def person_of(author: str, key: str) -> str:
    """A service key signs with its own id, and is no person."""
    return author if author != key else ""


def agent_of(client: str, key: str) -> str:
    return key and key + usual_name(client)
