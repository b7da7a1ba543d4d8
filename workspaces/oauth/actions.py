"""A grant's life: approved, traded for tokens again and again, and ended."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from workspaces.actions import keys
from workspaces.actions.audit import record
from workspaces.auth import bearer
from workspaces.crypto import digest
from workspaces.oauth import addresses
from workspaces.oauth.models import Client, Grant, Token
from workspaces.tenancy.actors import Actor

LIFETIMES = {
    Token.Kind.CODE: timedelta(minutes=5),
    Token.Kind.ACCESS: timedelta(hours=1),
    Token.Kind.REFRESH: timedelta(days=30),
}
# Each process of Codex or Claude Code keeps the refresh token that it started with, and uses it when it next
# has work, which may be after a long weekend.
REUSE_GRACE = timedelta(days=7)


@transaction.atomic
def approve(
    client: Client, *, actor: Actor, can_write: bool, code: str, redirect_uri: str, code_challenge: str
) -> Grant:
    key, _ = keys.create_key(client.name, actor=actor, can_write=can_write)
    grant = Grant.objects.create(
        key=key,
        client=client,
        resource=addresses.resource(),
        redirect_uri=redirect_uri,
        code_challenge=code_challenge,
    )
    keep(grant, Token.Kind.CODE, code)
    record("grant.approved", f"{client} at {grant.destination}", actor=actor)
    return grant


def keep(grant: Grant, kind: Token.Kind, secret: str) -> None:
    grant.tokens.create(kind=kind, digest=digest(secret), expires_at=timezone.now() + LIFETIMES[kind])


def find_tradable(kind: Token.Kind, secret: str, client: Client) -> Token | None:
    """A code or refresh token whose grant still opens its workspace."""
    tokens = Token.objects.filter(kind=kind, grant__client=client, grant__resource=addresses.resource())
    token = tokens.select_related("grant__key").filter(digest=digest(secret)).first()
    return token if token and not token.is_expired and bearer.is_in_force(token.grant.key) else None


@transaction.atomic
def spend(token: Token) -> bool:
    """Whether it may be traded now. A late replay means that someone has a copy, so it ends the grant."""
    Grant.objects.select_for_update().get(pk=token.grant_id)
    token.refresh_from_db(fields=["spent_at"])
    if token.spent_at is None:
        Token.objects.filter(pk=token.pk).update(spent_at=timezone.now())
        return True
    if token.kind == Token.Kind.REFRESH and timezone.now() - token.spent_at < REUSE_GRACE:
        return True
    _end(token.grant, "Teamlore (a token was used twice)")
    return False


def give_up(secret: str, client: Client) -> None:
    """The client signs out. Any of a grant's tokens ends all of it."""
    if grant := client.grants.filter(tokens__digest=digest(secret)).first():
        _end(grant, f"{client} (signed out)")


def end_lapsed() -> None:
    """A grant with no token left can never work again, so it leaves the Connect page."""
    Token.objects.filter(expires_at__lte=timezone.now()).delete()
    has_tokens = Exists(Token.objects.filter(grant=OuterRef("pk")))
    for grant in Grant.objects.filter(~has_tokens, key__revoked_at=None).select_related("key__workspace"):
        _end(grant, "Teamlore (the sign-in lapsed)")


def _end(grant: Grant, label: str) -> None:
    keys.revoke_key(grant.key, actor=Actor.system(grant.key.workspace, label))
