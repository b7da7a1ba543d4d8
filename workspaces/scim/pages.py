"""Settings, Provisioning."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from workspaces import seen
from workspaces.access import MemberRequest, requires
from workspaces.errors import Invalid
from workspaces.models import Role
from workspaces.scim import roster
from workspaces.scim.actions import connection, waiting
from workspaces.scim.endpoint import base_url
from workspaces.scim.forms import RosterForm, StartingRoleForm

PAGE_SIZE = 25


@requires(Role.ADMIN)
def provisioning(request: MemberRequest) -> HttpResponse:
    # The form posts to the page itself, so that reloading it afterwards neither fails nor shows the secret.
    if request.method != "POST":
        return _render(request, "")
    _require_same_token(request)
    return _render(request, connection.issue_token(actor=request.actor))


@requires(Role.ADMIN)
@require_POST
def revoke_token(request: MemberRequest) -> HttpResponse:
    _require_same_token(request)
    connection.revoke_token(actor=request.actor)
    messages.success(request, "The token no longer works. People and groups stay as they are.")
    return redirect("scim", request.actor.workspace.slug)


@requires(Role.ADMIN)
@require_POST
def set_role(request: MemberRequest) -> HttpResponse:
    form = StartingRoleForm(request.POST, initial=vars(connection.connection_of(request.actor.workspace)))
    form.require_no_clash()
    if not form.is_valid():
        raise Invalid("Choose viewer, member or curator. A group can make admins.")
    role = form.cleaned_data["role"]
    connection.set_starting_role(role, actor=request.actor)
    messages.success(request, f"New people now start as {role}s.")
    return redirect("scim", request.actor.workspace.slug)


@requires(Role.ADMIN)
@require_POST
def retry(request: MemberRequest) -> HttpResponse:
    outcome = waiting.retry_waiting(actor=request.actor)
    count = len(outcome.admitted)
    told = f"{count} {pluralize(count, 'person was,people were')} let in."
    if outcome.is_out_of_seats:
        messages.error(request, f"{told} There is no free seat for the rest.")
    elif outcome.has_more:
        messages.success(request, f"{told} Try again for the next {waiting.BATCH}.")
    else:
        messages.success(request, told if count else "Nobody could be let in. Each row says why.")
    return redirect("scim", request.actor.workspace.slug)


def _require_same_token(request: MemberRequest) -> None:
    now = seen.token(connection.connection_of(request.actor.workspace).issued_at)
    seen.require(request.POST.get("seen", ""), now, "a new token was made while you were looking.")


def _render(request: MemberRequest, secret: str) -> HttpResponse:
    workspace = request.actor.workspace
    current = connection.connection_of(workspace)
    wanted = RosterForm(request.GET)
    query, standing = (wanted.cleaned_data[name] if wanted.is_valid() else "" for name in ("q", "standing"))
    people = roster.people(workspace, standing=standing, query=query)
    counts = roster.counts(workspace)
    context = {
        "connection": current,
        "seen": seen.token(current.issued_at),
        "secret": secret,
        "base_url": base_url(),
        "role_form": StartingRoleForm(initial={"role": current.role}),
        "email_domains": workspace.email_domains.proved(),
        "group_count": workspace.scim_groups.count(),
        "without_a_seat": roster.without_a_seat(workspace),
        "counts": counts,
        "can_retry": roster.Standing.WAITING in counts,
        "query": query,
        "standing": standing,
        "page": Paginator(people, PAGE_SIZE).get_page(request.GET.get("page")),
    }
    return render(request, "scim/provisioning.html", context)
