"""GitHub, Google and Microsoft, with their addresses pointed at providers on loopback."""

import flask
import oidc_provider_mock
import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.test import Client
from django.urls import reverse

from tests.sso.company import NEWCOMER, account, destination, signed_in_as, text_of, with_password
from tests.sso.loopback import OTHER_SITE, web_server
from tests.sso.providers import OidcProvider, query_of
from workspaces.actions import invitations, people
from workspaces.models import Role, User
from workspaces.sso.protocols.oidc import (
    KINDS,
    PERSONAL_MICROSOFT_ACCOUNTS,
    GitHubClient,
    MicrosoftClient,
    discover,
)


@pytest.fixture(scope="module")
def public():
    """Like Google and Microsoft, it needs no nonce in the code flow."""
    with web_server(oidc_provider_mock.app(require_client_registration=True), OTHER_SITE) as url:
        yield OidcProvider(url)


@pytest.fixture
def through(company, public, settings, monkeypatch):
    found = discover(public.url)
    monkeypatch.setattr("allauth.socialaccount.providers.google.views.ID_TOKEN_ISSUER", found["issuer"])
    for name in ("google", "microsoft"):
        monkeypatch.setattr(
            KINDS[name].oauth2_adapter_class, "authorize_url", found["authorization_endpoint"]
        )
        monkeypatch.setattr(KINDS[name].oauth2_adapter_class, "access_token_url", found["token_endpoint"])
    monkeypatch.setattr(MicrosoftClient, "id_token_issuer", found["issuer"])

    def sign_in(name, email=NEWCOMER, browser=None, subject="someone", **claims):
        callback = f"{settings.SITE_URL}/accounts/with/{name}/callback/"
        settings.PUBLIC_PROVIDERS = {name: public.register(callback, "client_secret_post")}
        browser = browser or Client()
        url = destination(browser.get(reverse("public_start", args=[name])))
        claims = {"email": email, "email_verified": True} | claims
        return browser.get(public.authorize(url, subject, claims), follow=True)

    return sign_in


def test_only_those_that_the_operator_switched_on_are_offered(team, client, settings):
    settings.PUBLIC_PROVIDERS = {"github": {"client_id": "id", "secret": "secret"}}
    page = text_of(client.get(reverse("account_login")))

    assert "Continue with GitHub" in page
    assert "Google" not in page
    assert client.get(reverse("public_start", args=["google"])).status_code == 404


def test_an_uninvited_stranger_gets_an_account_only_where_sign_up_is_open(through, settings):
    assert "Sign-up is by invitation" in text_of(through("google"))
    assert not User.objects.filter(email=NEWCOMER).exists()

    settings.OPEN_SIGNUP = True

    assert signed_in_as(through("google").client) == NEWCOMER


def test_an_invitation_lets_a_newcomer_in(through, company):
    invitations.invite({NEWCOMER: Role.CURATOR}, actor=company.system)

    assert "is verified" in text_of(through("google", email_verified=False))
    assert company.opens_for(through("google").client)
    assert company.role_of(NEWCOMER) == "curator"


def test_a_domain_with_auto_join_lets_a_newcomer_in(through, company):
    company.team.admin.submit("auto_join", company.domain.pk, role="viewer")

    assert company.opens_for(through("google").client)


def test_a_known_identity_outlasts_a_change_of_address(through):
    account(NEWCOMER, verified=True)
    through("google")

    assert signed_in_as(through("google", "renamed@elsewhere.example").client) == NEWCOMER
    assert signed_in_as(through("google", "renamed@elsewhere.example", subject="another").client) is None


@pytest.mark.parametrize("is_operator", [False, True])
def test_a_doubtful_or_an_operators_account_is_connected_only_by_its_holder(through, is_operator):
    user = account(NEWCOMER, verified=is_operator)
    User.objects.filter(pk=user.pk).update(is_operator=is_operator)
    assert "has an account already" in text_of(through("google"))

    through("google", browser=with_password(NEWCOMER))

    assert people.is_verified(user)
    assert signed_in_as(through("google").client) == NEWCOMER


