"""Who is working on what, right now. It expires by itself, so nobody has to remember to leave."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.db.models.functions import Left
from django.utils import timezone

from memories.models import signature
from memories.repositories import names
from memories.teamwork.arguments import digest_of, read_agent
from memories.teamwork.models import LIVE_FOR, Presence, State, Ticket
from memories.validation.drafts import FIELDS, MOST_PATHS, NAME_LIMIT, TITLE_LIMIT
from memories.validation.reader import Reader
from workspaces.errors import Denied
from workspaces.models import Role
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

MOST_LISTED = 200
SOURCE_LENGTH = 32


@dataclass(frozen=True)
class Overlap:
    """Another live agent has touched these of one's own files."""

    other: Presence
    paths: list[str]


@dataclass(frozen=True)
class CheckedIn:
    presence: Presence
    overlaps: list[Overlap]
    notices: list[str]


def worker(actor: Actor, agent: str = "") -> str:
    """A run, or failing that a person's client. Agents that share either tell themselves apart by name."""
    source = digest_of(actor.run.id if actor.run else [actor.id, actor.client])[:SOURCE_LENGTH]
    return f"{source}:{digest_of(agent)[:16]}" if agent else source


def live(repo: str = "") -> QuerySet[Presence]:
    """Read off the clock, so that it never waits for a sweep."""
    present = Presence.objects.filter(seen_at__gt=timezone.now() - LIVE_FOR).order_by("-seen_at", "pk")
    return present.filter(repo=repo) if repo else present


def others(repo: str, *, actor: Actor, agent: str = "") -> QuerySet[Presence]:
    present = live(repo).exclude(worker=worker(actor, agent))
    if actor.run is None:
        return present
    # A run's hooks report the edits of all its agents, whatever these call themselves.
    return present.exclude(worker=worker(actor)) if agent else present.exclude(run_id=actor.run.id)


def may_collide(one: Presence, other: Presence) -> bool:
    """As `others`, for two that are already at hand."""
    is_same_agent = one.run_id and one.run_id == other.run_id and not (one.agent and other.agent)
    return one != other and one.repo == other.repo != "" and not is_same_agent


def with_tickets(present: QuerySet[Presence]) -> list[Presence]:
    """Gives each the `ticket` that it has claimed, if the reader may see that."""
    listed = list(present[:MOST_LISTED])
    if not listed:
        return []
    claimed = Ticket.objects.alias(source=Left("worker", SOURCE_LENGTH)).filter(
        state=State.IN_PROGRESS, source__in={one.worker[:SOURCE_LENGTH] for one in listed}
    )
    by_worker = {}
    for ticket in claimed.order_by("updated_at"):
        # Hooks know no names, so what a run claimed under any name is also the run's.
        by_worker[ticket.worker] = by_worker[ticket.worker[:SOURCE_LENGTH]] = ticket
    for one in listed:
        one.ticket = by_worker.get(one.worker)
    return listed


def check_in(arguments: Any, *, actor: Actor) -> CheckedIn:
    """An agent's own word on what it is doing. What it leaves out stays as it was."""
    actor.require(Role.MEMBER)
    reader = Reader(arguments)
    agent, paths = read_agent(reader), FIELDS["paths"](reader)
    said = {
        "task": reader.line("task", TITLE_LIMIT),
        "repo": names.known_repo(reader.repo()),
        "branch": reader.line("branch", NAME_LIMIT),
    }
    if actor.is_shut_out_of(said["repo"] or actor.repo):
        raise Denied("Presence is not shown for this repository. Carry on without it.")
    presence = be_present(paths, agent=agent, actor=actor, **said)
    found = overlaps(presence.repo, presence.paths, agent=agent, actor=actor)
    return CheckedIn(presence, found, reader.notices)


@scope.writing()
def be_present(paths: Sequence[str], *, agent: str = "", actor: Actor, **said: str) -> Presence:
    presence = _hold(agent, actor)
    now = timezone.now()
    if presence.expires_at < now:
        presence.task, presence.touched = "", {}
    if presence.repo and said.get("repo") not in (None, "", presence.repo):
        presence.task, presence.branch, presence.touched = "", "", {}
    vars(presence).update({name: value for name, value in said.items() if value})
    presence.touched |= dict.fromkeys(paths, now.timestamp())
    presence.touched = {path: presence.touched[path] for path in presence.paths[:MOST_PATHS]}
    presence.domain_id, presence.seen_at = actor.domain_for(presence.repo).pk, now
    presence.client = actor.client
    presence.save(update_fields=["task", "repo", "branch", "touched", "domain_id", "seen_at", "client"])
    return presence


def overlaps(repo: str, paths: Sequence[str], *, agent: str = "", actor: Actor) -> list[Overlap]:
    """Ask once one's own paths are committed: of two that come at once, one then sees the other."""
    # Outside a repository, equal paths are not the same file.
    if not (repo and paths):
        return []
    present = others(repo, agent=agent, actor=actor).filter(touched__has_any_keys=list(paths))
    found = [Overlap(other, [path for path in other.paths if path in paths]) for other in present]
    return [overlap for overlap in found if overlap.paths]


@scope.writing()
def leave(*, agent: str = "", actor: Actor) -> None:
    if actor.run and not agent:
        _all().filter(run_id=actor.run.id).delete()
    else:
        _all().filter(worker=worker(actor, agent)).delete()


@scope.writing()
def forget_expired() -> None:
    _all().filter(seen_at__lte=timezone.now() - LIVE_FOR).delete()


def _hold(agent: str, actor: Actor) -> Presence:
    held = _all().filter(worker=worker(actor, agent)).select_for_update()
    if presence := held.first():
        return presence
    repo, branch = (actor.run.repo, actor.run.branch) if actor.run else ("", "")
    new = Presence(worker=worker(actor, agent), agent=agent, repo=repo, branch=branch, **signature(actor))
    new.domain_id = actor.domain_for(repo).pk
    Presence.objects.bulk_create([new], ignore_conflicts=True)
    return held.get()


def _all() -> QuerySet[Presence]:
    """One's own row must be found even in a domain that has since been closed to one."""
    return Presence._base_manager.filter(workspace_id=scope.workspace_id())
