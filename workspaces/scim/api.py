"""Everything under /scim/v2."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

from workspaces.auth.access import Rule, declare
from workspaces.auth.bearer import LAST_USE_PRECISION, digest_in, require_open
from workspaces.errors import Unauthenticated
from workspaces.models import Role
from workspaces.scim.models import Connection
from workspaces.tenancy.actors import Actor

ADVICE = "An admin makes one under Settings, Provisioning."


def authenticate(request: HttpRequest) -> Actor:
    if not (digest := digest_in(request)):
        raise Unauthenticated(f"Send a SCIM token as 'Authorization: Bearer TOKEN'. {ADVICE}")
    holders = Connection.objects.filter(digest=digest)
    connection = holders.select_related("workspace").first()
    if connection is None:
        raise Unauthenticated(f"This SCIM token is not known, or was replaced or revoked. {ADVICE}")
    if connection.workspace.erase_after:
        raise Unauthenticated("This token's workspace has been deleted. An owner can still restore it.")
    require_open(connection.workspace)
    if not connection.last_used_at or timezone.now() - connection.last_used_at > LAST_USE_PRECISION:
        holders.update(last_used_at=timezone.now())
    return Actor(connection.workspace, Role(connection.issuer_role), label="SCIM")


def base_url() -> str:
    return settings.SITE_URL + reverse("scim_root")


@csrf_exempt
@never_cache
def endpoint(request: HttpRequest, path: str = "") -> HttpResponse:
    # The library takes most of a second to load, which every command and worker would otherwise pay.
    from workspaces.scim.protocol import respond

    return respond(request, base_url(), path)


declare(endpoint, Rule.SIGNATURE)
# A provider may send a group of tens of thousands whole.
vars(endpoint)["body_megabytes"] = 5
