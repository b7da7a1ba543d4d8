"""Says where a workspace's content is stored and processed, from the settings that decide it."""

from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import render

from memories.encoding.choice import ENDPOINTS, chosen
from workspaces import scope
from workspaces.access import MemberRequest, requires
from workspaces.models import Role
from workspaces.regions import catalogue


@requires(Role.ADMIN)
def residency(request: MemberRequest) -> HttpResponse:
    region, encoder = scope.region(), chosen()
    context = {
        "actor": request.actor,
        "region": region,
        "encoder": encoder,
        "encoder_host": encoder.provider and urlsplit(encoder.url or ENDPOINTS[encoder.provider]).hostname,
        "neighbours": [other for other in catalogue.here() if other != region],
        "sends_mail": settings.SENDS_MAIL,
    }
    return render(request, "workspaces/residency.html", context)
