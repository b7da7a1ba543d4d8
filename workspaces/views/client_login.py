"""`lore login` and `lore logout`."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from allauth.account.adapter import get_adapter
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from workspaces.actions import keys
from workspaces.auth import bearer, limits
from workspaces.auth.access import Rule, UserRequest, View, declare, signed_in
from workspaces.errors import Denied, Refusal
from workspaces.models import Login
from workspaces.oauth.models import Scope
from workspaces.oauth.views import ConsentForm
from workspaces.tenancy.actors import Actor

CODES_A_MINUTE = 20
LOGINS_A_MINUTE = 20
# An office behind one address logs in together.
POLLS_A_MINUTE = 1_200
POLL_SECONDS = 1

Answer = dict[str, Any]


@signed_in
@never_cache
def confirm(request: UserRequest) -> HttpResponse:
    code = request.GET.get("code", "")
    if not code:
        return render(request, "workspaces/login_code.html")
    try:
        limits.count(f"login-codes:{request.user.pk}", CODES_A_MINUTE, "You can try {limit} codes a minute")
        return _ask(request, keys.find_waiting(code))
    except Refusal as refusal:
        context = {"code": code, "problem": str(refusal).replace("`", "")}
        return render(request, "workspaces/login_code.html", context, status=refusal.status)


def _ask(request: UserRequest, login: Login) -> HttpResponse:
    if "deny" in request.POST:
        keys.cancel_login(login)
        return render(request, "workspaces/login_done.html", {"login": login})
    form = ConsentForm(request, wants_write=True)
    form.initial["workspace"] = request.GET.get("workspace")
    if form.is_valid():
        actor = Actor.member(form.cleaned_data["workspace"])
        keys.allow_login(login, actor=actor, can_write=form.cleaned_data["access"] == Scope.WRITE)
        return render(request, "workspaces/login_done.html", {"login": login, "opened": actor.workspace})
    context = {"login": login, "is_elsewhere": login.address != get_adapter().get_client_ip(request)}
    return render(request, "workspaces/login.html", context | form.page_context)


def _endpoint(rule: Rule) -> Callable[[Callable[[HttpRequest], Answer]], View]:
    def decorate(answer: Callable[[HttpRequest], Answer]) -> View:
        @wraps(answer)
        def view(request: HttpRequest) -> JsonResponse:
            try:
                return JsonResponse(answer(request))
            except Refusal as refusal:
                return JsonResponse({"detail": str(refusal)}, status=refusal.status, headers=refusal.headers)

        return declare(csrf_exempt(require_POST(never_cache(view))), rule)

    return decorate


@_endpoint(Rule.PUBLIC)
def begin(request: HttpRequest) -> Answer:
    address = get_adapter().get_client_ip(request)
    limits.count(f"logins:{address}", LOGINS_A_MINUTE, "One address can begin {limit} logins a minute")
    login, secret = keys.begin_login(request.POST.get("machine", ""), address)
    seconds = int(Login.LIFETIME.total_seconds())
    return {"code": login.code, "secret": secret, "expires_in": seconds, "interval": POLL_SECONDS}


@_endpoint(Rule.SIGNATURE)
def fetch_key(request: HttpRequest) -> Answer:
    address = get_adapter().get_client_ip(request)
    limits.count(f"login-polls:{address}", POLLS_A_MINUTE, "One address can ask {limit} times a minute")
    made = keys.finish_login(request.POST.get("secret", ""))
    if made is None:
        return {"waiting": True}
    key, secret = made
    return {"key": secret, "workspace": key.workspace.slug, "email": key.user and key.user.email}


@_endpoint(Rule.SIGNATURE)
def log_out(request: HttpRequest) -> Answer:
    actor = bearer.authenticate(request)
    if not (actor.key and actor.user):
        raise Denied("An admin revokes a service key, on the Connect page.")
    keys.revoke_key(actor.key, actor=actor)
    return {"revoked": True}
