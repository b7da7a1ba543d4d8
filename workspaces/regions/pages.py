from django.http import HttpResponse
from django.shortcuts import render

from workspaces import scope
from workspaces.access import MemberRequest, requires
from workspaces.models import Role


@requires(Role.ADMIN)
def residency(request: MemberRequest) -> HttpResponse:
    return render(request, "workspaces/residency.html", {"actor": request.actor, "region": scope.region()})
