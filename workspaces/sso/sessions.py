"""What a browser's session remembers of a trip to a provider."""

import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import timedelta
from uuid import UUID

from allauth.account.adapter import get_adapter
from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone

from workspaces.auth import limits
from workspaces.crypto import digest, new_token
from workspaces.errors import Invalid
from workspaces.models import Membership, Role, User
from workspaces.sso.domain_names import domain_of
from workspaces.sso.models import Attempt, Connection

LIFETIME = timedelta(minutes=15)
# Enough for a whole office behind one address.
MOST_A_MINUTE = 120
BROWSER = "signon_browser"

# The provider is asked again after this long, so that switching someone off there takes effect.
PASS_LIFETIME = timedelta(hours=24)
PASS = "signon_pass"
BYPASSES = "signon_bypasses"


# A trip to a provider ends once, soon, and in the browser where it began. The database sees to it.


def limit_rate(request: HttpRequest) -> None:
    client = get_adapter().get_client_ip(request)
    limits.count(
        f"sign-on:{client}", MOST_A_MINUTE, "One network address may start {limit} sign-ins a minute"
    )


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
    unanswered = _open(state).filter(ticket="", connection=connection)
    if not unanswered.update(ticket=ticket, saml_response=saml_response):
        raise expired_error()
    return ticket


def finish(request: HttpRequest, connection: Connection) -> Attempt:
    ours = _open(request.GET.get("state", "")).filter(
        browser=digest(request.session.get(BROWSER, "")), connection=connection
    )
    attempt = ours.select_related("connection__workspace").first()
    # Of two requests that both found it, one deletes it.
    if attempt is None or not ours.delete()[0]:
        raise expired_error()
    return attempt


def is_state(text: str) -> bool:
    """Whether it has the form that `begin` gives. A provider's tile sends a RelayState of its own."""
    with suppress(ValueError):
        return str(UUID(text)) == text
    return False


def _open(state: str) -> QuerySet[Attempt]:
    recent = Attempt.objects.filter(created_at__gte=timezone.now() - LIFETIME)
    return recent.filter(pk=state) if is_state(state) else recent.none()


def expired_error() -> Invalid:
    return Invalid(
        f"This sign-in was used already, took too long, or began in another browser. Start again at "
        f"{settings.SITE_URL}."
    )


@dataclass(frozen=True)
class Pass:
    workspace_id: str
    connection_id: str
    # The provider's word is all that this session rests on, so it opens that workspace and nothing else.
    is_confined: bool
    opens_owners: bool
    until: float

    @classmethod
    def through(cls, connection: Connection, *, is_confined: bool) -> "Pass":
        ids = str(connection.workspace_id), str(connection.pk)
        return cls(*ids, is_confined, connection.opens_owners, time.time() + PASS_LIFETIME.total_seconds())

    def still_holds(self, user: User) -> bool:
        if time.time() >= self.until or (self.is_confined and user.is_operator):
            return False
        memberships = user.memberships.filter(
            workspace__connection=UUID(self.connection_id),
            workspace__email_domains__name=domain_of(user.email),
            workspace__email_domains__proved_at__isnull=False,
        )
        if self.is_confined and not self.opens_owners:
            memberships = memberships.exclude(role=Role.OWNER)
        return memberships.exists()


def pass_of(request: HttpRequest) -> Pass | None:
    return Pass(**request.session[PASS]) if PASS in request.session else None


def keep(request: HttpRequest, held: Pass | None) -> None:
    if held:
        request.session[PASS] = asdict(held)
    else:
        request.session.pop(PASS, None)


def confinement(request: HttpRequest) -> str | None:
    """The id of the only workspace that this session opens, if it opens only one."""
    held = pass_of(request)
    return held.workspace_id if held and held.is_confined else None


def signed_on(request: HttpRequest, membership: Membership) -> bool:
    held = pass_of(request)
    return held is not None and held.workspace_id == str(membership.workspace_id)


def note_bypass(request: HttpRequest, workspace_id: object) -> None:
    until = time.time() + PASS_LIFETIME.total_seconds()
    request.session[BYPASSES] = request.session.get(BYPASSES, {}) | {str(workspace_id): until}


def has_bypassed(request: HttpRequest, membership: Membership) -> bool:
    return request.session.get(BYPASSES, {}).get(str(membership.workspace_id), 0) > time.time()
