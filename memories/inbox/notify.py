"""Putting things into people's inboxes, and reading one's own."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from memories.inbox.models import Notification
from memories.models import Memory, signature
from workspaces.tenancy import gate, scope
from workspaces.tenancy.actors import Actor

Kind = Notification.Kind

# These tell of a decision, and go if it is undone.
DECIDED = (Kind.ASSIGNMENT, Kind.APPROVED, Kind.DECLINED, Kind.LAPSED)


def notify(kind: Kind, people: Iterable[UUID | None], memory: Memory, *, actor: Actor, **about: Any) -> None:
    """Nobody hears of their own doing, but for a flag that their agent raised.

    Whether they may read the memory is settled each time that the inbox is read.
    """
    own = set() if kind == Kind.FLAG and actor.key else {actor.id}
    Notification.objects.bulk_create(
        Notification(
            kind=kind,
            recipient_id=person,
            memory=memory,
            domain_id=memory.domain_id,
            **about,
            **signature(actor),
        )
        for person in set(people) - own
        if person
    )


def take_back(memories: Iterable[Any], since: datetime, author_id: UUID | None) -> None:
    made = Notification.objects.filter(memory__in=memories, created_at__gte=since, author_id=author_id)
    made.filter(kind__in=DECIDED).delete()


def inbox(actor: Actor) -> QuerySet[Notification]:
    assert actor.id
    return Notification.objects.filter(recipient_id=actor.id).exclude(reaction__is_withdrawn=True)


def unread(actor: Actor) -> QuerySet[Notification]:
    return inbox(actor).filter(read_at=None)


@scope.writing()
def mark(notifications: QuerySet[Notification], *, is_read: bool = True) -> None:
    notifications.update(read_at=timezone.now() if is_read else None, is_handled=True)


def note_visit(memory: Memory, actor: Actor) -> None:
    """Its page shows all that the inbox had to say of it."""
    if (about_it := unread(actor).filter(memory=memory)).exists():
        with suppress(gate.Closed):
            mark(about_it)
