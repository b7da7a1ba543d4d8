"""What an event changes of its run."""

from datetime import timedelta

from django.utils import timezone

from memories.actions import lookup
from memories.teamwork import presence, runs, tying
from memories.teamwork.digests import digest_of
from memories.teamwork.hooks.events import CLIENTS, Happening, HookEvent
from memories.teamwork.models import Run
from memories.teamwork.outcomes import settling
from workspaces import gate, scope
from workspaces.actors import Actor

# Two firings of one event come within moments. Later, the same id is the same thing done again.
ECHO_WITHIN = timedelta(seconds=30)
# A longer silence within a turn is most likely a question that waits for its person.
LONGEST_STEP = timedelta(minutes=30)
AGENTS_OWN = (Happening.SUBAGENT, Happening.FAILURE, Happening.EDIT, Happening.TOOL, Happening.STOP)


def note(event: HookEvent, *, actor: Actor) -> tuple[Run, bool]:
    """Returns the run, and whether the event is news. During a move it is answered, but not kept."""
    try:
        return _keep(event, actor)
    except gate.Closed:
        run = runs.as_it_stands(event, actor=actor)
        _place(event, run, actor)
        return run, not _is_echo(event, run)


@scope.writing()
def _keep(event: HookEvent, actor: Actor) -> tuple[Run, bool]:
    """A run's events take turns on its row."""
    run = runs.hold(event, actor=actor)
    # Other editors also fire Claude Code's hooks, so their own word counts for more.
    if event.client not in (run.client, CLIENTS["claude"]):
        run.client = event.client
        run.save(update_fields=["client"])
    if _is_echo(event, run):
        return run, False
    _place(event, run, actor)
    _count(event, run)
    if event.kind in (Happening.EDIT, Happening.STOP):
        settling.note_work(run, since=run.seen_at)
    _time(event, run)
    run.ended_at = run.seen_at if event.kind == Happening.END and not event.agent else None
    run.save()
    if event.kind == Happening.TOOL:
        tying.announce(run, event.agent, event.tool, event.arguments, actor=actor)
    _show(event, run, tying.within(run, actor))
    return run, True


def _is_echo(event: HookEvent, run: Run) -> bool:
    if not event.id:
        return False
    now, key = timezone.now().timestamp(), digest_of(event.kind, event.agent, event.id)[:16]
    recent = {one: at for one, at in run.recent_events.items() if now - at < ECHO_WITHIN.total_seconds()}
    run.recent_events = recent | {key: now}
    return key in recent


def _place(event: HookEvent, run: Run, actor: Actor) -> None:
    repo = lookup.known_repo(event.repo, near=run.repo) or (actor.place.repo if actor.place else "")
    if repo and repo != run.repo:
        run.repo, run.branch, run.commit = repo, "", ""
    run.branch = event.branch or run.branch
    run.commit = event.commit or run.commit
    if not event.agent:
        run.model = event.model or run.model
    # A run that has worked in a restricted domain stays out of others' sight.
    present = actor.domains.get(run.domain_id) if run.domain_id else None
    if actor.domains and not (present and present.is_restricted):
        run.domain_id = None if actor.is_shut_out_of(run.repo) else actor.domain_for(run.repo).pk


def _count(event: HookEvent, run: Run) -> None:
    run.prompts += event.kind == Happening.PROMPT
    run.failures += event.kind == Happening.FAILURE
    run.calls_announced += event.kind == Happening.TOOL
    if event.kind == Happening.EDIT:
        run.edits += len(event.paths) or 1
    # Running totals: one that arrives late must not undo a later one.
    for name, total in event.usage.items():
        setattr(run, name, max(total, getattr(run, name) or 0))


def _time(event: HookEvent, run: Run) -> None:
    """The time before an event was work if the agent brought it about, and waiting if its person did."""
    now = timezone.now()
    is_compaction = event.kind == Happening.COMPACT or (event.kind == Happening.START and event.is_fresh)
    if event.kind in AGENTS_OWN or (is_compaction and run.is_in_a_turn):
        run.worked_seconds += max(0, min(now - run.seen_at, LONGEST_STEP).total_seconds())
    if not (is_compaction or event.agent):
        run.is_in_a_turn = event.kind not in (Happening.START, Happening.STOP, Happening.END)
    run.seen_at = now


def _show(event: HookEvent, run: Run, actor: Actor) -> None:
    if run.ended_at or run.domain_id is None:
        presence.leave(actor=actor)
    # What a viewer's hooks say must not reach other people's agents: that would be writing.
    elif actor.may["member"] and actor.domains:
        edited = event.paths if event.kind == Happening.EDIT else []
        # A presence is in one repository, and what was edited in the project must not be forgotten.
        agent = run.repo if event.is_nested else ""
        presence.be_present(edited, agent=agent, repo=run.repo, branch=run.branch, actor=actor)
