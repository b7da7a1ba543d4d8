"""A gap is closed once a memory answers it."""

from datetime import datetime
from uuid import UUID

from django.db.models import DurationField, ExpressionWrapper, F, Q, Value
from django.utils import timezone

from memories import tasks
from memories.actions.learning import Learned, Outcome
from memories.insights.gaps import meaning
from memories.insights.models import Answer, Gap
from memories.insights.periods import EPOCH
from memories.insights.rollup import advancing
from memories.models import Event, Memory
from memories.search.ranking import Whereabouts, rank_current
from workspaces import scope
from workspaces.actors import Actor
from workspaces.models import Role

BATCH = 5
# Several, since readers differ in which of them they can see.
MOST_ANSWERS = 5
TEACHING = [
    Event.Action[name] for name in ["LEARNED", "REVISED", "CORRECTED", "APPROVED", "REVIVED", "UNDONE"]
]


def close_gap(gap_id: UUID, learned: Learned, *, actor: Actor) -> None:
    """The writer's word that this answers it, which holds until an agent asks again in vain."""
    actor.require(Role.MEMBER)
    # A proposal is not yet what its memory says. If it is approved, the gap is put to it then.
    if learned.outcome == Outcome.PROPOSED:
        return
    with advancing():
        for gap in Gap.objects.filter(pk=gap_id):
            gap.answers.get_or_create(memory=learned.memory)


def check_some() -> bool:
    """Asks again those that were last asked before something was learned. Returns whether there is more."""
    started = timezone.now()
    due = _due(started)
    # A memory that is not indexed yet would be missed, and not looked at again.
    if not due or not meaning.is_available() or tasks.unfinished().exists():
        return False
    for gap in due:
        _check(gap, started)
    return len(due) == BATCH


def _due(now: datetime) -> list[Gap]:
    """The most asked come round most often, and none waits for ever."""
    taught = Event.objects.filter(action__in=TEACHING).values_list("created_at", flat=True).first()
    gaps = Gap.objects.filter(Q(checked_at=None) | Q(checked_at__lt=taught or EPOCH)).defer("embedding")
    neglect = ExpressionWrapper((Value(now) - F("checked_at")) * F("times_asked"), DurationField())
    return list(gaps.order_by(neglect.desc(nulls_first=True))[:BATCH])


def _check(gap: Gap, started: datetime) -> None:
    latest = gap.questions.order_by("asked_at").values_list("search__query", "repo").last()
    query, repo = latest or ("", "")
    matches = rank_current(query, MOST_ANSWERS, asker=Whereabouts(repo)) if query else []
    with scope.changing():
        if Gap.objects.filter(pk=gap.pk, times_asked=gap.times_asked).update(checked_at=started):
            answering = Memory.objects.filter(pk__in=[one.memory.pk for one in matches if not one.is_weak])
            answers = (Answer(gap=gap, memory_id=pk) for pk in answering.values_list("pk", flat=True))
            Answer.objects.bulk_create(answers, ignore_conflicts=True)
