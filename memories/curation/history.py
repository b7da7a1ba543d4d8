"""What a person has lately done to memories, one at a time or in bulk, and can take back."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from memories.actions import undo
from memories.curation import bulk
from memories.curation.models import BulkChange
from memories.review.models import Decision
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

SHOWN = 50
# For so long a key takes the last step back. After that it takes a click on the page of recent changes.
AT_HAND = timedelta(minutes=30)
# Those of a bulk change are undone with it, and a withdrawal has a page of its own.
NOT_LISTED = (undo.BULK, undo.MOVE, undo.WITHDRAWAL, undo.REDACTION)


@dataclass(frozen=True)
class Step:
    description: str
    at: datetime
    # Empty if it cannot be undone.
    undo_url: str
    is_undone: bool
    change: BulkChange | None = None


def step_of(done: BulkChange | Decision) -> Step:
    slug = scope.current().workspace.slug
    if isinstance(done, Decision):
        url = "" if done.undone_at else reverse("undo", args=[slug, done.pk])
        return Step(done.description, done.created_at, url, bool(done.undone_at))
    url = reverse("undo_many", args=[slug, done.pk]) if done.can_be_undone else ""
    return Step(f"{bulk.summary(done)}.", done.created_at, url, done.state == done.State.UNDONE, done)


def recent(actor: Actor) -> list[Step]:
    done: list[BulkChange | Decision] = [*_decisions(actor)[:SHOWN], *bulk.own(actor)[:SHOWN]]
    return sorted(map(step_of, done), key=lambda step: step.at, reverse=True)[:SHOWN]


def last(actor: Actor) -> Step | None:
    """One that is under way, or else the latest that has not been undone."""
    since = timezone.now() - AT_HAND
    changes = bulk.own(actor).filter(key_id=None).exclude(state=BulkChange.State.UNDONE)
    changes = changes.exclude(state=BulkChange.State.DONE, created_at__lt=since)
    decisions = _decisions(actor).filter(created_at__gte=since, undone_at=None)
    steps = [*map(step_of, changes[:SHOWN]), *map(step_of, decisions[:1])]
    busy = [step for step in steps if step.change and step.change.is_busy]
    effective = [step for step in steps if not step.change or step.change.changed]
    return max(busy or effective, key=lambda step: step.at, default=None)


def _decisions(actor: Actor) -> QuerySet[Decision]:
    own = Decision.objects.filter(author_id=actor.id, key_id=None).exclude(kind__in=NOT_LISTED)
    return own.exclude(after={}).defer("before", "after").order_by("-created_at")
