"""Frees tickets whose holders will not finish them."""

from datetime import datetime, timedelta

from django.utils import timezone

from memories.models import signature
from memories.teamwork import presence
from memories.teamwork.digests import digest_of
from memories.teamwork.models import Caller, Run, State, Ticket
from workspaces import scope
from workspaces.actors import Actor

# Long enough for a session that is left open overnight.
CLAIM_LASTS = timedelta(hours=24)


def release(ticket: Ticket, why: str, *, actor: Actor) -> None:
    """The caller holds `scope.changing()`."""
    ticket.state, ticket.assignee_id, ticket.updated_at = State.OPEN, None, timezone.now()
    ticket.assignee_name = ticket.worker = ticket.agent = ""
    ticket.save()
    ticket.entries.create(domain_id=ticket.domain_id, change=why, **signature(actor))


def release_abandoned() -> None:
    """An agent's claim lapses with its silence. What a person took or was given stays theirs."""
    since = timezone.now() - CLAIM_LASTS
    untouched = Ticket.objects.filter(state=State.IN_PROGRESS, updated_at__lt=since).exclude(worker="")
    if not untouched.exists():
        return
    with scope.changing():
        heard = _heard_from(since)
        for ticket in untouched:
            if ticket.worker[: presence.SOURCE_LENGTH] not in heard:
                release(ticket, "freed it, since its agent was silent for a day", actor=scope.current())


def _heard_from(since: datetime) -> set[str]:
    """The agents of runs, and those without hooks by their person and client, as in `presence.worker`."""
    runs = Run.objects.filter(seen_at__gte=since).values_list("pk", flat=True)
    callers = Caller.objects.filter(seen_at__gte=since).values_list("owner_id", "client")
    return {digest_of(source)[: presence.SOURCE_LENGTH] for source in (*runs, *callers)}