def test_it_is_no_way_around_required_sign_on(through, acme):
    people.mark_verified(acme.hire("newcomer").user)
    acme.require()

    browser = through("google").client

    assert signed_in_as(browser) == NEWCOMER
    assert not acme.opens_for(browser)


@pytest.mark.parametrize(
    ("claims", "signed_in"),
    [
        ({"tid": "any"}, None),
        ({"xms_edov": True}, NEWCOMER),
        ({"tid": PERSONAL_MICROSOFT_ACCOUNTS}, NEWCOMER),
    ],
)
def test_microsoft_is_believed_only_about_addresses_that_it_has_checked(through, claims, signed_in):
    account(NEWCOMER, verified=True)

    assert signed_in_as(through("microsoft", **claims).client) == signed_in


def test_microsofts_issuer_is_the_tenants_own():
    assert MicrosoftClient(None).issuer_of({"tid": "7"}) == "https://login.microsoftonline.com/7/v2.0"


def test_a_token_of_another_issuer_is_not_microsofts(through, monkeypatch):
    account(NEWCOMER, verified=True)
    monkeypatch.setattr(MicrosoftClient, "id_token_issuer", "https://another.example")

    assert "did not confirm this sign-in" in text_of(through("microsoft", xms_edov=True))


def test_a_letter_that_lowers_to_anothers_address_opens_nothing(through):
    account("kim@acme.example", verified=True)

    assert "is not an e-mail address" in text_of(through("google", "\N{KELVIN SIGN}im@acme.example"))


def test_a_refusal_is_explained_once_and_only_to_the_browser_that_asked(team, client, settings):
    settings.PUBLIC_PROVIDERS = {"github": {"client_id": "id", "secret": "secret"}}
    asked = query_of(destination(client.get(reverse("public_start", args=["github"]))))
    back = asked["redirect_uri"], {"state": asked["state"], "error": "access_denied"}

    assert (asked["scope"], asked["code_challenge_method"]) == ("user:email", "S256")
    assert "another browser" in text_of(Client().get(*back))
    assert "refused (access_denied)" in text_of(client.get(*back))
    assert "used already" in text_of(client.get(*back))


@pytest.mark.parametrize("name", ["google", "microsoft"])
def test_an_account_that_was_linked_before_the_upgrade_still_signs_in(through, name):
    user = account(NEWCOMER, verified=True)
    connection.check_constraints()
    before = MigrationExecutor(connection).migrate([("signon", "0002_keep_entity_ids")]).apps
    before.get_model("signon.Identity").objects.create(user_id=user.pk, provider=name, subject="someone")
    before.get_model("signon.Attempt").objects.create(public_provider=name)

    MigrationExecutor(connection).migrate([("signon", "0003_social_accounts")])

    assert signed_in_as(through(name, "renamed@elsewhere.example").client) == NEWCOMER


@pytest.mark.parametrize("is_verified", [True, False])
def test_github_is_believed_about_its_verified_primary_address(
    company, client, settings, monkeypatch, is_verified
):
    account(NEWCOMER, verified=True)
    emails = [{"email": "old@acme.example", "primary": False, "verified": True}]
    answers = {
        "/token": {"access_token": "token"},
        "/user": {"id": 7, "login": "newcomer", "name": None, "email": "public@acme.example"},
        "/user/emails": [*emails, {"email": NEWCOMER, "primary": True, "verified": is_verified}],
    }
    app = flask.Flask("github")
    app.before_request(lambda: answers[flask.request.path])

    with web_server(app, OTHER_SITE) as url:
        paths = {"access_token_url": "/token", "profile_url": "/user", "emails_url": "/user/emails"}
        for name, path in paths.items():
            monkeypatch.setattr(GitHubClient, name, url + path)
        settings.PUBLIC_PROVIDERS = {"github": {"client_id": "id", "secret": "secret"}}
        asked = query_of(destination(client.get(reverse("public_start", args=["github"]))))
        client.get(asked["redirect_uri"], {"state": asked["state"], "code": "code"})

    assert signed_in_as(client) == (NEWCOMER if is_verified else None)
