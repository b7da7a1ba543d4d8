"""Sign-on's guards of a workspace's pages. `config/adapter.py` has their order."""

from django.http import HttpRequest, HttpResponse

from workspaces import guards
from workspaces.actions import people
from workspaces.models import Membership, Role
from workspaces.signon import passes
from workspaces.signon.models import Connection, Hold, Requirement, proves


def confined(request: HttpRequest, membership: Membership) -> HttpResponse | None:
    if passes.confinement(request) in (None, str(membership.workspace_id)):
        return None
    return guards.stand_in(request, "signon/confined.html", membership)


def held(request: HttpRequest, membership: Membership) -> HttpResponse | None:
    if passes.signed_on(request, membership) or not Hold.objects.filter(membership=membership).exists():
        return None
    if _can_sign_on(membership):
        return guards.stand_in(request, "signon/held.html", membership)
    if people.is_verified(membership.user):
        return None
    return guards.stand_in(request, "signon/unverified.html", membership)


def required(request: HttpRequest, membership: Membership) -> HttpResponse | None:
    if passes.signed_on(request, membership) or _is_owners_way_back(request, membership):
        return None
    connection = Connection.objects.filter(workspace=membership.workspace).first()
    if connection is None or not connection.is_required:
        return None
    if proves(membership.workspace, membership.user.email):
        return guards.stand_in(request, "signon/required.html", membership)
    if connection.required_of == Requirement.EVERYONE:
        return guards.stand_in(request, "signon/shut_out.html", membership)
    return None


def second_factor(request: HttpRequest, membership: Membership) -> HttpResponse | None:
    """A provider's session may not add a factor to the account, so there the provider's own rules apply."""
    return None if passes.signed_on(request, membership) else guards.second_factor(request, membership)


def _can_sign_on(membership: Membership) -> bool:
    workspace = membership.workspace
    return Connection.objects.filter(workspace=workspace).exists() and proves(
        workspace, membership.user.email
    )


def _is_owners_way_back(request: HttpRequest, membership: Membership) -> bool:
    route = request.resolver_match.url_name if request.resolver_match else None
    # A deleted workspace has no page but the one that restores it.
    is_asking = route == "bypass_signon" or membership.workspace.erase_after is not None
    return membership.role == Role.OWNER and (is_asking or passes.has_bypassed(request, membership))
