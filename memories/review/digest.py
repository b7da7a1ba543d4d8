"""The weekly e-mail. It carries counts and links, never content, which must stay in its region."""

from datetime import UTC, datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from memories.review import age, queue
from workspaces import mail, scope
from workspaces.actors import Actor
from workspaces.models import Membership, Role
from workspaces.sweeps import workspaces_in

HOUR = 8


def send_due(region: str = "") -> None:
    """Safe to run at any time: each person gets one a week, from Monday morning on."""
    if not settings.SENDS_MAIL:
        return
    start = _week_start()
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


def _week_start() -> datetime:
    shifted = timezone.now().astimezone(UTC) - timedelta(hours=HOUR)
    return (shifted - timedelta(days=shifted.weekday())).replace(hour=HOUR, minute=0, second=0, microsecond=0)


def _send(address: str, actor: Actor) -> None:
    view = queue.usual_view(actor)
    total = queue.count(view, actor=actor)
    if not total:
        return
    context = {
        "actor": actor,
        "view": view,
        "total": total,
        "mine": queue.count(queue.View.MINE, actor=actor),
        "reasons": queue.count_by_reason(view, actor=actor),
        "unused": age.unused().count() if actor.may["curator"] else 0,
    }
    mail.write(address, f"{total} to review in {actor.workspace}", "mail/digest.txt", context)
