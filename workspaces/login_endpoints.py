"""What `lore login` and `lore logout` call by themselves, with no browser."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from allauth.account.adapter import get_adapter
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from workspaces import bearer, rates
from workspaces.access import Rule, View, declare
from workspaces.actions import keys, logins
from workspaces.errors import Denied, Refusal
from workspaces.models import Login

LOGINS_A_MINUTE = 20
# An office behind one address logs in together.
POLLS_A_MINUTE = 1_200
POLL_SECONDS = 1

Answer = dict[str, Any]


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
    rates.count(f"logins:{address}", LOGINS_A_MINUTE, "One address can begin {limit} logins a minute")
    login, secret = logins.begin_login(request.POST.get("machine", ""), address)
    seconds = int(Login.LIFETIME.total_seconds())
    return {"code": login.code, "secret": secret, "expires_in": seconds, "interval": POLL_SECONDS}


@_endpoint(Rule.SIGNATURE)
def fetch_key(request: HttpRequest) -> Answer:
    address = get_adapter().get_client_ip(request)
    rates.count(f"login-polls:{address}", POLLS_A_MINUTE, "One address can ask {limit} times a minute")
    made = logins.finish_login(request.POST.get("secret", ""))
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
