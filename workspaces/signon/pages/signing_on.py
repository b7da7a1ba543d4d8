"""Through a workspace's provider."""

from dataclasses import asdict
from uuid import UUID

from allauth.account.adapter import get_adapter
from allauth.account.utils import perform_login
from django.conf import settings
from django.contrib.auth import logout
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt

from workspaces.access import UserRequest, public
from workspaces.actors import Actor
from workspaces.errors import Clash, Refusal
from workspaces.models import Membership, Workspace
from workspaces.signon import attempts, passes
from workspaces.signon.actions import admitting, connections
from workspaces.signon.models import Attempt, Connection, Hold, Protocol
from workspaces.signon.pages import trips
from workspaces.signon.protocols import saml
from workspaces.signon.providers import Addresses, provider_of


@trips.step
def start(request: UserRequest, workspace_id: UUID) -> HttpResponse:
    return trips.leave_for(request, get_object_or_404(Connection, workspace=workspace_id))


@public
def metadata(request: UserRequest, workspace_id: UUID) -> HttpResponse:
    own = Addresses.of(get_object_or_404(Workspace, pk=workspace_id))
    return HttpResponse(saml.own_metadata(own.entity_id, own.acs_url), content_type="application/xml")


@csrf_exempt
@trips.step
def receive_saml(request: UserRequest, workspace_id: UUID) -> HttpResponse:
    """A POST from another site brings no cookie, so the browser is sent on to a GET that does."""
    connection = get_object_or_404(Connection, workspace=workspace_id, protocol=Protocol.SAML)
    state = request.POST.get("RelayState", "")
    if not attempts.is_state(state):
        # A tile on the provider's dashboard. Nothing ties its assertion to this browser, so ask for another.
        page = state.removeprefix(settings.SITE_URL)
        query = {"next": page} if page.startswith("/w/") else {}
        return redirect(reverse("signon_start", args=[workspace_id], query=query))
    ticket = attempts.park(
        state, request.POST.get("SAMLResponse", "").replace("\0", ""), connection=connection
    )
    return redirect(reverse("signon_return", args=[workspace_id], query={"state": state, "code": ticket}))


@trips.step
def come_back(request: UserRequest, workspace_id: UUID) -> HttpResponse:
    connection = get_object_or_404(Connection, workspace=workspace_id)
    attempt = attempts.finish(request, connection=connection)
    if attempt.revision != connection.revision:
        raise Clash("The provider's settings have just changed. Start again.")
    if attempt.is_test:
        return _finish_test(request, connection, attempt)
    claims = provider_of(connection).claims(attempt, request.GET)
    membership = admitting.admit(connection, claims, signed_in=trips.own_sign_in(request))
    page = trips.landing(attempt.next_url, is_newcomer=membership.created_at > attempt.created_at)
    return _sign_in(request, connection, membership, page or connection.workspace.get_absolute_url())


def _sign_in(request: UserRequest, connection: Connection, membership: Membership, page: str) -> HttpResponse:
    user = membership.user
    if user == trips.own_sign_in(request):
        passes.keep(request, passes.Pass.through(connection, is_confined=False))
        return redirect(page)
    logout(request)
    confined = passes.Pass.through(connection, is_confined=True)
    if Hold.objects.filter(membership=membership).exists():
        # The account's second factor may be a stranger's too, and must not keep the rightful person out.
        get_adapter().login(request, user)
        passes.keep(request, confined)
        return redirect(page)
    return perform_login(request, user, redirect_url=page, signal_kwargs={passes.PASS: asdict(confined)})


def _finish_test(request: UserRequest, connection: Connection, attempt: Attempt) -> HttpResponse:
    tester = get_object_or_404(Membership, workspace=connection.workspace, user=request.user.pk)
    shown, failure = {}, ""
    try:
        claims = provider_of(connection).claims(attempt, request.GET)
        shown = claims.shown()
        admitting.vouched_address(connection, claims)
    except Refusal as refusal:
        failure = str(refusal)
    connections.record_test(attempt.revision, claims=shown, failure=failure, actor=Actor.member(tester))
    return redirect(reverse("signon", args=[connection.workspace.slug], fragment="provider"))
