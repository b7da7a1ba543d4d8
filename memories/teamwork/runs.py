"""Finding, starting and forgetting runs."""

from datetime import timedelta
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from memories.teamwork import holdouts
from memories.teamwork.digests import digest_of
from memories.teamwork.hooks.events import HookEvent
from memories.teamwork.models import Run
from workspaces import scope
from workspaces.actors import Actor
from workspaces.errors import Missing

BATCH = 500


def own(actor: Actor) -> QuerySet[Run]:
    return Run.objects.filter(Q(owner_id=actor.id))


def of_session(session: str, *, actor: Actor) -> QuerySet[Run]:
    return own(actor).filter(session=digest_of(session))


def hold(event: HookEvent, *, actor: Actor) -> Run:
    """The session's run, locked until the transaction ends. Whichever event comes first starts it."""
    held = of_session(event.session, actor=actor).select_for_update(no_key=True)
    if run := held.first():
        return run
    Run.objects.bulk_create([_new(event, actor)], ignore_conflicts=True)
    return held.get()


def as_it_stands(event: HookEvent, *, actor: Actor) -> Run:
    """The session's run, or an unsaved one in no holdout, for when nothing can be written."""
    return of_session(event.session, actor=actor).first() or _blank(event, actor)


def _new(first: HookEvent, actor: Actor) -> Run:
    """The one place where a run is made."""
    run = _blank(first, actor)
    holdouts.enrol(run, first)
    return run


def _blank(first: HookEvent, actor: Actor) -> Run:
    assert actor.id
    return Run(
        owner_id=actor.id, owner_name=actor.name, session=digest_of(first.session), client=actor.client
    )


def in_sight(actor: Actor) -> QuerySet[Run]:
    return Run.objects.filter(Q(owner_id=actor.id) | Q(domain_id__in=list(actor.domains)))


def find(run_id: UUID, *, actor: Actor) -> Run:
    run = in_sight(actor).filter(pk=run_id).first()
    if run is None:
        raise Missing("There is no such run. Old ones go after the workspace's retention period.")
    return run


def may_see_usage(run: Run, actor: Actor) -> bool:
    return run.owner_id == actor.id or actor.workspace.measures_members


def expired() -> QuerySet[Run]:
    """Those that are to be forgotten. For those of a holdout, the time starts when it stops."""
    oldest = timezone.now() - timedelta(days=scope.current().workspace.retention_days)
    return Run.objects.filter(Q(holdout=None) | Q(holdout__stopped_at__lt=oldest), seen_at__lt=oldest)


def forget_expired() -> None:
    while batch := list(expired().values_list("pk", flat=True)[:BATCH]):
        with scope.writing():
            Run.objects.filter(pk__in=batch).delete()
