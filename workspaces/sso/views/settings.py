"""Settings, Sign-on."""

from collections.abc import Callable
from uuid import UUID

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from workspaces import seen
from workspaces.auth.access import MemberRequest, done, requires
from workspaces.errors import Invalid
from workspaces.forms import refusals_on
from workspaces.models import Role
from workspaces.sso import sessions
from workspaces.sso.actions import connections, domains
from workspaces.sso.domain_names import domain_of
from workspaces.sso.models import JOINING_ROLES, Connection, EmailDomain, Protocol, Requirement
from workspaces.sso.providers import Addresses
from workspaces.sso.views import login


class EmailDomainForm(forms.Form):
    name = forms.CharField(
        label="Add a domain", max_length=320, widget=forms.TextInput({"placeholder": "example.com"})
    )


class ProviderForm(forms.Form):
    """Not an `EditForm`: one admin's secret must never be joined to another's issuer."""

    seen = seen.field()


class OidcForm(ProviderForm):
    issuer = forms.CharField(max_length=2000, widget=forms.URLInput({"placeholder": "https://"}))
    client_id = forms.CharField(label="Client ID", max_length=500)
    secret = forms.CharField(
        label="Client secret",
        max_length=2000,
        required=False,
        help_text="It is stored encrypted, and not shown again.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


class SamlForm(ProviderForm):
    metadata_url = forms.CharField(
        label="Metadata URL",
        max_length=2000,
        required=False,
        widget=forms.URLInput({"placeholder": "https://"}),
    )
    metadata = forms.CharField(
        label="Or the metadata's XML",
        required=False,
        widget=forms.Textarea({"rows": 5, "spellcheck": "false"}),
    )


class PolicyForm(seen.EditForm):
    required_of = forms.ChoiceField(label="Required of", choices=Requirement.choices)
    role = forms.ChoiceField(label="Newcomers' role", choices=JOINING_ROLES)


@requires(Role.ADMIN)
def overview(request: MemberRequest) -> HttpResponse:
    workspace = request.actor.workspace
    form = EmailDomainForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            domains.claim_domain(form.cleaned_data["name"], actor=request.actor)
            return done(request, "Add the DNS record, then check it.", "signon")
    connection = Connection.objects.filter(workspace=workspace).first()
    proved = set(workspace.email_domains.proved().values_list("name", flat=True))
    emails = workspace.memberships.values_list("user__email", flat=True)
    context = {
        "form": form,
        "email_domains": workspace.email_domains.all(),
        "has_proved": bool(proved),
        "outsiders": sum(domain_of(email) not in proved for email in emails),
        "roles": JOINING_ROLES,
        "connection": connection,
        "seen": seen_token(connection),
        "claims": sorted(connection.test_claims.items()) if connection else [],
        "policy_form": connection and PolicyForm(initial=vars(connection)),
        "own": Addresses.of(workspace),
    }
    return render(request, "sso/settings.html", context)


@requires(Role.ADMIN)
@require_POST
def prove_domain(request: MemberRequest, email_domain_id: UUID) -> HttpResponse:
    domain = _domain(request, email_domain_id)
    domains.prove_domain(domain, actor=request.actor)
    return done(request, f"{domain} is proved.", "signon")


@requires(Role.ADMIN)
@require_POST
def auto_join(request: MemberRequest, email_domain_id: UUID) -> HttpResponse:
    domain, role = _domain(request, email_domain_id), request.POST.get("role", "")
    news = f"auto-join for {domain} was changed while you were looking."
    seen.require(request.POST.get("seen", ""), seen.token(domain.auto_join_role), news)
    joined = domains.set_auto_join(domain, role, actor=request.actor)
    told = f"Verified addresses at {domain} join as {role}s." if role else f"Auto-join is off for {domain}."
    if joined:
        told += f" {joined} {pluralize(joined, 'has,have')} just joined."
    return done(request, told, "signon")


@requires(Role.ADMIN)
@require_POST
def remove_domain(request: MemberRequest, email_domain_id: UUID) -> HttpResponse:
    domain = _domain(request, email_domain_id)
    domains.remove_domain(domain, actor=request.actor)
    return done(request, f"{domain} is removed.", "signon")


def seen_token(connection: Connection | None) -> str:
    return seen.token(connection.pk, connection.revision) if connection else seen.token()


def _domain(request: MemberRequest, email_domain_id: UUID) -> EmailDomain:
    return get_object_or_404(request.actor.workspace.email_domains, pk=email_domain_id)


@requires(Role.ADMIN)
def set_up_oidc(request: MemberRequest) -> HttpResponse:
    return _set_up(request, Protocol.OIDC, OidcForm, connections.connect_oidc)


@requires(Role.ADMIN)
def set_up_saml(request: MemberRequest) -> HttpResponse:
    return _set_up(request, Protocol.SAML, SamlForm, connections.connect_saml)


@requires(Role.ADMIN)
@require_POST
def run_test(request: MemberRequest) -> HttpResponse:
    return login.leave_for(request, connections.connection_of(request.actor), is_test=True)


@requires(Role.ADMIN)
@require_POST
def set_policy(request: MemberRequest) -> HttpResponse:
    form = PolicyForm(request.POST, initial=vars(connections.connection_of(request.actor)))
    form.require_no_clash()
    if not form.is_valid():
        raise Invalid("Choose whom sign-on is required of, and a role for newcomers.")
    connections.set_policy(actor=request.actor, **form.cleaned_data)
    return done(request, "The sign-on rules are saved.", "signon")


@requires(Role.ADMIN)
@require_POST
def disconnect(request: MemberRequest) -> HttpResponse:
    _require_same_provider(request, connections.connection_of(request.actor))
    connections.disconnect(actor=request.actor)
    return done(request, "Single sign-on is removed.", "signon")


@requires(Role.OWNER)
@require_POST
def bypass(request: MemberRequest) -> HttpResponse:
    connections.bypass(actor=request.actor)
    sessions.note_bypass(request, request.actor.workspace.pk)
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
            told = "Nothing has changed." if saved.tested_at else "Saved. Now run the test."
            return done(request, told, "signon")
    own = Addresses.of(request.actor.workspace)
    context = {"form": form, "protocol": protocol, "connection": connection, "current": current, "own": own}
    return render(request, f"sso/{protocol}.html", context)


def _require_same_provider(request: MemberRequest, connection: Connection | None) -> None:
    now = f"It is now {connection.config.get('issuer', connection)}." if connection else "It was removed."
    news = f"someone changed the provider while you had this open. {now}"
    seen.require(request.POST.get("seen", ""), seen_token(connection), news)
