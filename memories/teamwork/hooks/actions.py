"""What an event changes of its run, and the reply to its hook."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import Q
from django.utils import timezone

from memories.models import Event, Hit, Occasion, Reaction
from memories.repositories import names
from memories.teamwork import agent_text, anchored, presence
from memories.teamwork.arguments import digest_of
from memories.teamwork.hooks import answers, events
from memories.teamwork.hooks.events import CLIENTS, EventKind, HookEvent, read_event
from memories.teamwork.models import Run
from memories.teamwork.outcomes.actions import catch_up, note_work
from memories.teamwork.runs import actions as runs_actions
from memories.teamwork.runs import attribution
from workspaces.tenancy import gate, raw_sql, scope
from workspaces.tenancy.actors import Actor

# Two firings of one event come within moments. Later, the same id is the same thing done again.
ECHO_WITHIN = timedelta(seconds=30)
# A longer silence within a turn is most likely a question that waits for its person.
LONGEST_STEP = timedelta(minutes=30)
STEPS = (EventKind.FAILURE, EventKind.READ, EventKind.COMMAND, EventKind.EDIT)
AGENTS_OWN = (*STEPS, EventKind.SUBAGENT, EventKind.TOOL, EventKind.STOP)
ANSWERED = (*STEPS, EventKind.START, EventKind.SUBAGENT, EventKind.PROMPT)

SUBSTANTIAL = 3
MOST_NAMED = 6
RECORDING = (Event.Action.LEARNED, Event.Action.REVISED, Event.Action.PROPOSED, Event.Action.CORRECTED)
LEARN = (
    "Teamlore, once for this session: did this work teach something that a teammate's agent would otherwise "
    "find out the hard way, such as a cause, a trap, or a decision and its reason? If so, record it with "
    "lore_learn. If not, record nothing."
)
REACT = "If you relied on any of these memories, say how it held up with lore_react: {ids}."
FINISH = "Then finish, without repeating your answer."


def record_event(event: HookEvent, *, actor: Actor) -> tuple[Run, bool]:
    """Returns the run, and whether the event is news. During a move it is answered, but not kept."""
    try:
        return _store_event(event, actor)
    except gate.Closed:
        run = runs_actions.as_it_stands(event, actor=actor)
        _update_location(event, run, actor)
        return run, not _is_echo(event, run)


@scope.writing()
def _store_event(event: HookEvent, actor: Actor) -> tuple[Run, bool]:
    """A run's events take turns on its row."""
    events.hurry()
    run = runs_actions.hold(event, actor=actor)
    # Other editors also fire Claude Code's hooks, so their own word counts for more.
    if event.client not in (run.client, CLIENTS["claude"]):
        run.client = event.client
        run.save(update_fields=["client"])
    before = {name: getattr(run, name) for name in raw_sql.names(Run)}
    if _is_echo(event, run):
        return run, False
    _update_location(event, run, actor)
    _update_counts(event, run)
    if event.kind in (EventKind.EDIT, EventKind.STOP):
        note_work(run, since=run.seen_at)
    _update_time(event, run)
    run.ended_at = run.seen_at if event.kind == EventKind.END and not event.agent else None
    run.save(update_fields=[name for name, value in before.items() if getattr(run, name) != value])
    if event.kind == EventKind.TOOL:
        attribution.announce(run, event.agent, event.tool, event.arguments, actor=actor)
    _update_presence(event, run, attribution.within(run, actor))
    return run, True


def _is_echo(event: HookEvent, run: Run) -> bool:
    if not event.id:
        return False
    now, key = timezone.now().timestamp(), digest_of(event.kind, event.agent, event.id)[:16]
    recent = {one: at for one, at in run.recent_events.items() if now - at < ECHO_WITHIN.total_seconds()}
    run.recent_events = recent | {key: now}
    return key in recent


def _update_location(event: HookEvent, run: Run, actor: Actor) -> None:
    repo = names.known_repo(event.repo, near=run.repo) or (actor.place.repo if actor.place else "")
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


def _update_counts(event: HookEvent, run: Run) -> None:
    run.prompts += event.kind == EventKind.PROMPT
    run.failures += event.kind == EventKind.FAILURE
    run.calls_announced += event.kind == EventKind.TOOL
    if event.kind == EventKind.EDIT:
        run.edits += len(event.paths) or 1
    # Running totals: one that arrives late must not undo a later one.
    for name, total in event.usage.items():
        setattr(run, name, max(total, getattr(run, name) or 0))


