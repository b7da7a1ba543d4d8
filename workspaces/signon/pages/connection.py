"""Setting up a workspace's provider, testing it and requiring it."""

from collections.abc import Callable

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from workspaces import seen
from workspaces.access import MemberRequest, requires
from workspaces.errors import Invalid
from workspaces.forms import refusals_on
from workspaces.models import Role
from workspaces.signon import passes
from workspaces.signon.actions import connections
from workspaces.signon.forms import OidcForm, PolicyForm, SamlForm
from workspaces.signon.models import Connection, Protocol
from workspaces.signon.pages import trips
from workspaces.signon.pages.settings import seen_token, to_overview
from workspaces.signon.providers import Addresses


@requires(Role.ADMIN)
def set_up_oidc(request: MemberRequest) -> HttpResponse:
    return _set_up(request, Protocol.OIDC, OidcForm, connections.connect_oidc)


@requires(Role.ADMIN)
def set_up_saml(request: MemberRequest) -> HttpResponse:
    return _set_up(request, Protocol.SAML, SamlForm, connections.connect_saml)


@requires(Role.ADMIN)
@require_POST
def run_test(request: MemberRequest) -> HttpResponse:
    return trips.leave_for(request, connections.connection_of(request.actor), is_test=True)


@requires(Role.ADMIN)
@require_POST
def set_policy(request: MemberRequest) -> HttpResponse:
    form = PolicyForm(request.POST, initial=vars(connections.connection_of(request.actor)))
    form.require_no_clash()
    if not form.is_valid():
        raise Invalid("Choose whom sign-on is required of, and a role for newcomers.")
    connections.set_policy(actor=request.actor, **form.cleaned_data)
    return to_overview(request, "The sign-on rules are saved.")


@requires(Role.ADMIN)
@require_POST
def disconnect(request: MemberRequest) -> HttpResponse:
    _require_same_provider(request, connections.connection_of(request.actor))
    connections.disconnect(actor=request.actor)
    return to_overview(request, "Single sign-on is removed.")


@requires(Role.OWNER)
@require_POST
def bypass(request: MemberRequest) -> HttpResponse:
    connections.bypass(actor=request.actor)
    passes.note_bypass(request, request.actor.workspace.pk)
    return redirect("signon", request.actor.workspace.slug)


def _set_up(
    request: MemberRequest,
    protocol: Protocol,
    form_class: type[forms.Form],
    connect: Callable[..., Connection],
) -> HttpResponse:
    connection = Connection.objects.filter(workspace=request.actor.workspace).first()
    current = connection if connection and connection.protocol == protocol else None
    # Shown again, the form stands for the provider that it then names.
    now = {"seen": seen_token(connection)}
    form = form_class(
        request.POST.dict() | now if request.POST else None, initial=now | (current.config if current else {})
    )
    if form.is_valid():
        with refusals_on(form):
            _require_same_provider(request, connection)
            del form.cleaned_data["seen"]
            saved = connect(actor=request.actor, **form.cleaned_data)
            return to_overview(
                request, "Nothing has changed." if saved.tested_at else "Saved. Now run the test."
            )
    own = Addresses.of(request.actor.workspace)
    context = {"form": form, "protocol": protocol, "connection": connection, "current": current, "own": own}
    return render(request, f"signon/{protocol}.html", context)


def _require_same_provider(request: MemberRequest, connection: Connection | None) -> None:
    now = f"It is now {connection.config.get('issuer', connection)}." if connection else "It was removed."
    news = f"someone changed the provider while you had this open. {now}"
    seen.require(request.POST.get("seen", ""), seen_token(connection), news)
