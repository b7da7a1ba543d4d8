"""A seat is one person in a workspace. An open invitation keeps one for its address."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.urls import reverse
from django.utils import timezone

from workspaces import mail
from workspaces.actions.audit import record
from workspaces.adapter import get_adapter
from workspaces.deliveries import sending
from workspaces.deliveries.models import Event
from workspaces.errors import Conflict
from workspaces.models import AuditEntry, Invitation, Key, Membership, Role, Workspace
from workspaces.tenancy.actors import Actor

IDLE_AFTER = timedelta(days=30)
TURNED_AWAY = "seat.refused"
# Someone who keeps trying is news once in this long.
TOLD_AGAIN_AFTER = timedelta(days=1)

_is_telling = ContextVar("telling admins", default=False)


class NoSeat(Conflict):
    def __init__(self, workspace: Workspace, email: str) -> None:
        super().__init__(f"{workspace} has no free seat. Its admins have been told.")
        self.workspace, self.email = workspace, email


@dataclass(frozen=True)
class Seats:
    limit: int | None
    used: int
    invited: int
    idle: int

    @property
    def free(self) -> int | None:
        return None if self.limit is None else max(self.limit - self.used - self.invited, 0)


def count_seats(workspace: Workspace) -> Seats:
    used, invited = workspace.memberships.count(), open_invitations(workspace).count()
    return Seats(workspace.seat_limit, used, invited, idle_members(workspace).count())


def open_invitations(workspace: Workspace) -> QuerySet[Invitation]:
    return unanswered_invitations(workspace).filter(expires_at__gt=timezone.now())


def unanswered_invitations(workspace: Workspace) -> QuerySet[Invitation]:
    """Someone whom a provider has let in keeps their link, but is no longer waited for."""
    return workspace.invitations.exclude(email__in=workspace.memberships.values("user__email"))


def idle_members(workspace: Workspace) -> QuerySet[Membership]:
    """Neither they nor any agent of theirs has been here lately."""
    since = timezone.now() - IDLE_AFTER
    busy_keys = Key.objects.filter(workspace=workspace, user=OuterRef("user"), last_used_at__gte=since)
    return workspace.memberships.filter(~Exists(busy_keys), created_at__lt=since).exclude(
        last_visit_at__gte=since
    )


def lock(workspace: Workspace) -> Workspace:
    """Makes changes to who is in the workspace wait their turn, and returns its row as it now is."""
    return Workspace.objects.select_for_update(no_key=True).get(pk=workspace.pk)


def require_seat(workspace: Workspace, email: str) -> None:
    limit = lock(workspace).seat_limit
    if limit is None:
        return
    invitations = open_invitations(workspace)
    kept_for_others = 0 if invitations.filter(email=email).exists() else invitations.count()
    if workspace.memberships.count() + kept_for_others >= limit:
        raise NoSeat(workspace, email)


def require_seats_for_inviting(workspace: Workspace, emails: Collection[str]) -> None:
    free = count_seats(lock(workspace)).free
    needed = len(emails) - open_invitations(workspace).filter(email__in=emails).count()
    if free is not None and needed > free:
        left = f"{free or 'none'} {'is' if free < 2 else 'are'} free"
        raise Conflict(f"That needs {needed} of the workspace's seats, and {left}. Nobody was invited.")


@contextmanager
def telling_admins() -> Iterator[None]:
    """Goes outside the transaction of every way in, since the refusal rolls that transaction back."""
    is_outermost, token = not _is_telling.get(), _is_telling.set(True)
    try:
        yield
    except NoSeat as refusal:
        if is_outermost:
            _tell_admins(refusal.workspace, refusal.email)
        raise
    finally:
        _is_telling.reset(token)


def turned_away(workspace: Workspace, within: timedelta) -> QuerySet[AuditEntry]:
    return workspace.audit.filter(action=TURNED_AWAY, created_at__gte=timezone.now() - within)


@transaction.atomic
def set_seat_limit(limit: int | None, *, actor: Actor) -> None:
    actor.require(Role.OWNER)
    if plan := get_adapter().plan_name(lock(actor.workspace)):
        raise Conflict(f"The {plan} plan sets this workspace's seats, so they change only with the plan.")
    impose_seat_limit(limit, actor=actor)


@transaction.atomic
def impose_seat_limit(limit: int | None, *, actor: Actor) -> None:
    """A limit below the seats in use removes nobody; it only stops more from joining."""
    if lock(actor.workspace).seat_limit != limit:
        actor.workspace.seat_limit = limit
        actor.workspace.save(update_fields=["seat_limit"])
        record("seats.limited", limit or "no limit", actor=actor)


@transaction.atomic
def _tell_admins(workspace: Workspace, email: str) -> None:
    lock(workspace)
    if turned_away(workspace, TOLD_AGAIN_AFTER).filter(subject=email).exists():
        return
    record(TURNED_AWAY, email, actor=Actor.system(workspace))
    for admin in workspace.memberships.filter(role__in=[Role.ADMIN, Role.OWNER]).select_related("user"):
        context = {"workspace": workspace, "email": email}
        mail.write(admin.user.email, f"{workspace} is out of seats", "mail/no_seat.txt", context)
    used, limit = workspace.memberships.count(), lock(workspace).seat_limit
    summary = f"Someone could not join: no seat is free. {used:,} in use, of {limit or used:,}."
    page = reverse("members", args=[workspace.slug])
    sending.announce(
        sending.listening(workspace, Event.SEAT), Event.SEAT, summary, page, used=used, limit=limit
    )
