"""The review queue at any moment, from when its concerns were raised and closed."""

from datetime import datetime

import numpy as np
from django.db.models import FloatField, Func, Q, QuerySet, Window
from django.db.models.functions import Coalesce, DenseRank
from django.utils import timezone

from memories.insights.periods import Span
from memories.insights.selection import Selection
from memories.models import Concern


class Seconds(Func):
    template = "date_part('epoch', %(expressions)s)"
    output_field = FloatField()


def queued(selection: Selection, since: datetime) -> QuerySet[Concern]:
    """The concerns that were open at any time since then."""
    was_open = Q(closed_at=None) | Q(closed_at__gte=since)
    return Concern.objects.filter(was_open, selection.narrowing(via="memory__"), is_mirror=False)


class Backlog:
    def __init__(self, selection: Selection) -> None:
        concerns = queued(selection, selection.period.before.start)
        rows = concerns.order_by().values_list(
            Window(DenseRank(), order_by="memory_id"),
            Seconds("raised_at"),
            Coalesce(Seconds("closed_at"), np.inf),
        )
        self._memories, self._raised, self._closed = np.array(list(rows), dtype=float).reshape(-1, 3).T

    def size(self, span: Span) -> int:
        return len(np.unique(self._memories[self._open_at(_end(span))]))

    def age(self, span: Span) -> int | None:
        """How many seconds the oldest item had waited."""
        moment = _end(span)
        raised = self._raised[self._open_at(moment)]
        return int(moment - raised.min()) if len(raised) else None

    def _open_at(self, moment: float) -> np.ndarray:
        return (self._raised <= moment) & (moment < self._closed)


def _end(span: Span) -> float:
    return min(span.end, timezone.now()).timestamp()
