"""How far a memory is believed: people's votes on it, and whether it is past its re-check."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from uuid import UUID

from django.db.models import DurationField, Exists, ExpressionWrapper, F, OuterRef, Q, QuerySet, Value
from django.utils import timezone

from memories.client.notes.files import OF_A_COMMIT
from memories.models import Hit, Memory, Reaction, Status, Verdict
from memories.review import concerns
from memories.review.models import Concern, Reason
from memories.search import feedback
from workspaces.tenancy import scope

HALF_LIFE = timedelta(days=180)
VERIFIED = "verified"
WEIGHTS: dict[str, int] = {VERIFIED: 3, Verdict.HELPED: 1, Verdict.OUTDATED: -1, Verdict.WRONG: -2}

STILL_SERVED = timedelta(days=30)
UNUSED = timedelta(days=90)


# Trust is the mean of a Beta posterior over people's votes: (1 + for) / (2 + for + against). For example, a
# `helped` from 180 days ago, and a verification and an `outdated` from today, give 4.5 / 6.5 = 0.69.


@dataclass(frozen=True)
class Vote:
    name: str
    verdict: str
    given_at: datetime

    @property
    def weight(self) -> float:
        return WEIGHTS[self.verdict] * 0.5 ** (max(timezone.now() - self.given_at, timedelta()) / HALF_LIFE)


def votes(memory: Memory) -> list[Vote]:
    """Each person's latest word on the present memory, newest first. The author has none."""
    reactions = memory.present_reactions.filter(verdict__in=WEIGHTS).select_related("revision")
    spoken = [
        (reaction.author_id, Vote(reaction.author_name, reaction.verdict, reaction.created_at))
        for reaction in reactions
        if _has_vote(reaction)
    ]
    if memory.verified_at:
        spoken.append((memory.verifier_id, Vote(memory.verifier_name, VERIFIED, memory.verified_at)))
    latest: dict[UUID | None, Vote] = {}
    for person, vote in sorted(spoken, key=lambda pair: pair[1].given_at, reverse=True):
        # Being helped by what one has verified takes nothing back.
        if person not in latest or (vote.verdict, latest[person].verdict) == (VERIFIED, Verdict.HELPED):
            latest[person] = vote
    return [vote for person, vote in latest.items() if person != memory.author_id]


def _has_vote(reaction: Reaction) -> bool:
    """A service key is nobody, and whoever rewrote a memory cannot vouch for that text."""
    is_own_praise = reaction.verdict == Verdict.HELPED and reaction.author_id == reaction.revision.author_id
    return reaction.author_id != reaction.key_id and not is_own_praise


def posterior(weights: list[float]) -> float:
    support = sum(weight for weight in weights if weight > 0)
    return (1 + support) / (2 + sum(map(abs, weights)))


def recompute(memory: Memory) -> None:
    """All that follows from its reactions: its trust, and what they teach search."""
    heard = votes(memory)
    memory.trust = posterior([vote.weight for vote in heard])
    memory.people_helped = sum(vote.verdict == Verdict.HELPED for vote in heard)
    memory.save(update_fields=["trust", "people_helped"])
    feedback.reconsider(memory)


def fade() -> None:
    for pk in Memory.objects.filter(~Q(trust=0.5), status=Status.ACTIVE).values_list("pk", flat=True):
        with scope.changing():
            for memory in Memory.objects.filter(pk=pk):
                recompute(memory)


def is_overdue() -> Q:
    """`Memory.overdue`, for the database."""
    now = timezone.now()
    overdue = Q(expires_on__lt=now.astimezone(UTC).date())
    for domain in scope.current().domains.values():
        interval = ExpressionWrapper(
            F("recheck_share") * timedelta(days=domain.recheck_days), DurationField()
        )
        overdue |= Q(domain_id=domain.pk, confirmed_at__lt=Value(now) - interval) & ~Q(
            source__regex=OF_A_COMMIT
        )
    return Q(status=Status.ACTIVE) & overdue


def is_wanted_within(period: timedelta) -> Q:
    """For hits. A weak match says nothing about whether a memory is wanted."""
    return Q(was_weak=False, created_at__gte=timezone.now() - period)


def served_within(period: timedelta) -> QuerySet[Hit]:
    """For a subquery."""
    return Hit.objects.filter(is_wanted_within(period), memory=OuterRef("pk"))


def unused() -> QuerySet[Memory]:
    """Overdue, and wanted by nobody for a long time: these are offered for retiring in bulk."""
    is_old = Q(created_at__lt=timezone.now() - UNUSED)
    return Memory.objects.filter(is_overdue(), is_old, ~Exists(served_within(UNUSED)), pinned=False)


def queue_overdue(among: QuerySet[Memory]) -> None:
    is_queued = Concern.objects.filter(memory=OuterRef("pk"), reason=Reason.OVERDUE, closed_at=None)
    due = _wanted_and_overdue(among).filter(~Exists(is_queued))
    if due.exists():
        with scope.changing():
            for memory in due:
                concerns.raise_concern(memory, Reason.OVERDUE, [memory.confirmed_at, memory.expires_on])


def sweep() -> None:
    queue_overdue(Memory.objects.all())
    with scope.changing():
        queued = Concern.objects.filter(reason=Reason.OVERDUE, closed_at=None)
        concerns.close(queued.exclude(memory__in=_wanted_and_overdue(Memory.objects.all())))


def _wanted_and_overdue(among: QuerySet[Memory]) -> QuerySet[Memory]:
    return among.filter(is_overdue(), Exists(served_within(STILL_SERVED)))
