"""The pages outside a workspace, those that stand in for its pages, and errors."""

from unittest import mock

import psycopg
from allauth.account.models import EmailAddress, EmailConfirmationHMAC
from allauth.mfa.models import Authenticator
from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret
from django.conf import settings
from django.db import transaction
from django.test import Client, override_settings
from django.urls import reverse
from django.utils import timezone

from billing.models import Plan
from config.manual import pages as manual
from config.ops.backups import schedule
from tests.billing.fake import Stripe
from tests.billing.fake_api import KEY, application
from tests.billing.shop import SECRET, Shop, as_operator
from tests.oauth.agent import Agent, register
from tests.pages.content import AWKWARD
from tests.pages.stops import Stop, cookies_of
from tests.sso.company import Company, account, with_password
from tests.sso.loopback import web_server
from tests.support.cast import Team
from tests.support.remote import PASSWORD
from workspaces import crypto
from workspaces.actions import invitations, keys, workspaces
from workspaces.admin import site
from workspaces.auth.accounts import password_link
from workspaces.models import Role
from workspaces.regions.relocation.models import Stage
from workspaces.sso.models import Connection, Hold, Requirement
from workspaces.tenancy.outages import DatabaseAway

LONG = AWKWARD[0].cut(60)
SIGNED_OUT = ["login", "signup", "inactive", "reset_password", "reset_password_done"]
SIGNED_OUT += ["reset_password_from_key_done", "email_verification_sent"]


def entrances():
    """In this order: the first owner's link lasts until there is an operator."""
    team = Team(f"Entrances {LONG}")
    for part in (
        _signed_out,
        _account,
        _second_factor,
        _agents,
        _errors,
        _sign_on,
        _billing,
        _moving,
        _operator,
        _closed,
    ):
        yield from part(team)


def recorded(name, response):
    assert response.status_code != 302, name
    address = response.wsgi_request.get_full_path()
    answer = {"body": response.text, "headers": dict(response.headers)}
    cookies = {key: one.value for key, one in response.client.cookies.items() if key.startswith("teamlore")}
    return Stop(name, address, cookies, response.status_code, answer)


def _signed_out(team):
    yield recorded("first_owner", Client().get(workspaces.first_owner_link()))
    yield from (Stop(name, reverse(f"account_{name}")) for name in SIGNED_OUT)
    yield Stop("home", "/")
    yield recorded(
        "login-refused", Client().post(reverse("account_login"), {"login": "a@example.com", "password": "x"})
    )
    with override_settings(OPEN_SIGNUP=True, SENDS_MAIL=True):
        Client().post(reverse("account_reset_password"), {"email": team.viewer.user.email})
        team.viewer.browser.post(reverse("account_email"))
        yield from (
            recorded(f"{name}-open", Client().get(reverse(f"account_{name}")))
            for name in ("signup", "reset_password")
        )
    yield recorded("choose_password", Client().get(password_link(team.member.user), follow=True))
    (invitation,) = invitations.invite({f"{LONG}@example.com".lower(): Role.MEMBER}, actor=team.owner.actor)
    yield recorded("join", Client().get(invitations.link_to(invitation)))
    yield Stop("join-run-out", reverse("join", args=["x"]), status=404)
    yield Stop("api_docs", reverse("api_docs"))
    yield from (
        Stop(f"manual-{name.replace('/', '-')}", manual.url_of(file))
        for name, file in manual.sources().items()
    )
    yield Stop("manual-search", reverse("manual_search") + "?q=restore+a+backup")


def _account(team):
    cookies = cookies_of(team.owner.browser)
    for name in ("profile", "erase_account", "new_workspace", "account_logout"):
        yield Stop(name, reverse(name), cookies)
    address, _ = EmailAddress.objects.get_or_create(user=team.owner.user, email=team.owner.user.email)
    yield Stop(
        "confirm_address",
        reverse("account_confirm_email", args=[EmailConfirmationHMAC(address).key]),
        cookies,
    )


