"""The review queue, and the weekly e-mail about it."""

from datetime import UTC, datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Count, Exists, F, Func, OuterRef, Q, QuerySet, Subquery, TextChoices
from django.utils import timezone

from memories.models import Memory
from memories.review import trust
from memories.review.models import IS_QUEUED, Concern, Reason
from memories.review.trust import STILL_SERVED, is_wanted_within, served_within
from workspaces import mail
from workspaces.models import Membership, Role
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor
from workspaces.tenancy.background import workspaces_in

DIGEST_HOUR = 8
MOST_WORDS = 10


# The review queue: memories with open concerns, the most served first, and of equals the least trusted.


class View(TextChoices):
    MINE = "mine"
    ALL = "all"
    SNOOZED = "snoozed"


def usual_view(actor: Actor) -> View:
    """Curators look after the whole queue, members after their own part; viewers have none of their own."""
    return View.MINE if actor.role == Role.MEMBER else View.ALL


def under_review() -> QuerySet[Memory]:
    """Snoozed or not."""
    return _most_served_first(Memory.objects.filter(Exists(_open().filter(is_mirror=False))))


def items(view: View, *, actor: Actor, reason: str = "", repo: str = "", words: str = "") -> QuerySet[Memory]:
    members = _members(view, actor, reason).filter(_mentions(words))
    return _most_served_first(members.filter(repo=repo) if repo else members)


def count(view: View, *, actor: Actor, reason: str = "") -> int:
    return _members(view, actor, reason).count()


def count_by_reason(view: View, *, actor: Actor, repo: str = "", words: str = "") -> list[tuple[Reason, int]]:
    """Only the reasons that occur."""
    present = _queued().filter(_belongs_in(view, actor, "memory__"))
    if words:
        present = present.filter(memory__in=Memory.objects.filter(Exists(_open()), _mentions(words)))
    if repo:
        present = present.filter(memory__repo=repo)
    counted = dict(
        _shown_in(view, present, actor).values_list("reason").annotate(Count("memory", distinct=True))
    )
    return [(reason, counted[reason]) for reason in Reason if reason in counted]


def count_by_repo(view: View, *, actor: Actor, reason: str = "", words: str = "") -> dict[str, int]:
    named = _members(view, actor, reason).filter(_mentions(words)).exclude(repo="")
    return dict(named.values_list("repo").annotate(Count("pk")).order_by("repo"))


def times_served(memory: Memory) -> int:
    return memory.hits.filter(is_wanted_within(STILL_SERVED)).count()


def _queued() -> QuerySet[Concern]:
    return Concern.objects.filter(IS_QUEUED, closed_at=None)


def _mentions(words: str) -> Q:
    """Each word is in the memory, or in why it is in the queue."""
    found = Q()
    for word in words.split()[:MOST_WORDS]:
        fields = ("title", "body", "why", "author_name", "repo", "tags", "paths")
        own = Q(*((f"{field}__icontains", word) for field in fields), _connector=Q.OR)
        said = _open().filter(Q(detail__icontains=word) | Q(reaction__note__icontains=word))
        found &= own | Q(short_id=word.strip("[]").lower()) | Q(Exists(said))
    return found


def _open() -> QuerySet[Concern]:
    return _queued().filter(memory=OuterRef("pk"))


def _members(view: View, actor: Actor, reason: str) -> QuerySet[Memory]:
    concerns = _open().filter(reason=reason) if reason else _open()
    return Memory.objects.filter(Exists(_shown_in(view, concerns, actor)), _belongs_in(view, actor, ""))


def _belongs_in(view: View, actor: Actor, prefix: str) -> Q:
    is_snoozed = Q(**{f"{prefix}snoozed_until__gt": timezone.now()})
    if view == View.SNOOZED:
        return is_snoozed
    return ~is_snoozed & _is_for(actor, prefix) if view == View.MINE else ~is_snoozed


def _is_for(actor: Actor, prefix: str) -> Q:
    """An item goes to its author until it is assigned."""
    is_author = Q(**{f"{prefix}assignee_id": None, f"{prefix}author_id": actor.id})
    return is_author | Q(**{f"{prefix}assignee_id": actor.id})


def _shown_in(view: View, concerns: QuerySet[Concern], actor: Actor) -> QuerySet[Concern]:
    if view != View.MINE:
        return concerns.filter(is_mirror=False)
    # Both authors get a conflict, and someone who holds both sides sees it once.
    concerns = concerns.exclude(_is_for(actor, "other__") & Q(is_mirror=True))
    if actor.is_at_least(Role.CURATOR):
        return concerns
    return concerns.exclude(reason__in=[Reason.PENDING, Reason.REPLACEMENT])


def _most_served_first(memories: QuerySet[Memory]) -> QuerySet[Memory]:
    served = served_within(STILL_SERVED).annotate(count=Func(F("pk"), function="COUNT")).values("count")
    since = _open().order_by("raised_at").values("raised_at")[:1]
    return memories.annotate(served=Subquery(served), since=Subquery(since)).order_by(
        "-served", "trust", "since", "pk"
    )


# The weekly e-mail. It carries counts and links, never content, which must stay in its region.


def send_due_digests(region: str = "") -> None:
    """Safe to run at any time: each person gets one a week, from Monday morning on."""
    if not settings.SENDS_MAIL:
        return
    start = week_start()
    readers = Membership.objects.filter(
        user__wants_digest=True, user__is_active=True, workspace__erase_after=None, created_at__lt=start
    )
    due = (
        readers.filter(workspace__in=workspaces_in(region))
        .exclude(role=Role.VIEWER)
        .exclude(workspace__is_sample=True)
        .exclude(digest_sent_at__gte=start)
    )
    for membership in due.select_related("workspace", "user"):
        # The mark and the message are committed together.
        with transaction.atomic(), scope.enter(Actor.member(membership)) as actor:
            mark = Membership.objects.filter(pk=membership.pk, digest_sent_at=membership.digest_sent_at)
            if mark.update(digest_sent_at=timezone.now()):
                _send(membership.user.email, actor)


def week_start() -> datetime:
    shifted = timezone.now().astimezone(UTC) - timedelta(hours=DIGEST_HOUR)
    return (shifted - timedelta(days=shifted.weekday())).replace(
        hour=DIGEST_HOUR, minute=0, second=0, microsecond=0
    )


def _send(address: str, actor: Actor) -> None:
    view = usual_view(actor)
    total = count(view, actor=actor)
    if not total:
        return
    context = {
        "actor": actor,
        "view": view,
        "total": total,
        "mine": count(View.MINE, actor=actor),
        "reasons": count_by_reason(view, actor=actor),
        "unused": trust.unused().count() if actor.may["curator"] else 0,
    }
    mail.write(address, f"{total} to review in {actor.workspace}", "mail/digest.txt", context)
