"""An event is stored with the change that causes it, and the worker sends it until it has arrived."""

import base64
import hmac
import json
import logging
import secrets
import time
from collections.abc import Iterable
from datetime import timedelta
from typing import Any
from uuid import UUID

from celery import signature
from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from workspaces.crypto import decrypt
from workspaces.deliveries import chat
from workspaces.deliveries.models import Channel, Delivery, Event
from workspaces.errors import Invalid
from workspaces.models import Workspace
from workspaces.sso import safe_http
from workspaces.tenancy.background import after_commit

logger = logging.getLogger(__name__)

SECRET_PREFIX = "whsec_"
# After each failed attempt, in seconds. The last comes after about two days.
PAUSES = (5, 15, 30, 60, 120, 300, 900, 1_800, 3_600, 7_200, 18_000, 36_000, 86_400)
# Longer than an attempt can take. If its worker dies, another takes it up then.
LEASE = timedelta(minutes=2)
TURN = 10
KEPT = timedelta(days=30)


def listening(workspace: Workspace, event: Event) -> QuerySet[Channel]:
    return workspace.channels.filter(events__contains=[event])


def announce(
    channels: Iterable[Channel], event: Event, summary: str, path: str, **data: Any
) -> list[Delivery]:
    """`path` is the page that tells more. Neither `summary` nor `data` may hold content."""
    made = Delivery.objects.bulk_create(
        Delivery(
            channel=channel,
            event=event,
            summary=summary,
            data={"workspace": channel.workspace.slug, "url": settings.SITE_URL + path, **data},
        )
        for channel in channels
    )
    if made and event != Event.TEST:
        after_commit(signature("workspaces.deliveries.tasks.deliver"))
    return made


def deliver_due() -> None:
    """A receiver that fails is passed over for the rest of the turn, so that it holds up no other."""
    Delivery.objects.filter(created_at__lt=timezone.now() - KEPT).delete()
    deadline, failing = time.monotonic() + TURN, set[UUID]()
    is_open = {"channel__workspace__erase_after": None, "channel__workspace__closed_as_of": None}
    waiting = Delivery.objects.filter(**is_open).select_related("channel").order_by("attempts", "created_at")
    while time.monotonic() < deadline:
        delivery = waiting.filter(next_attempt_at__lte=timezone.now()).exclude(channel__in=failing).first()
        if delivery is None:
            return
        if not attempt(delivery):
            failing.add(delivery.channel_id)


def attempt(delivery: Delivery) -> bool:
    """Returns whether it arrived. Of two who try at once, one does nothing."""
    row, now = Delivery.objects.filter(pk=delivery.pk), timezone.now()
    as_read = row.filter(next_attempt_at=delivery.next_attempt_at, delivered_at=None)
    if not as_read.update(next_attempt_at=now + LEASE):
        return False
    failure = _failure_of(delivery)
    pause = PAUSES[delivery.attempts : delivery.attempts + 1] if failure else ()
    outcome = {
        "attempts": delivery.attempts + 1,
        "failure": failure,
        "delivered_at": None if failure else timezone.now(),
        "next_attempt_at": timezone.now() + timedelta(seconds=pause[0]) if pause else None,
    }
    row.update(**outcome)
    vars(delivery).update(outcome)
    if not failure:
        # The receiver is back, so what waits for it need wait no longer. One under way has a nearer time.
        delivery.channel.deliveries.filter(next_attempt_at__gt=timezone.now() + LEASE).update(
            next_attempt_at=now
        )
    return not failure


def new_secret() -> str:
    return SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def _failure_of(delivery: Delivery) -> str:
    channel = delivery.channel
    try:
        if channel.kind == Channel.Kind.CHAT:
            chat.send(decrypt(channel.sealed_url), "Teamlore", f"{delivery.summary}\n{delivery.data['url']}")
        else:
            _post(delivery)
    except Invalid as refusal:
        return str(refusal)
    except Exception:
        # Such as a plugin that did not expect its answer. The other channels must not wait for that.
        logger.exception("Delivery %s could not be sent.", delivery.pk)
        return "It could not be sent. The server's log says where it failed."
    return ""


def _post(delivery: Delivery) -> None:
    """As standardwebhooks.com specifies. The id stays the same from one attempt to the next."""
    message = {"type": delivery.event, "timestamp": delivery.created_at.isoformat(), "data": delivery.data}
    body, message_id, sent_at = json.dumps(message), f"msg_{delivery.pk.hex}", str(int(time.time()))
    key = base64.b64decode(decrypt(delivery.channel.sealed_secret).removeprefix(SECRET_PREFIX))
    signed = hmac.digest(key, f"{message_id}.{sent_at}.{body}".encode(), "sha256")
    headers = {
        "Content-Type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": sent_at,
        "webhook-signature": f"v1,{base64.b64encode(signed).decode()}",
    }
    answer = safe_http.exchange("POST", decrypt(delivery.channel.sealed_url), headers, body)
    if not 200 <= answer.status < 300:
        moved = " Redirects are not followed." if answer.location else ""
        raise Invalid(f"{delivery.channel.service} answered with status {answer.status}.{moved}")
