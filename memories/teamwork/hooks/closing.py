"""The one request, at the end of substantial work, to record what was learned."""

from contextlib import suppress

from django.db.models import Q
from django.utils import timezone

from memories.models import Event, Hit, Occasion, Reaction
from memories.teamwork.models import Run
from workspaces import gate, scope
from workspaces.actors import Actor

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


def ask_once(run: Run, *, actor: Actor) -> str:
    # Writing is part of what memory costs, so it must not weigh on the arm that goes without.
    if run.is_held_out:
        return ""
    if run.asked_to_learn_at or not (actor.may["member"] and is_substantial(run)) or _has_recorded(run):
        return ""
    is_first = 0
    with suppress(gate.Closed), scope.writing():
        is_first = Run.objects.filter(pk=run.pk, asked_to_learn_at=None).update(
            asked_to_learn_at=timezone.now()
        )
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
        # Its client may be unable to tie calls, so its person's untied lessons may well be its own.
        is_its |= Q(run_id=None, author_id=run.owner_id, key_id__isnull=False)
    return Event.objects.filter(is_its, action__in=RECORDING, created_at__gte=run.started_at).exists()


def _awaiting_verdict(run: Run) -> list[str]:
    served = Hit.objects.filter(search__run_id=run.pk, was_weak=False).exclude(
        search__occasion=Occasion.BRIEF
    )
    ids = dict(served.order_by("-created_at", "place").values_list("memory_id", "memory__short_id")[:100])
    judged = set(Reaction.objects.filter(memory__in=ids, run_id=run.pk).values_list("memory_id", flat=True))
    return [short_id for pk, short_id in ids.items() if pk not in judged][:MOST_NAMED]
