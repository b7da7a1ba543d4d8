"""From a workspace's connection to the object that speaks its protocol."""

from dataclasses import dataclass

from cryptography.fernet import InvalidToken
from django.conf import settings
from django.urls import reverse

from workspaces import crypto
from workspaces.errors import Invalid
from workspaces.models import Workspace
from workspaces.sso.models import Connection, Protocol
from workspaces.sso.protocols.oidc import OpenID
from workspaces.sso.protocols.saml import Saml


@dataclass(frozen=True)
class Addresses:
    """What an admin pastes into the provider. Each workspace has its own, so no answer goes astray."""

    start: str
    redirect_uri: str
    acs_url: str
    entity_id: str

    @classmethod
    def of(cls, workspace: Workspace) -> "Addresses":
        routes = ["signon_start", "signon_return", "saml_acs", "saml_metadata"]
        start, back, acs_url, own = (
            settings.SITE_URL + reverse(route, args=[workspace.pk]) for route in routes
        )
        is_slashed = Connection.objects.filter(workspace=workspace, has_slashed_id=True).exists()
        return cls(start, back, acs_url, f"{own}/" if is_slashed else own)


def provider_of(connection: Connection) -> OpenID | Saml:
    own = Addresses.of(connection.workspace)
    if connection.protocol == Protocol.SAML:
        return Saml(entity_id=own.entity_id, acs_url=own.acs_url, **connection.config)
    try:
        secret = crypto.decrypt(connection.encrypted_secret)
    except InvalidToken:
        raise Invalid(
            "Teamlore's secret key has changed, so an admin must enter the client secret again."
        ) from None
    return OpenID(secret=secret, redirect_uri=own.redirect_uri, **connection.config)
