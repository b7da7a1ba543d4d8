"""Keys, and how to hand one to an agent."""

from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST

from workspaces.access import MemberRequest, back, requires
from workspaces.actions import keys
from workspaces.clients import PLACEHOLDER, setups
from workspaces.forms import KeyForm
from workspaces.models import Role


@requires(Role.VIEWER)
def connect(request: MemberRequest) -> HttpResponse:
    actor = request.actor
    form = KeyForm(request.POST or None, may_write=actor.is_at_least(Role.MEMBER))
    own_keys = actor.workspace.keys.filter(user=request.user, revoked_at=None)
    key, secret = own_keys.order_by("created_at").last(), ""
    if form.is_valid():
        key, secret = keys.create_key(actor=actor, **form.cleaned_data)
    context = {
        "form": form,
        "key": key,
        "secret": secret,
        "setups": setups(f"{settings.SITE_URL}/mcp", secret or PLACEHOLDER),
        "keys": keys.visible_keys(actor).filter(revoked_at=None),
    }
    return render(request, "workspaces/connect.html", context)


@requires(Role.VIEWER)
def key_status(request: MemberRequest, key_id: UUID) -> HttpResponse:
    key = get_object_or_404(keys.visible_keys(request.actor), pk=key_id)
    return render(request, "workspaces/_key_status.html", {"key": key})


@requires(Role.VIEWER)
@require_POST
def revoke_key(request: MemberRequest, key_id: UUID) -> HttpResponseBase:
    key = get_object_or_404(keys.visible_keys(request.actor), pk=key_id)
    keys.revoke_key(key, actor=request.actor)
    messages.success(request, f"“{key}” is revoked and no longer works.")
    return back(request)
