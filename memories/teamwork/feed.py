"""What happened, newest first. A streak of one person's like acts, such as an import, is one row."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Count, Min, QuerySet

from memories.models import Event

ROWS = 30
# Events are read so many at a time, and so often at most.
BATCH, MOST_BATCHES = 300, 3
# Fewer than this stay rows of their own.
STREAK = 5
PAUSE = timedelta(minutes=2)


@dataclass
class Row:
    # The latest of them.
    event: Event
    since: datetime
    count: int = 1


def latest(events: QuerySet[Event], before: datetime | None) -> tuple[list[Row], datetime | None]:
    """Returns them, and the time before which there are more."""
    rows: list[Row] = []
    for _ in range(MOST_BATCHES):
        batch = list((events.filter(created_at__lt=before) if before else events)[:BATCH])
        rows += _as_rows(batch)
        if len(rows) > ROWS:
            return rows[:ROWS], rows[ROWS - 1].since
        if len(batch) < BATCH:
            return rows, None
        if rows[-1].count > 1:
            _follow_to_its_start(rows[-1], events)
        before = rows[-1].since
    return rows, before


def _as_rows(events: list[Event]) -> list[Row]:
    streaks: list[list[Event]] = []
    for event in events:
        last = streaks[-1][-1] if streaks else None
        if last and _kind(last) == _kind(event) and last.created_at - event.created_at < PAUSE:
            streaks[-1].append(event)
        else:
            streaks.append([event])
    groups = [group for some in streaks for group in ([some] if len(some) >= STREAK else zip(some))]
    return [Row(group[0], group[-1].created_at, len(group)) for group in groups]


def _follow_to_its_start(row: Row, events: QuerySet[Event]) -> None:
    earlier = events.filter(created_at__lt=row.since, created_at__gt=row.since - timedelta(hours=1))
    if other := earlier.exclude(**_kind(row.event)).first():
        earlier = earlier.filter(created_at__gt=other.created_at)
    rest = earlier.aggregate(count=Count("pk"), since=Min("created_at"))
    row.count, row.since = row.count + rest["count"], rest["since"] or row.since


def _kind(event: Event) -> dict[str, Any]:
    doing = {} if event.is_import else {"action": event.action}
    return {"author_id": event.author_id, "is_import": event.is_import, **doing}
