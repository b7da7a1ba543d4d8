"""Settings, Provisioning."""

from datetime import timedelta

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db import models
from django.db.models import Case, Count, Exists, OuterRef, Q, QuerySet, Value, When
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from workspaces import seen
from workspaces.actions import seats
from workspaces.auth.access import MemberRequest, done, requires
from workspaces.errors import Invalid
from workspaces.models import Role, Workspace
from workspaces.scim import actions, tokens
from workspaces.scim.api import base_url
from workspaces.scim.models import STARTING_ROLES, ScimUser
from workspaces.seen import EditForm

REFUSALS_SHOWN_FOR = timedelta(days=7)

PAGE_SIZE = 25


class StartingRoleForm(EditForm):
    role = forms.TypedChoiceField(
        label="Role for new people",
        choices=STARTING_ROLES,
        coerce=Role,
        help_text="A group can raise it. Those who are members already keep their own.",
    )


class RosterForm(forms.Form):
    q = forms.CharField(required=False, max_length=254)
    standing = forms.CharField(required=False)


class Standing(models.TextChoices):
    WAITING = "waiting", "Needs attention"
    MEMBER = "member", "Member"
    # Active at the provider, but they left or an admin removed them.
    REMOVED = "removed", "Removed here"
    DEACTIVATED = "deactivated", "Deactivated"


def provisioned_people(workspace: Workspace, *, standing: str = "", query: str = "") -> QuerySet[ScimUser]:
    """Those who need attention come first."""
    found = _with_standing(workspace).defer("document", "terms")
    if standing in Standing.values:
        found = found.filter(standing=standing)
    if query:
        found = found.filter(Q(key__icontains=query) | Q(email__icontains=query) | Q(name__icontains=query))
    return found.order_by(Case(When(obstacle="", then=1), default=0), "key")


def count_by_standing(workspace: Workspace) -> dict[Standing, int]:
    counted = dict(_with_standing(workspace).values_list("standing").annotate(Count("pk")))
    return {standing: counted[standing] for standing in Standing if standing in counted}


def without_a_seat(workspace: Workspace) -> list[str]:
    """Their creation was refused whole, so only the audit trail knows of them."""
    refused = seats.turned_away(workspace, REFUSALS_SHOWN_FOR)
    still_out = refused.exclude(subject__in=workspace.memberships.values("user__email"))
    return list(still_out.order_by("subject").values_list("subject", flat=True).distinct())


def _with_standing(workspace: Workspace) -> QuerySet:
    return workspace.scim_users.annotate(
        standing=Case(
            When(is_active=False, then=Value(Standing.DEACTIVATED)),
            When(~Q(obstacle=""), then=Value(Standing.WAITING)),
            When(Exists(workspace.memberships.filter(user=OuterRef("user"))), then=Value(Standing.MEMBER)),
            default=Value(Standing.REMOVED),
        )
    )


@requires(Role.ADMIN)
def provisioning(request: MemberRequest) -> HttpResponse:
    # The form posts to the page itself, so that reloading it afterwards neither fails nor shows the secret.
    if request.method != "POST":
        return _render(request, "")
    _require_same_token(request)
    return _render(request, tokens.issue_token(actor=request.actor))


@requires(Role.ADMIN)
@require_POST
def revoke_token(request: MemberRequest) -> HttpResponse:
    _require_same_token(request)
    tokens.revoke_token(actor=request.actor)
    return done(request, "The token no longer works. People and groups stay as they are.", "scim")


@requires(Role.ADMIN)
@require_POST
def set_role(request: MemberRequest) -> HttpResponse:
    form = StartingRoleForm(request.POST, initial=vars(tokens.connection_of(request.actor.workspace)))
    form.require_no_clash()
    if not form.is_valid():
        raise Invalid("Choose viewer, member or curator. A group can make admins.")
    role = form.cleaned_data["role"]
    tokens.set_starting_role(role, actor=request.actor)
    return done(request, f"New people now start as {role}s.", "scim")


@requires(Role.ADMIN)
@require_POST
def retry(request: MemberRequest) -> HttpResponse:
    outcome = actions.retry_waiting(actor=request.actor)
    count = len(outcome.admitted)
    told = f"{count} {pluralize(count, 'person was,people were')} let in."
    if outcome.is_out_of_seats:
        messages.error(request, f"{told} There is no free seat for the rest.")
    elif outcome.has_more:
        messages.success(request, f"{told} Try again for the next {actions.BATCH}.")
    else:
        messages.success(request, told if count else "Nobody could be let in. Each row says why.")
    return redirect("scim", request.actor.workspace.slug)


def _require_same_token(request: MemberRequest) -> None:
    now = seen.token(tokens.connection_of(request.actor.workspace).issued_at)
    seen.require(request.POST.get("seen", ""), now, "a new token was made while you were looking.")


def _render(request: MemberRequest, secret: str) -> HttpResponse:
    workspace = request.actor.workspace
    current = tokens.connection_of(workspace)
    wanted = RosterForm(request.GET)
    query, standing = (wanted.cleaned_data[name] if wanted.is_valid() else "" for name in ("q", "standing"))
    people = provisioned_people(workspace, standing=standing, query=query)
    counts = count_by_standing(workspace)
    context = {
        "connection": current,
        "seen": seen.token(current.issued_at),
        "secret": secret,
        "base_url": base_url(),
        "role_form": StartingRoleForm(initial={"role": current.role}),
        "email_domains": workspace.email_domains.proved(),
        "group_count": workspace.scim_groups.count(),
        "without_a_seat": without_a_seat(workspace),
        "counts": counts,
        "can_retry": Standing.WAITING in counts,
        "query": query,
        "standing": standing,
        "page": Paginator(people, PAGE_SIZE).get_page(request.GET.get("page")),
    }
    return render(request, "scim/provisioning.html", context)
