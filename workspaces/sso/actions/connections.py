"""Setting up a workspace's identity provider, testing it, and requiring it."""

from typing import Any

from django.db import transaction
from django.utils import timezone

from workspaces import crypto
from workspaces.actions import seats
from workspaces.actions.audit import record
from workspaces.errors import Conflict, Invalid
from workspaces.models import Role
from workspaces.sso import safe_http
from workspaces.sso.models import JOINING_ROLES, Connection, Protocol, Requirement, proves
from workspaces.sso.protocols import oidc, saml
from workspaces.tenancy.actors import Actor


def connection_of(actor: Actor) -> Connection:
    if connection := Connection.objects.filter(workspace=actor.workspace).first():
        return connection
    raise Conflict("Set up a provider first.")


def connect_oidc(*, issuer: str, client_id: str, secret: str, actor: Actor) -> Connection:
    """An empty secret keeps the stored one."""
    actor.require(Role.ADMIN)
    config = oidc.discover(issuer) | {"client_id": client_id}
    return _connect(Protocol.OIDC, config, secret, actor)


def connect_saml(*, metadata_url: str = "", metadata: str = "", actor: Actor) -> Connection:
    actor.require(Role.ADMIN)
    if bool(metadata_url) == bool(metadata):
        raise Invalid("Give either the metadata's URL or its XML.")
    xml = safe_http.get(metadata_url).body if metadata_url else metadata.encode()
    return _connect(Protocol.SAML, saml.read_metadata(xml), "", actor)


@transaction.atomic
def record_test(revision: int, *, claims: dict[str, str], failure: str, actor: Actor) -> None:
    connection = _locked(actor)
    if connection.revision != revision:
        raise Conflict("The provider's settings changed during the test. Run it again.")
    connection.tested_at, connection.test_claims, connection.test_failure = timezone.now(), claims, failure
    connection.opens_owners |= actor.role == Role.OWNER and not failure
    connection.save()
    record("signon.test_failed" if failure else "signon.test_passed", connection, actor=actor)


@transaction.atomic
def set_policy(*, role: str, required_of: str, actor: Actor) -> None:
    connection = _locked(actor)
    if role not in dict(JOINING_ROLES):
        raise Invalid("Newcomers can be viewers, members or curators.", field="role")
    if role != connection.role:
        record("signon.role_changed", role, actor=actor)
    if required_of != connection.required_of:
        _check_requirement(connection, Requirement(required_of), actor)
        _record_requirement(required_of, actor)
    connection.role, connection.required_of = role, required_of
    connection.save()


@transaction.atomic
def forget_test(*, actor: Actor) -> None:
    """What the test showed no longer holds, and without it sign-on cannot be required."""
    actor.require(Role.ADMIN)
    connections = Connection.objects.filter(workspace=actor.workspace)
    if connections.exclude(required_of=Requirement.NOBODY).update(required_of=Requirement.NOBODY):
        _record_requirement(Requirement.NOBODY, actor)
    connections.update(tested_at=None, test_failure="", test_claims={})


@transaction.atomic
def disconnect(*, actor: Actor) -> None:
    """It ends every session that came through the provider."""
    connection = _locked(actor)
    record("signon.removed", connection, actor=actor)
    connection.delete()


def bypass(*, actor: Actor) -> None:
    """The way back in when the provider is down or set up wrongly."""
    actor.require(Role.OWNER)
    record("signon.bypassed", actor.workspace, actor=actor)


@transaction.atomic
def _connect(protocol: Protocol, config: dict[str, Any], secret: str, actor: Actor) -> Connection:
    workspace = actor.workspace
    seats.lock(workspace)
    connection = Connection.objects.filter(workspace=workspace).first() or Connection(workspace=workspace)
    if (connection.protocol, connection.config) == (protocol, config):
        if not secret:
            return connection
    elif protocol == Protocol.OIDC and not secret:
        # Or an admin could have the stored secret sent to a server of their own.
        raise Invalid("Enter the secret that goes with this issuer and client.", field="secret")
    else:
        connection.opens_owners = False
    if connection.has_slashed_id:
        is_same_issuer = config["issuer"] == connection.config["issuer"]
        connection.has_slashed_id = protocol == Protocol.SAML and is_same_issuer
    connection.protocol, connection.config = protocol, config
    connection.encrypted_secret = crypto.encrypt(secret) if secret else ""
    connection.opens_owners |= actor.role == Role.OWNER
    connection.revision += 1
    connection.save()
    record("signon.configured", connection, actor=actor)
    forget_test(actor=actor)
    connection.refresh_from_db()
    return connection


def _locked(actor: Actor) -> Connection:
    actor.require(Role.ADMIN)
    seats.lock(actor.workspace)
    return connection_of(actor)


def _check_requirement(connection: Connection, required_of: Requirement, actor: Actor) -> None:
    if required_of == Requirement.NOBODY:
        return
    if not connection.has_passed:
        raise Invalid(
            "Sign-on can be required once a test of these settings has passed.", field="required_of"
        )
    is_outsider = actor.user is not None and not proves(actor.workspace, actor.user.email)
    if required_of == Requirement.EVERYONE and is_outsider and actor.role != Role.OWNER:
        raise Invalid("That would shut you out: your address is in no proved domain.", field="required_of")


def _record_requirement(required_of: str, actor: Actor) -> None:
    if required_of == Requirement.NOBODY:
        record("signon.optional", actor.workspace, actor=actor)
    else:
        record("signon.required", f"of {required_of}", actor=actor)
