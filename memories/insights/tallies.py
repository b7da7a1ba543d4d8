"""The tallies that a reader may see and has asked for, with the minutes that are not rolled up yet."""

from collections import Counter
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from memories.insights import cells, counting
from memories.insights.counting import Origin
from memories.insights.models import Measure, Progress, Tally
from memories.insights.periods import EPOCH, Span
from memories.insights.selection import Selection
from memories.insights.sources import Column, Sources

ACTS = (Measure.SEARCHES, Measure.UNASKED, Measure.LEARNED, Measure.REACTIONS)


class Tallies:
    def __init__(self, selection: Selection) -> None:
        start, end = selection.period.before.start, selection.period.span.end
        # Read first, and once. Whatever the worker tallies meanwhile is left to the raw rows.
        rolled_until = Progress.objects.values_list("rolled_until", flat=True).first() or EPOCH
        seam = min(max(start, rolled_until), end)
        self._rolled = Span(start, seam)
        self._sources = sources = Sources()
        latest = counting.count(Span(seam, end)) if seam < end else {}
        self._latest = {measure: sources.as_cells(counted) for measure, counted in latest.items()}
        self.columns = {field: Column(values) for field, values in sources.fields.items()}
        hidden = set(map(str, selection.hidden))
        self.is_visible = self.columns["domains"].where(lambda domains: hidden.isdisjoint(domains.split()))
        self._is_wanted = self._narrowed(selection)
        self._read: dict[Measure, cells.Cells] = {}
        self._acted: dict[Span, NDArray[np.bool_]] = {}

    def total(self, measure: Measure, span: Span, flag: int = 0) -> int:
        return int(cells.amounts(self._cells(measure, span), flag).sum())

    def percentile(self, measure: Measure, span: Span, percent: int) -> int | None:
        return cells.percentile(self._cells(measure, span), percent)

    def by(self, field: str, measure: Measure, span: Span, flag: int = 0) -> Counter[str]:
        """Totals for each repository or client."""
        found = self._cells(measure, span)
        sums = np.bincount(found[cells.SOURCE], cells.amounts(found, flag), len(self._sources))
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
                self._acted[span][self._cells(measure, span)[cells.SOURCE]] = True
        return self._acted[span] & self._is_wanted

    @cached_property
    def _people(self) -> Column:
        return Column(list(map(person_of, self._sources.fields["author"], self._sources.fields["key"])))

    @cached_property
    def _agents(self) -> Column:
        return Column(list(map(agent_of, self._sources.fields["client"], self._sources.fields["key"])))

    def _cells(self, measure: Measure, span: Span) -> cells.Cells:
        if measure not in self._read:
            self._read[measure] = self._fetch(measure)
        return cells.within(self._read[measure], span)

    def _fetch(self, measure: Measure) -> cells.Cells:
        days = Tally.objects.filter(measure=measure, day__range=[edge.date() for edge in self._rolled])
        packed = days.order_by("day").values_list("cells", flat=True)
        found = cells.splice(list(packed), self._rolled.end, self._latest.get(measure, cells.make([])))
        # Quicker than taking the others out.
        found[cells.AMOUNT] *= self._is_wanted[found[cells.SOURCE]]
        return found


def person_of(author: str, key: str) -> str:
    """A service key signs with its own id, and is no person."""
    return author if author != key else ""


def agent_of(client: str, key: str) -> str:
    return key and key + client
