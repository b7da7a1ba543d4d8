"""The page on which a person lets `lore login` into one of their workspaces."""

from allauth.account.adapter import get_adapter
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from workspaces import rates
from workspaces.access import UserRequest, memberships_in_sight, obstacle_for, signed_in
from workspaces.actions import logins
from workspaces.actors import Actor
from workspaces.errors import Refusal
from workspaces.models import Login
from workspaces.oauth.consent import ConsentForm
from workspaces.oauth.models import Scope

CODES_A_MINUTE = 20


@signed_in
@never_cache
def confirm(request: UserRequest) -> HttpResponse:
    code = request.GET.get("code", "")
    if not code:
        return render(request, "workspaces/login_code.html")
    try:
        rates.count(f"login-codes:{request.user.pk}", CODES_A_MINUTE, "You can try {limit} codes a minute")
        return _ask(request, logins.find_waiting(code))
    except Refusal as refusal:
        context = {"code": code, "problem": str(refusal).replace("`", "")}
        return render(request, "workspaces/login_code.html", context, status=refusal.status)


def _ask(request: UserRequest, login: Login) -> HttpResponse:
    if "deny" in request.POST:
        logins.cancel_login(login)
        return render(request, "workspaces/login_done.html", {"login": login})
    memberships = memberships_in_sight(request).order_by("workspace__is_sample", "created_at")
    offered = [one for one in memberships if obstacle_for(request, one) is None]
    form = ConsentForm(request.POST or None, memberships=offered, wants_write=True)
    form.initial["workspace"] = request.GET.get("workspace")
    if form.is_valid():
        actor = Actor.member(form.cleaned_data["workspace"])
        logins.allow_login(login, actor=actor, can_write=form.cleaned_data["access"] == Scope.WRITE)
        return render(request, "workspaces/login_done.html", {"login": login, "opened": actor.workspace})
    context = {
        "login": login,
        "is_elsewhere": login.address != get_adapter().get_client_ip(request),
        "form": form if offered else None,
        "withheld": [one.workspace for one in memberships if one not in offered],
    }
    return render(request, "workspaces/login.html", context)