def _update_time(event: HookEvent, run: Run) -> None:
    """The time before an event was work if the agent brought it about, and waiting if its person did."""
    now = timezone.now()
    if event.kind in AGENTS_OWN or (event.empties_context and run.is_in_a_turn):
        run.worked_seconds += max(0, min(now - run.seen_at, LONGEST_STEP).total_seconds())
    if not (event.empties_context or event.agent):
        run.is_in_a_turn = event.kind not in (EventKind.START, EventKind.STOP, EventKind.END)
    run.seen_at = now


def _update_presence(event: HookEvent, run: Run, actor: Actor) -> None:
    if run.ended_at or run.domain_id is None:
        presence.leave(actor=actor)
    # What a viewer's hooks say must not reach other people's agents: that would be writing.
    elif actor.may["member"] and actor.domains:
        edited = event.paths if event.kind == EventKind.EDIT else []
        # A presence is in one repository, and what was edited in the project must not be forgotten.
        agent = run.repo if event.is_nested else ""
        presence.be_present(edited, agent=agent, repo=run.repo, branch=run.branch, actor=actor)


def ask_once(run: Run, *, actor: Actor) -> str:
    # Writing is part of what memory costs, so it must not weigh on the arm that goes without.
    if run.is_held_out:
        return ""
    if run.asked_to_learn_at or not (actor.may["member"] and is_substantial(run)) or _has_recorded(run):
        return ""
    is_first, unasked = 0, Run.objects.filter(pk=run.pk, asked_to_learn_at=None)
    with suppress(gate.Closed), scope.writing():
        is_first = unasked.update(asked_to_learn_at=timezone.now())
    if not is_first:
        return ""
    ids = ", ".join(_awaiting_verdict(run))
    return " ".join([LEARN, *([REACT.format(ids=ids)] if ids else []), FINISH])


def is_substantial(run: Run) -> bool:
    """Several edits, several failures, or a failure and an edit, which is what a fix looks like."""
    return max(run.edits, run.failures) >= SUBSTANTIAL or bool(run.edits and run.failures)


def _has_recorded(run: Run) -> bool:
    is_its = Q(run_id=run.pk)
    if not run.calls_tied:
        # Its client may be unable to tie calls, so its person's untied memories may well be its own.
        is_its |= Q(run_id=None, author_id=run.owner_id, key_id__isnull=False)
    return Event.objects.filter(is_its, action__in=RECORDING, created_at__gte=run.started_at).exists()


def _awaiting_verdict(run: Run) -> list[str]:
    served = Hit.objects.filter(search__run_id=run.pk, was_weak=False).exclude(
        search__occasion=Occasion.BRIEF
    )
    ids = dict(served.order_by("-created_at", "place").values_list("memory_id", "memory__short_id")[:100])
    judged = set(Reaction.objects.filter(memory__in=ids, run_id=run.pk).values_list("memory_id", flat=True))
    return [short_id for pk, short_id in ids.items() if pk not in judged][:MOST_NAMED]


@dataclass(frozen=True)
class Reply:
    run: Run
    # For the model.
    context: str = ""
    # Asks the model to go on.
    request: str = ""
    # For the person.
    notice: str = ""
    # The version of the index by which `lore` decides which reads and commands to send.
    anchors: str = ""


def handle_event(body: Any, *, actor: Actor) -> Reply:
    event = read_event(body)
    with scope.enter(attribution.changed(actor, client=event.client)) as caller:
        run, is_news = record_event(event, actor=caller)
    if is_news and event.empties_context:
        with events.holding(run, event.agent) as context:
            events.empty(context)
    if is_news and event.kind in (EventKind.STOP, EventKind.END):
        with suppress(gate.Closed):
            catch_up(run)
    if event.is_silent or not is_news:
        return Reply(run)
    with scope.enter(attribution.within(run, caller)) as agent:
        if event.kind == EventKind.STOP and not (event.is_continued or event.agent):
            return Reply(run, request=ask_once(run, actor=agent))
        if event.kind not in ANSWERED:
            return Reply(run)
        told, notice = answers.answer(event, run, agent)
        if run.is_held_out and event.kind == EventKind.START:
            notice = agent_text.HELD_OUT_NOTICE
        return Reply(run, told, notice=notice, anchors=anchored.version(run.repo) if run.repo else "")
