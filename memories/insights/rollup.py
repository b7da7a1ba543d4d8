"""Turns raw events into tallies, a whole quarter of an hour at a time and each exactly once."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

import numpy as np
from django.utils import timezone

from memories.insights import counts, tallies
from memories.insights.models import Measure, Progress, Source, Tally
from memories.insights.selection import DAY, EPOCH, QUARTER, Span, quarter_of, start_of
from memories.models import Event, Search
from workspaces.tenancy import scope

# A row is stamped a little before its transaction writes, and by the clock of another machine.
MARGIN = timedelta(minutes=5)
ROWS_A_STEP = 5_000
OLDEST_WRITER = """
    SELECT clock_timestamp() - min(xact_start) FROM pg_stat_activity
    WHERE datname = current_database() AND backend_xid IS NOT NULL AND pid <> pg_backend_pid()
"""


def settled() -> datetime:
    """No row with an earlier time is still to be committed."""
    with scope.database().cursor() as cursor:
        cursor.execute("SELECT pg_stat_clear_snapshot()")
        cursor.execute(OLDEST_WRITER)
        (under_way,) = cursor.fetchone()
    return timezone.now() - (under_way or timedelta()) - MARGIN


@contextmanager
def advancing() -> Iterator[Progress]:
    """One worker at a time. What it did and how far it came are committed together."""
    with scope.writing():
        progress, _ = Progress.objects.select_for_update().get_or_create()
        yield progress
        progress.save()


def roll_some() -> bool:
    """Returns whether there is more."""
    horizon = start_of(quarter_of(settled()))
    if Progress.objects.filter(rolled_until__gte=horizon).exists():
        return False
    with advancing() as progress:
        start = progress.rolled_until or EPOCH
        progress.rolled_until = max(start, _end_of_step(start, horizon))
        _store(counts.count(Span(start, progress.rolled_until)))
        return progress.rolled_until < horizon


def start_over() -> None:
    """For a sample, whose rows are backdated. It would lose whatever is past its retention."""
    with advancing() as progress:
        Tally.objects.all().delete()
        Source.objects.all().delete()
        progress.rolled_until = progress.stripped_until = progress.grouped_until = None


def _end_of_step(start: datetime, horizon: datetime) -> datetime:
    end = horizon
    for rows in (Search.objects.all(), Event.objects.all()):
        times = rows.filter(created_at__gte=start).order_by("created_at").values_list("created_at", flat=True)
        for moment in times[ROWS_A_STEP : ROWS_A_STEP + 1]:
            end = min(end, start_of(quarter_of(moment) + 1))
    return end


def _store(by_measure: counts.Counts) -> None:
    if not by_measure:
        return
    sources = tallies.Sources()
    sources.reuse_numbers()
    for measure, counted in by_measure.items():
        _append(measure, sources.as_cells(counted))
    sources.store_new()


def _append(measure: Measure, new: tallies.Cells) -> None:
    midnights = [EPOCH + int(day) * DAY for day in np.unique(new[tallies.QUARTER] // (DAY // QUARTER))]
    begun = Tally.objects.filter(measure=measure, day__gte=midnights[0].date())
    earlier = {tally.day: [tallies.unpack(tally.cells)] for tally in begun}
    rows = []
    for midnight in midnights:
        parts = [*earlier.get(midnight.date(), []), tallies.within(new, Span(midnight, midnight + DAY))]
        rows.append(Tally(measure=measure, day=midnight.date(), cells=tallies.pack(tallies.join(parts))))
    Tally.objects.bulk_create(
        rows, update_conflicts=True, unique_fields=["workspace_id", "measure", "day"], update_fields=["cells"]
    )
