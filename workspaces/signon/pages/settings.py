"""The Sign-on tab: a workspace's e-mail domains, and the state of its provider."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from workspaces import seen
from workspaces.access import MemberRequest, requires
from workspaces.forms import refusals_on
from workspaces.models import Role
from workspaces.signon.actions import domains
from workspaces.signon.forms import EmailDomainForm, PolicyForm
from workspaces.signon.models import JOINING_ROLES, Connection, EmailDomain
from workspaces.signon.names import domain_of
from workspaces.signon.providers import Addresses


@requires(Role.ADMIN)
def overview(request: MemberRequest) -> HttpResponse:
    workspace = request.actor.workspace
    form = EmailDomainForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            domains.claim_domain(form.cleaned_data["name"], actor=request.actor)
            return to_overview(request, "Add the DNS record, then check it.")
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
    return render(request, "signon/settings.html", context)


@requires(Role.ADMIN)
@require_POST
def prove_domain(request: MemberRequest, email_domain_id: UUID) -> HttpResponse:
    domain = _domain(request, email_domain_id)
    domains.prove_domain(domain, actor=request.actor)
    return to_overview(request, f"{domain} is proved.")


@requires(Role.ADMIN)
@require_POST
def auto_join(request: MemberRequest, email_domain_id: UUID) -> HttpResponse:
    domain, role = _domain(request, email_domain_id), request.POST.get("role", "")
    news = f"auto-join for {domain} was changed while you were looking."
    seen.require(request.POST.get("seen", ""), seen.token(domain.auto_join_role), news)
    joined = domains.set_auto_join(domain, role, actor=request.actor)
    told = f"Verified addresses at {domain} join as {role}s." if role else f"Auto-join is off for {domain}."
    return to_overview(
        request, f"{told} {joined} {pluralize(joined, 'has,have')} just joined." if joined else told
    )


@requires(Role.ADMIN)
@require_POST
def remove_domain(request: MemberRequest, email_domain_id: UUID) -> HttpResponse:
    domain = _domain(request, email_domain_id)
    domains.remove_domain(domain, actor=request.actor)
    return to_overview(request, f"{domain} is removed.")


def seen_token(connection: Connection | None) -> str:
    return seen.token(connection.pk, connection.revision) if connection else seen.token()


def to_overview(request: MemberRequest, message: str) -> HttpResponse:
    messages.success(request, message)
    return redirect("signon", request.actor.workspace.slug)


def _domain(request: MemberRequest, email_domain_id: UUID) -> EmailDomain:
    return get_object_or_404(request.actor.workspace.email_domains, pk=email_domain_id)
