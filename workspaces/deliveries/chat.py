"""Messages to chat services. Apprise words each service's request, and `safe_http` makes it."""

import io
import sys
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import partialmethod
from typing import Any, cast

import requests

from workspaces.errors import Invalid
from workspaces.sso import safe_http

# Apprise can also run programs, write files and open sockets of its own. These speak HTTP alone.
SERVICES = {
    "NotifySlack": "Slack",
    "NotifyWorkflows": "Microsoft Teams",
    "NotifyDiscord": "Discord",
    "NotifyGoogleChat": "Google Chat",
    "NotifyMattermost": "Mattermost",
    "NotifyRocketChat": "Rocket.Chat",
    "NotifyZulip": "Zulip",
    "NotifyWebexTeams": "Webex",
    "NotifyTelegram": "Telegram",
    "NotifyNtfy": "ntfy",
    "NotifyGotify": "Gotify",
    "NotifyJSON": "JSON",
    "NotifyAppriseAPI": "Apprise API",
}
UNKNOWN = f"That is not an address of a service that Teamlore sends to: {', '.join(SERVICES.values())}."

Exchange = Callable[[requests.PreparedRequest], safe_http.Answer]
_exchange: ContextVar[Exchange] = ContextVar("exchange")


class Guarded(requests.adapters.BaseAdapter):
    def send(self, request: requests.PreparedRequest, *args: Any, **kwargs: Any) -> requests.Response:
        answer, response = _exchange.get()(request), requests.Response()
        response.status_code, response.url, response.raw = answer.status, answer.url, io.BytesIO(answer.body)
        return response

    def close(self) -> None:
        pass


class GuardedRequests:
    """Takes the place of the `requests` module in a plugin, since Apprise cannot be given a session."""

    codes, exceptions, RequestException = requests.codes, requests.exceptions, requests.RequestException

    def request(self, method: str, url: str, **options: Any) -> requests.Response:
        with requests.Session() as session:
            session.trust_env = False
            session.adapters = {"": Guarded()}
            return session.request(method, url, **options)

    get, post = partialmethod(request, "GET"), partialmethod(request, "POST")


def check(url: str) -> str:
    """Returns the service's name. It learns where the message would go, and connects to nothing."""

    def look(request: requests.PreparedRequest) -> safe_http.Answer:
        safe_http.check(str(request.url))
        raise requests.ConnectionError

    plugin = _plugin(url)
    _notify(plugin, "Teamlore", "Teamlore", look)
    return SERVICES[type(plugin).__name__]


def send(url: str, title: str, body: str) -> None:
    statuses = []

    def exchange(request: requests.PreparedRequest) -> safe_http.Answer:
        headers = {name: str(value) for name, value in request.headers.items() if name != "Accept-Encoding"}
        # Only an attachment would be a stream, and none is sent.
        content = cast(bytes | None, request.body.encode() if isinstance(request.body, str) else request.body)
        answer = safe_http.exchange(str(request.method), str(request.url), headers, content)
        statuses.append(answer.status)
        return answer

    if not _notify(_plugin(url), title, body, exchange):
        raise Invalid(f"The service refused it{f', with status {statuses[-1]}' if statuses else ''}.")


def _notify(plugin: Any, title: str, body: str, exchange: Exchange) -> bool:
    refusals = []

    def noting(request: requests.PreparedRequest) -> safe_http.Answer:
        try:
            return exchange(request)
        except Invalid as refusal:
            refusals.append(refusal)
            # The one kind of error that every plugin expects.
            raise requests.ConnectionError from None

    token = _exchange.set(noting)
    try:
        is_sent = bool(plugin.notify(title=title, body=body))
    finally:
        _exchange.reset(token)
    if refusals:
        raise refusals[0]
    return is_sent


def _plugin(url: str) -> Any:
    # It loads over a hundred plugins, which a process that sends nothing has no use for.
    import apprise
    from apprise.plugins import N_MGR, url_to_dict

    settings = None
    with suppress(TypeError, ValueError):
        settings = url_to_dict(url)
    if not settings or N_MGR[settings["schema"]].__name__ not in SERVICES:
        raise Invalid(UNKNOWN, field="url")
    if settings.get("template"):
        raise Invalid("Leave the template out: it would be read from the server's disk.", field="url")
    # No image from Apprise's own site is linked to.
    asset = apprise.AppriseAsset(app_id="Teamlore", app_desc="Teamlore", image_url_mask="", image_url_logo="")
    plugin = apprise.Apprise.instantiate(settings, asset=asset)
    if plugin is None:
        raise Invalid("A part of that address is missing or malformed. Copy it again, whole.", field="url")
    vars(sys.modules[type(plugin).__module__])["requests"] = GuardedRequests()
    return plugin
