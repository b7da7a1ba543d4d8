"""Which memories are past their re-check, and which of those are worth a person's time."""

from datetime import UTC, timedelta

from django.db.models import DurationField, Exists, ExpressionWrapper, F, OuterRef, Q, QuerySet, Value
from django.utils import timezone

from memories.models import Concern, Hit, Memory, Reason, Status
from memories.review import concerns
from workspaces import scope

STILL_SERVED = timedelta(days=30)
UNUSED = timedelta(days=90)


def is_overdue() -> Q:
    """`Memory.overdue`, for the database."""
    now = timezone.now()
    overdue = Q(expires_on__lt=now.astimezone(UTC).date())
    for domain in scope.current().domains.values():
        interval = ExpressionWrapper(
            F("recheck_share") * timedelta(days=domain.recheck_days), DurationField()
        )
        overdue |= Q(domain_id=domain.pk, confirmed_at__lt=Value(now) - interval)
    return Q(status=Status.ACTIVE) & overdue


def is_wanted_within(period: timedelta) -> Q:
    """For hits. A weak match says nothing about whether a memory is wanted."""
    return Q(was_weak=False, created_at__gte=timezone.now() - period)


def served_within(period: timedelta) -> QuerySet[Hit]:
    """For a subquery."""
    return Hit.objects.filter(is_wanted_within(period), memory=OuterRef("pk"))


def unused() -> QuerySet[Memory]:
    """Overdue, and wanted by nobody for a long time: these are offered for retiring in bulk."""
    is_old = Q(created_at__lt=timezone.now() - UNUSED)
    return Memory.objects.filter(is_overdue(), is_old, ~Exists(served_within(UNUSED)), pinned=False)


def queue_overdue(among: QuerySet[Memory]) -> None:
    is_queued = Concern.objects.filter(memory=OuterRef("pk"), reason=Reason.OVERDUE, closed_at=None)
    due = _wanted_and_overdue(among).filter(~Exists(is_queued))
    if due.exists():
        with scope.changing():
            for memory in due:
                concerns.raise_concern(memory, Reason.OVERDUE, [memory.confirmed_at, memory.expires_on])


def sweep() -> None:
    queue_overdue(Memory.objects.all())
    with scope.changing():
        queued = Concern.objects.filter(reason=Reason.OVERDUE, closed_at=None)
        concerns.close(queued.exclude(memory__in=_wanted_and_overdue(Memory.objects.all())))


def _wanted_and_overdue(among: QuerySet[Memory]) -> QuerySet[Memory]:
    return among.filter(is_overdue(), Exists(served_within(STILL_SERVED)))