def _second_factor(team):
    user = account("guarded@example.com", verified=True)
    browser = with_password(user.email)
    browser.post(reverse("account_reauthenticate"), {"password": PASSWORD})
    for name in ("account_change_password", "account_reauthenticate", "mfa_index", "mfa_activate_totp"):
        yield recorded(name, browser.get(reverse(name)))
    TOTP.activate(user, generate_totp_secret())
    RecoveryCodes.activate(user)
    yield recorded("mfa_authenticate", with_password(user.email).get(reverse("mfa_authenticate")))
    for name in (
        "reauthenticate",
        "deactivate_totp",
        "view_recovery_codes",
        "generate_recovery_codes",
        "add_webauthn",
    ):
        yield recorded(f"mfa_{name}", browser.get(reverse(f"mfa_{name}")))
    passkey = Authenticator.objects.create(user=user, type="webauthn", data={"name": LONG, "credential": {}})
    yield recorded("mfa_index-on", browser.get(reverse("mfa_index")))
    yield recorded("mfa_list_webauthn", browser.get(reverse("mfa_list_webauthn")))
    for name in ("mfa_edit_webauthn", "mfa_remove_webauthn"):
        yield recorded(name, browser.get(reverse(name, args=[passkey.pk])))
    # The made-up passkey has no credential to offer.
    with mock.patch("allauth.mfa.webauthn.internal.auth.get_credentials", return_value=[]):
        yield recorded("mfa_reauthenticate_webauthn", browser.get(reverse("mfa_reauthenticate_webauthn")))


def _agents(team):
    browser, cookies = team.owner.browser, cookies_of(team.owner.browser)
    website = "https://agent.example.com/callback"
    agent = Agent(team.owner, register(client_name=LONG, redirect_uris=[website]).json()["client_id"])
    yield Stop("consent", agent.link(redirect_uri=website, resource=None), cookies)
    yield Stop(
        "consent-refused",
        agent.link(redirect_uri=website, resource=None, response_type="token"),
        cookies,
        400,
    )
    yield Stop("device-code", reverse("confirm_login"), cookies)
    asking = f"{reverse('confirm_login')}?code={keys.begin_login(LONG, '192.0.2.1')[0].code}"
    yield recorded("device-confirm", browser.get(asking))
    yield recorded("device-done", browser.post(asking, {"workspace": team.workspace.slug, "access": "write"}))
    yield recorded(
        "connect-key", browser.post(team.url("connect"), {"name": LONG, "can_write": "write", "days": ""})
    )


def _errors(team):
    browser, page = team.owner.browser, team.url("memories")
    yield recorded("error-400", Client().get(page, headers={"Host": "unknown.example"}))
    yield Stop("error-403", team.url("audit"), cookies_of(team.viewer.browser), 403)
    yield recorded("error-csrf", Client(enforce_csrf_checks=True).post(reverse("account_login")))
    yield Stop("error-404", "/nothing/", status=404)
    yield recorded("error-413", browser.post(team.url("write"), {"body": "x" * 2**21}))
    with override_settings(ACCOUNT_RATE_LIMITS={"reset_password": "1/m/ip"}):
        asking = [
            Client().post(reverse("account_reset_password"), {"email": "a@example.com"}) for _ in range(2)
        ]
        yield recorded("error-429", asking[-1])
    browser.raise_request_exception = False
    away = DatabaseAway("default", psycopg.OperationalError("The tour causes this."))
    for name, fault in (("error-500", RuntimeError("The tour causes this.")), ("error-503", away)):
        with mock.patch("memories.search.terms.terms", side_effect=fault):
            yield recorded(name, browser.get(page))
    browser.raise_request_exception = True
    yield recorded("write-refused", browser.post(team.url("write"), {"title": "A title", "body": ""}))


