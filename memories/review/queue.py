"""The review queue: memories with open concerns, the most served first."""

from django.db.models import Exists, F, Func, OuterRef, Q, QuerySet, Subquery, TextChoices
from django.utils import timezone

from memories.models import Concern, Memory, Reason
from memories.models.review import PAIRS
from memories.review.age import STILL_SERVED, served_within
from workspaces.actors import Actor


class View(TextChoices):
    MINE = "mine"
    ALL = "all"
    SNOOZED = "snoozed"


def under_review() -> QuerySet[Memory]:
    """Both sides of a conflict, snoozed or not."""
    return _most_served_first(Memory.objects.filter(Exists(_open())))


def items(view: View, *, actor: Actor, reason: str = "") -> QuerySet[Memory]:
    return _most_served_first(_members(view, actor, reason))


def count(view: View, *, actor: Actor, reason: str = "") -> int:
    return _members(view, actor, reason).count()


def _open() -> QuerySet[Concern]:
    return Concern.objects.filter(memory=OuterRef("pk"), closed_at=None)


def _members(view: View, actor: Actor, reason: str) -> QuerySet[Memory]:
    concerns = _open().filter(reason=reason) if reason else _open()
    is_snoozed = Q(snoozed_until__gt=timezone.now())
    if view == View.MINE:
        return Memory.objects.filter(_is_for(actor, ""), Exists(_for_stewards(concerns, actor)), ~is_snoozed)
    queued = Memory.objects.filter(Exists(concerns.filter(is_mirror=False)))
    return queued.filter(is_snoozed if view == View.SNOOZED else ~is_snoozed)


def _is_for(actor: Actor, prefix: str) -> Q:
    """An item goes to its author until it is assigned."""
    is_author = Q(**{f"{prefix}assignee_id": None, f"{prefix}author_id": actor.user_id})
    return is_author | Q(**{f"{prefix}assignee_id": actor.user_id})


def _for_stewards(concerns: QuerySet[Concern], actor: Actor) -> QuerySet[Concern]:
    # Someone who holds both sides of a pair sees it once.
    concerns = concerns.exclude(_is_for(actor, "other__"), reason__in=PAIRS, is_mirror=True)
    return (
        concerns
        if actor.may["curator"]
        else concerns.exclude(reason__in=[Reason.PENDING, Reason.REPLACEMENT])
    )


def _most_served_first(memories: QuerySet[Memory]) -> QuerySet[Memory]:
    served = served_within(STILL_SERVED).annotate(count=Func(F("pk"), function="COUNT")).values("count")
    since = _open().order_by("raised_at").values("raised_at")[:1]
    return memories.annotate(served=Subquery(served), since=Subquery(since)).order_by(
        "-served", "since", "pk"
    )
