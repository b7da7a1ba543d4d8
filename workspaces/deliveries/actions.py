"""An admin's acts on channels."""

from typing import Any

from django.db import transaction
from django.utils import timezone

from workspaces.actions.audit import record
from workspaces.auth import limits
from workspaces.crypto import encrypt
from workspaces.deliveries import chat, sending
from workspaces.deliveries.models import Channel, Delivery, Event
from workspaces.errors import Conflict, Invalid
from workspaces.models import Role
from workspaces.sso import safe_http
from workspaces.tenancy.actors import Actor

MOST_CHANNELS = 20
TESTS_A_MINUTE = 20


def add_channel(*, name: str, kind: str, url: str, events: list[str], actor: Actor) -> tuple[Channel, str]:
    """Returns it and, for a webhook, the secret with which its receiver checks what comes."""
    actor.require(Role.ADMIN)
    if actor.workspace.channels.count() >= MOST_CHANNELS:
        raise Conflict(f"A workspace has at most {MOST_CHANNELS} channels. Remove one first.")
    try:
        service = chat.check(url) if kind == Channel.Kind.CHAT else safe_http.check(url)
    except Invalid as refusal:
        raise Invalid(str(refusal), field="url") from None
    secret = sending.new_secret() if kind == Channel.Kind.WEBHOOK else ""
    with transaction.atomic():
        channel = actor.workspace.channels.create(
            name=name or service[:60],
            kind=kind,
            service=service,
            events=events,
            sealed_url=encrypt(url),
            sealed_secret=secret and encrypt(secret),
        )
        record("channel.added", f"{channel} ({service})", actor=actor)
    return channel, secret


@transaction.atomic
def change_channel(channel: Channel, *, actor: Actor, **changes: Any) -> None:
    actor.require(Role.ADMIN)
    if not changes:
        return
    # It hears of what comes from now on, and not of all since it last listened.
    taken_up = set(changes.get("events", ())) - set(channel.events)
    marks = {"told_until": Event.REVIEW, "digest_sent_at": Event.DIGEST}
    since = {mark: timezone.now() for mark, event in marks.items() if event in taken_up}
    Channel.objects.filter(pk=channel.pk).update(**changes, **since)
    record("channel.changed", f"{channel}: {', '.join(changes)}", actor=actor)


@transaction.atomic
def replace_secret(channel: Channel, *, actor: Actor) -> str:
    actor.require(Role.ADMIN)
    if channel.kind != Channel.Kind.WEBHOOK:
        raise Invalid("Only a webhook has a secret.")
    secret = sending.new_secret()
    Channel.objects.filter(pk=channel.pk).update(sealed_secret=encrypt(secret))
    record("channel.secret_replaced", channel, actor=actor)
    return secret


@transaction.atomic
def remove_channel(channel: Channel, *, actor: Actor) -> None:
    actor.require(Role.ADMIN)
    record("channel.removed", channel, actor=actor)
    channel.delete()


def send_test(channel: Channel, *, actor: Actor) -> Delivery:
    _allow_attempt(actor)
    summary = "This is a test, sent from the channel's page."
    (delivery,) = sending.announce([channel], Event.TEST, summary, channel.get_absolute_url())
    sending.attempt(delivery)
    return delivery


def send_again(delivery: Delivery, *, actor: Actor) -> None:
    _allow_attempt(actor)
    if delivery.delivered_at:
        raise Conflict("That one has arrived meanwhile.")
    sending.attempt(delivery)


def _allow_attempt(actor: Actor) -> None:
    """These are sent while the admin waits, and so hold one of the server's threads."""
    actor.require(Role.ADMIN)
    limits.count(f"deliveries:{actor.workspace.pk}", TESTS_A_MINUTE, "That is over {limit} attempts a minute")
