"""Telling people by mail, and a workspace's channels. Both get only counts, ids and links."""

from collections import defaultdict
from datetime import timedelta
from typing import Any
from uuid import UUID

from celery import shared_task
from django.conf import settings
from django.db import transaction
from django.db.models import Count, Exists, OuterRef
from django.urls import reverse
from django.utils import timezone

from memories.inbox import notify
from memories.inbox.models import Notification
from memories.inbox.notify import Kind
from memories.models import Event as MemoryEvent
from memories.review import queue
from memories.review.models import Concern, Reason
from workspaces import mail
from workspaces.deliveries import sending
from workspaces.deliveries.models import Channel, Event
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor
from workspaces.tenancy.background import in_each, workspaces_in

# The field of the profile that asks for each by mail, and what the mail calls it.
MAILED = {
    Kind.MENTION: ("mails_mentions", "Mentions of you"),
    Kind.ASSIGNMENT: ("mails_assignments", "Assigned to you"),
    Kind.FLAG: ("mails_flags", "Flags on your memories"),
    Kind.COMMENT: ("mails_comments", "Comments"),
    Kind.APPROVED: ("mails_proposals", "Your proposals that were approved"),
    Kind.DECLINED: ("mails_proposals", "Your proposals that were declined"),
    Kind.LAPSED: ("mails_proposals", "Your proposals whose memory went out of use"),
}
# A person or a chat hears at most once in this long. What comes in between goes into the next message.
QUIET = timedelta(minutes=5)
KEPT = timedelta(days=180)
MOST_LINKS = 5
MOST_IDS = 100


@shared_task
def tell(region: str = "") -> None:
    in_use = workspaces_in(region).filter(erase_after=None, closed_as_of=None)
    in_each(in_use.filter(is_sample=False), _mail_people)
    in_each(in_use.filter(Exists(Channel.objects.filter(workspace=OuterRef("pk")))), _tell_channels)


@shared_task
def tidy_up(region: str = "") -> None:
    in_each(workspaces_in(region), _forget_old)


@scope.writing()
def _forget_old() -> None:
    Notification.objects.filter(created_at__lt=timezone.now() - KEPT).delete()


def _mail_people() -> None:
    waiting = Notification.objects.filter(is_handled=False).order_by()
    for person in waiting.values_list("recipient_id", flat=True).distinct():
        theirs = Notification.objects.filter(recipient_id=person)
        if theirs.filter(mailed_at__gt=timezone.now() - QUIET).exists():
            continue
        with scope.writing():
            ids = list(waiting.filter(recipient_id=person).select_for_update().values_list("pk", flat=True))
            mailed = _mail(person, ids) if settings.SENDS_MAIL else []
            theirs.filter(pk__in=ids).update(is_handled=True)
            theirs.filter(pk__in=mailed).update(mailed_at=timezone.now())


def _mail(person: UUID, ids: list[UUID]) -> list[UUID]:
    """Returns those that it told of: what they asked for, have not read, and may read."""
    workspace = scope.current().workspace
    seat = workspace.memberships.filter(user=person, user__is_active=True).select_related("user").first()
    if seat is None:
        return []
    kinds = [kind for kind, (choice, _) in MAILED.items() if getattr(seat.user, choice)]
    with scope.enter(Actor.member(seat)) as reader:
        news = notify.unread(reader).filter(pk__in=ids, kind__in=kinds)
        rows = list(news.values_list("pk", "kind", "memory__short_id"))
    by_kind = defaultdict(list)
    for _, kind, short_id in rows:
        by_kind[MAILED[Kind(kind)][1]].append(short_id)
    groups = [(label, len(some), list(dict.fromkeys(some))[:MOST_LINKS]) for label, some in by_kind.items()]
    if rows:
        context = {"workspace": workspace, "total": len(rows), "groups": groups}
        mail.write(
            seat.user.email, f"{len(rows)} new in your inbox in {workspace}", "mail/inbox.txt", context
        )
    return [pk for pk, *_ in rows]


def _tell_channels() -> None:
    """Nobody knows who reads a channel, so it is told only of the domains that every member may read."""
    anyone = Actor.system(scope.current().workspace)
    domains = {pk: one for pk, one in anyone.domains.items() if not (one.is_restricted or one.archived_at)}
    vars(anyone)["domains"] = domains
    with scope.enter(anyone):
        for channel in sending.listening(anyone.workspace, Event.REVIEW):
            _tell_of_review(channel)
        for channel in sending.listening(anyone.workspace, Event.DIGEST).filter(
            digest_sent_at__lt=queue.week_start()
        ):
            _send_digest(channel)


def _tell_of_review(channel: Channel) -> None:
    raised = Concern.objects.filter(
        closed_at=None, is_mirror=False, raised_at__gt=channel.told_until
    ).order_by()
    lately = channel.deliveries.filter(event=Event.REVIEW, created_at__gt=timezone.now() - QUIET)
    if not raised.exists() or (channel.kind == Channel.Kind.CHAT and lately.exists()):
        return
    actor = scope.current()
    # Concerns are raised under this lock, so none from before `now` is still to be committed.
    with scope.changing():
        now = timezone.now()
        items = queue.items(queue.View.ALL, actor=actor).filter(pk__in=raised.values("memory"))
        ids = list(items.values_list("short_id", flat=True))
        reasons = dict(raised.values_list("reason").annotate(Count("memory", distinct=True)))
    total = queue.count(queue.View.ALL, actor=actor)
    summary = f"{len(ids):,} new to review ({_listed(reasons)}). The queue has {total:,}."
    with transaction.atomic():
        if (
            Channel.objects.filter(pk=channel.pk, told_until=channel.told_until).update(told_until=now)
            and ids
        ):
            data: dict[str, Any] = {
                "count": len(ids),
                "total": total,
                "reasons": reasons,
                "ids": ids[:MOST_IDS],
            }
            sending.announce([channel], Event.REVIEW, summary, _review_page(), **data)


def _send_digest(channel: Channel) -> None:
    actor, start = scope.current(), queue.week_start()
    last_week = MemoryEvent.objects.filter(
        created_at__range=(start - timedelta(days=7), start), is_import=False
    )
    done = dict(last_week.order_by().values_list("action").annotate(Count("pk")))
    learned, helped = (
        done.get(action, 0) for action in (MemoryEvent.Action.LEARNED, MemoryEvent.Action.HELPED)
    )
    total = queue.count(queue.View.ALL, actor=actor)
    reasons = {reason.value: count for reason, count in queue.count_by_reason(queue.View.ALL, actor=actor)}
    waiting = f"{total:,} to review ({_listed(reasons)})" if total else "Nothing to review"
    summary = f"Last week: {learned:,} learned, {helped:,} reported as helpful. {waiting}."
    with transaction.atomic():
        due = Channel.objects.filter(pk=channel.pk, digest_sent_at__lt=start)
        if due.update(digest_sent_at=timezone.now()) and (total or learned or helped):
            data: dict[str, Any] = {"learned": learned, "helped": helped, "total": total, "reasons": reasons}
            sending.announce([channel], Event.DIGEST, summary, _review_page(), **data)


def _listed(reasons: dict[str, int]) -> str:
    return ", ".join(f"{Reason(reason).label.lower()}: {count:,}" for reason, count in reasons.items())


def _review_page() -> str:
    return f"{reverse('review', args=[scope.current().workspace.slug])}?view={queue.View.ALL}"
