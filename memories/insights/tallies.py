"""The tallies that a reader may see and has asked for, with the minutes that are not rolled up yet."""

from collections import Counter
from collections.abc import Callable, Hashable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from memories.insights import cells, counting
from memories.insights.counting import Origin
from memories.insights.models import Measure, Progress, Tally
from memories.insights.periods import EPOCH, Span
from memories.insights.selection import Selection
from memories.insights.sources import Sources

ACTS = (Measure.SEARCHES, Measure.UNASKED, Measure.LEARNED, Measure.REACTIONS)


class Tallies:
    def __init__(self, selection: Selection) -> None:
        start, end = selection.period.before.start, selection.period.span.end
        # Read first, and once. Whatever the worker tallies meanwhile is left to the raw rows.
        rolled_until = Progress.objects.values_list("rolled_until", flat=True).first() or EPOCH
        seam = min(max(start, rolled_until), end)
        self._rolled = Span(start, seam)
        sources = Sources()
        latest = counting.count(Span(seam, end)) if seam < end else {}
        self._latest = {measure: sources.as_cells(counted) for measure, counted in latest.items()}
        self.origins = list(sources.numbers)
        self.visible = [origin for origin in self.origins if selection.may_see(origin)]
        wanted = [selection.may_see(origin) and selection.wants(origin) for origin in self.origins]
        self._is_wanted = np.array(wanted, dtype=bool)
        self._read: dict[Measure, cells.Cells] = {}

    def total(self, measure: Measure, span: Span, flag: int = 0) -> int:
        return int(cells.amounts(self._cells(measure, span), flag).sum())

    def percentile(self, measure: Measure, span: Span, percent: int) -> int | None:
        return cells.percentile(self._cells(measure, span), percent)

    def by(self, field: str, measure: Measure, span: Span, flag: int = 0) -> Counter[str]:
        """Totals for each repository or client."""
        found = self._cells(measure, span)
        totals: Counter[str] = Counter()
        sums = np.bincount(found[cells.SOURCE], cells.amounts(found, flag))
        for origin, amount in zip(self.origins, sums.tolist(), strict=False):
            totals[getattr(origin, field)] += int(amount)
        return +totals

    def people(self, span: Span) -> int:
        return int(np.count_nonzero(np.unique(self._people[self._active(span)])))

    def agents(self, span: Span) -> int:
        return int(np.count_nonzero(np.unique(self._agents[self._active(span)])))

    def active(self, span: Span) -> list[Origin]:
        return [self.origins[number] for number in np.flatnonzero(self._active(span))]

    def _active(self, span: Span) -> NDArray[np.bool_]:
        has_acted = np.zeros(len(self.origins), dtype=bool)
        for measure in ACTS:
            has_acted[self._cells(measure, span)[cells.SOURCE]] = True
        return has_acted

    @cached_property
    def _people(self) -> NDArray[np.int64]:
        return self._numbered(person_of)

    @cached_property
    def _agents(self) -> NDArray[np.int64]:
        return self._numbered(agent_of)

    def _numbered(self, identify: Callable[[Origin], Hashable]) -> NDArray[np.int64]:
        """The same number for the sources of the same someone, and 0 for those of nobody."""
        numbers: dict[Hashable, int] = {None: 0}
        return np.array([numbers.setdefault(identify(one), len(numbers)) for one in self.origins], dtype=int)

    def _cells(self, measure: Measure, span: Span) -> cells.Cells:
        if measure not in self._read:
            self._read[measure] = self._fetch(measure)
        return cells.within(self._read[measure], span)

    def _fetch(self, measure: Measure) -> cells.Cells:
        days = Tally.objects.filter(measure=measure, day__range=[edge.date() for edge in self._rolled])
        packed = days.order_by("day").values_list("cells", flat=True)
        parts = [cells.within(cells.unpack(one), self._rolled) for one in packed]
        parts.append(self._latest.get(measure, cells.make([])))
        return cells.join(part.compress(self._is_wanted[part[cells.SOURCE]], axis=1) for part in parts)


def person_of(origin: Origin) -> Hashable:
    """A service key signs with its own id, and is no person."""
    return origin.author_id if origin.author_id != origin.key_id else None


def agent_of(origin: Origin) -> Hashable:
    return (origin.key_id, origin.client) if origin.key_id else None
