"""Connecting an agent, with `lore`, with a key or by signing in, and the list of those that are connected."""

from typing import Any
from uuid import UUID

from django import forms
from django.conf import settings
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from workspaces.access import MemberRequest, back, requires
from workspaces.actions import keys
from workspaces.actors import Actor
from workspaces.models import Domain, Key, Login, Role
from workspaces.oauth import addresses
from workspaces.pages import setups


class KeyForm(forms.Form):
    name = forms.CharField(max_length=80, widget=forms.TextInput({"placeholder": "Claude Code on my laptop"}))
    can_write = forms.TypedChoiceField(
        label="Access",
        choices=[("write", "Read and write"), ("read", "Read only")],
        coerce=lambda value: value == "write",
    )
    days = forms.TypedChoiceField(
        label="Expires",
        choices=[("", "Never"), (7, "In 7 days"), (30, "In 30 days"), (90, "In 90 days"), (365, "In a year")],
        coerce=int,
        empty_value=None,
        required=False,
    )

    def __init__(self, *args: Any, actor: Actor) -> None:
        super().__init__(*args)
        if not actor.is_at_least(Role.MEMBER):
            self.fields["can_write"].initial, self.fields["can_write"].disabled = "read", True
        # Both are read even where the page hides them: ignoring one would make a wider key than was asked.
        self.fields["domains"] = forms.ModelMultipleChoiceField(
            Domain.objects.filter(pk__in=actor.domains),
            label="Limit it to",
            required=False,
            widget=forms.CheckboxSelectMultiple({"class": "choices"}),
            help_text="With none chosen, it reaches every domain that you do.",
            error_messages={"invalid_choice": "A key can only reach domains that you can."},
        )
        self.fields["is_service"] = forms.BooleanField(
            label="Make it a service key, for CI",
            required=False,
            help_text="It belongs to the workspace, takes no seat, and outlasts whoever made it. "
            "It reaches a restricted domain only if limited to it.",
        )


@requires(Role.VIEWER)
def connect(request: MemberRequest) -> HttpResponse:
    ways = {"lore": _with_lore, "key": _with_a_key, "sign-in": _by_signing_in}
    way = "key" if request.POST else request.GET.get("by", "")
    way = way if way in ways else "lore"
    context = ways[way](request) | {"way": way, "keys": _live_keys(request.actor)}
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


def _with_lore(request: MemberRequest) -> dict[str, Any]:
    actor = request.actor
    return {
        "key": _live_keys(actor).filter(user=actor.user, name__startswith=Login.KEY_NAME).first(),
        "installations": setups.installations(settings.SITE_URL + reverse("client_download")),
        "login": f"lore login {settings.SITE_URL} --workspace {actor.workspace.slug}",
        "setups": setups.client_setups(),
    }


def _with_a_key(request: MemberRequest) -> dict[str, Any]:
    actor = request.actor
    form = KeyForm(request.POST or None, actor=actor)
    key, secret = _live_keys(actor).filter(user=actor.user, grant=None).first(), ""
    if form.is_valid():
        key, secret = keys.create_key(actor=actor, **form.cleaned_data)
    ready = setups.key_setups(addresses.resource(), secret or setups.PLACEHOLDER)
    return {"form": form, "key": key, "secret": secret, "setups": ready}


def _by_signing_in(request: MemberRequest) -> dict[str, Any]:
    key = _live_keys(request.actor).filter(user=request.actor.user, grant__isnull=False).first()
    return {"key": key, "setups": setups.sign_in_setups(addresses.resource())}


def _live_keys(actor: Actor) -> QuerySet[Key]:
    return keys.visible_keys(actor).filter(revoked_at=None).select_related("grant")
