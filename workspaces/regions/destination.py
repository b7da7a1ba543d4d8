"""Which region a request is for, told from its address and its key alone."""

from django.db.models import Q
from django.http import HttpRequest
from django.urls import Resolver404, resolve

from workspaces import bearer
from workspaces.models import Workspace
from workspaces.regions import catalogue

AGENTS_ROUTES = ("/api/", "/mcp")


def region_of(request: HttpRequest) -> catalogue.Region | None:
    """None if any node can answer it, if only with a refusal."""
    which = _workspace_of(request)
    name = which and Workspace.objects.filter(which).values_list("region", flat=True).first()
    return catalogue.get(name) if name else None


def _workspace_of(request: HttpRequest) -> Q | None:
    try:
        # Kept on the request, so that one that is passed on is logged under its route.
        request.resolver_match = resolve(request.path_info)
    except Resolver404:
        return None
    parts = request.resolver_match.kwargs
    if "workspace" in parts:
        return Q(slug=parts["workspace"])
    if "workspace_id" in parts:
        return Q(pk=parts["workspace_id"])
    if request.path_info.startswith(AGENTS_ROUTES) and (found := bearer.workspace_id_behind(request)):
        return Q(pk=found)
    return None