def _sign_on(_):
    company = Company(team := Team("Signed on"), "company.example")
    colleague, start = company.hire("colleague"), reverse("signon_start", args=[team.workspace.pk])
    config = {"issuer": "https://id.company.example", "client_id": "sample"}
    config |= dict.fromkeys(["authorization_endpoint", "token_endpoint", "jwks_uri"], config["issuer"])
    tested = {"tested_at": timezone.now(), "test_claims": {"email": colleague.user.email}}
    connection = Connection.objects.create(
        workspace=team.workspace,
        protocol="oidc",
        config=config,
        encrypted_secret=crypto.encrypt("sample"),
        **tested,
    )
    yield recorded("signon-connected", team.owner.visit("signon"))
    yield recorded("scim-token", team.owner.submit("scim"))
    leaving = recorded("signon-leaving", Client().get(start))
    # Or the browser would leave for the made-up provider.
    leaving.recorded["body"] = leaving.recorded["body"].replace('http-equiv="refresh"', 'name="refresh"')
    yield leaving
    yield recorded("signon-refused", Client().get(reverse("signon_return", args=[team.workspace.pk])))
    connection.required_of = Requirement.EVERYONE
    connection.save()
    yield recorded("signon-required", colleague.visit("overview"))
    yield recorded("signon-shut-out", team.owner.visit("overview"))
    Hold.objects.create(membership=colleague.membership)
    yield recorded("signon-held", colleague.visit("overview"))


def _billing(_):
    stripe, team = Stripe(), Team("Paying")
    with (
        web_server(application(stripe)) as stripe.url,
        override_settings(STRIPE_API_URL=stripe.url, STRIPE_SECRET_KEY=KEY, STRIPE_WEBHOOK_SECRET=SECRET),
    ):
        shop = Shop(team, stripe)
        yield recorded("billing-free", team.owner.visit("billing"))
        shop.buy(shop.basic, 3)
        yield recorded("billing-change", shop.quote(shop.large, 5))
        shop.fail_payment()
        yield recorded("billing-unpaid", team.owner.visit("billing"))
    # Otherwise its limits would fall on the tour's other workspaces.
    Plan.objects.update(is_default=False)


def _moving(_):
    team = Team("Moving")
    far = {"LABEL": "Europe (Frankfurt)", "DATABASE": "default", "URL": "", "OUTSIDE_ENCODER": True}
    move = {"source": team.workspace.region, "target": "eu", "starter_name": LONG, "rows": 48_000}
    # Taken back, or a worker would take these moves up.
    with override_settings(REGIONS=settings.REGIONS | {"eu": far}), transaction.atomic():
        team.workspace.moves.create(number=1, stage=Stage.UNDONE, cause="An owner cancelled it.", **move)
        pages = [recorded("residency-regions", team.owner.visit("residency"))]
        team.workspace.moves.create(number=2, stage=Stage.COPYING, rows_done=20_000, **move)
        pages.append(recorded("residency-moving", team.owner.visit("residency")))
        transaction.set_rollback(True)
    # Its next poll would find no move, and reload the page.
    pages[1].recorded["body"] = pages[1].recorded["body"].replace("every 2s", "every 600s")
    return pages


def _operator(team):
    team.admin.user.is_operator = True
    team.admin.user.save()
    overdue = schedule.Alert("There is no backup of the database.", schedule.how_to_schedule("default"))
    with mock.patch.object(schedule, "for_pages", return_value=[overdue]):
        yield recorded("backups-overdue", team.admin.visit("overview"))
    cookies = cookies_of(as_operator())
    yield Stop("admin", reverse("admin:index"), cookies)
    yield Stop("admin-app", reverse("admin:app_list", args=["workspaces"]), cookies)
    yield Stop("admin-refused", reverse("admin:login"), cookies_of(team.owner.browser), 403)
    for model in site._registry:
        name = f"{model._meta.app_label}_{model._meta.model_name}"
        yield Stop(f"admin-{name}", reverse(f"admin:{name}_changelist"), cookies)
        yield Stop(
            f"admin-{name}-one", reverse(f"admin:{name}_change", args=[model.objects.first().pk]), cookies
        )


def _closed(_):
    team = Team("Closed")
    team.workspace.requires_second_factor = True
    team.workspace.save()
    yield recorded("second-factor-required", team.owner.visit("overview"))
    team.workspace.requires_second_factor = False
    team.workspace.save()
    yield recorded("deleted", team.owner.submit("delete_workspace", name="Closed"))
