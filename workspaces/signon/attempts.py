"""A trip to a provider ends once, soon, and in the browser where it began. The database sees to it."""

from contextlib import suppress
from datetime import timedelta
from uuid import UUID

from allauth.account.adapter import get_adapter
from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone

from workspaces import rates
from workspaces.errors import Invalid
from workspaces.signon.models import Attempt, Connection
from workspaces.tokens import digest, new_token

LIFETIME = timedelta(minutes=15)
# Enough for a whole office behind one address.
MOST_A_MINUTE = 120
BROWSER = "signon_browser"


def limit_rate(request: HttpRequest) -> None:
    client = get_adapter().get_client_ip(request)
    rates.count(f"sign-on:{client}", MOST_A_MINUTE, "One network address may start {limit} sign-ins a minute")


def begin(request: HttpRequest, connection: Connection, *, next_url: str, is_test: bool) -> Attempt:
    limit_rate(request)
    Attempt.objects.filter(created_at__lt=timezone.now() - LIFETIME).delete()
    browser = digest(request.session.setdefault(BROWSER, new_token()))
    return connection.attempts.create(
        revision=connection.revision, browser=browser, next_url=next_url, is_test=is_test
    )


def park(state: str, saml_response: str, connection: Connection) -> str:
    """Keeps a SAML response, which comes without cookies, and returns the ticket that fetches it."""
    ticket = new_token()
    if (
        not _open(state)
        .filter(ticket="", connection=connection)
        .update(ticket=ticket, saml_response=saml_response)
    ):
        raise run_out()
    return ticket


def finish(request: HttpRequest, connection: Connection) -> Attempt:
    ours = _open(request.GET.get("state", "")).filter(
        browser=digest(request.session.get(BROWSER, "")), connection=connection
    )
    attempt = ours.select_related("connection__workspace").first()
    # Of two requests that both found it, one deletes it.
    if attempt is None or not ours.delete()[0]:
        raise run_out()
    return attempt


def is_state(text: str) -> bool:
    """Whether it has the form that `begin` gives. A provider's tile sends a RelayState of its own."""
    with suppress(ValueError):
        return str(UUID(text)) == text
    return False


def _open(state: str) -> QuerySet[Attempt]:
    recent = Attempt.objects.filter(created_at__gte=timezone.now() - LIFETIME)
    return recent.filter(pk=state) if is_state(state) else recent.none()


def run_out() -> Invalid:
    return Invalid(
        f"This sign-in was used already, took too long, or began in another browser. Start again at "
        f"{settings.SITE_URL}."
    )
