"""Everything under /scim/v2."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

from workspaces.access import Rule, declare


def base_url() -> str:
    return settings.SITE_URL + reverse("scim_root")


@csrf_exempt
@never_cache
def endpoint(request: HttpRequest, path: str = "") -> HttpResponse:
    # The library takes most of a second to load, which every command and worker would otherwise pay.
    from workspaces.scim.protocol.exchange import respond

    return respond(request, base_url(), path)


declare(endpoint, Rule.SIGNATURE)
# A provider may send a group of tens of thousands whole.
vars(endpoint)["body_megabytes"] = 5
