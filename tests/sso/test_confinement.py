"""What a session that rests on a provider's word can reach."""

import time
from datetime import timedelta

import pytest
import time_machine
from allauth.mfa.totp.internal import auth as totp
from django.urls import reverse

from tests.access.routes import all_routes
from tests.sso.company import NEWCOMER, signed_in_as, text_of, with_password
from tests.support.remote import PASSWORD
from workspaces.actions import invitations, members
from workspaces.auth.access import Rule
from workspaces.auth.accounts import password_link
from workspaces.models import Role, User
from workspaces.tenancy.actors import Actor


@pytest.fixture
def person(acme, rivals):
    """A member of both workspaces."""
    person = acme.hire("newcomer")
    members.add_member(person.user, Role.OWNER, actor=Actor.system(rivals.workspace))
    return person


def test_it_opens_its_own_workspace_and_no_other(acme, rivals, person):
    browser = acme.sign_on(NEWCOMER).client

    assert acme.opens_for(browser)
    assert browser.get(rivals.url("members")).status_code == 403
    assert browser.post(rivals.url("connect"), {"name": "Key", "can_write": "write"}).status_code == 403
    assert with_password(NEWCOMER).get(rivals.url("members")).status_code == 200


def test_its_front_door_leads_to_its_own_workspace(acme, rivals, person):
    person.user.memberships.filter(workspace=rivals.workspace).update(created_at="2000-01-01T00:00Z")

    assert acme.sign_on(NEWCOMER).client.get(reverse("home")).url == acme.workspace.get_absolute_url()


def test_of_the_accounts_own_pages_it_gets_only_the_profile_and_an_agents_consent(acme):
    browser = acme.sign_on(NEWCOMER).client
    about_account = [
        route for route in all_routes() if route.rules.get("GET") in (Rule.SIGNED_IN, Rule.OPERATOR)
    ]

    reached = {
        route.address({})
        for route in about_account
        for send in (browser.get, browser.post)
        if "This needs your own password" not in text_of(send(route.address({})))
    }

    assert {reverse("account_set_password"), reverse("mfa_add_webauthn")} < {
        r.address({}) for r in about_account
    }
    assert reached == {reverse("profile"), reverse("oauth_consent"), reverse("confirm_login")}


def test_it_accepts_no_invitation_elsewhere(acme, rivals):
    [invitation] = invitations.invite({NEWCOMER: Role.MEMBER}, actor=rivals.admin.actor)

    assert acme.sign_on(NEWCOMER).client.post(invitations.link_to(invitation)).status_code == 403
    assert not rivals.workspace.memberships.filter(user__email=NEWCOMER).exists()


def test_a_reset_link_gives_the_person_a_sign_in_of_their_own(acme, rivals, person):
    browser = acme.sign_on(NEWCOMER).client
    person.user.refresh_from_db()

    form = browser.get(password_link(person.user)).url
    browser.post(form, {"password1": PASSWORD, "password2": PASSWORD})

    assert browser.get(rivals.url("members")).status_code == 200


def test_it_stays_confined_after_a_second_factor(acme, rivals, person):
    secret = totp.generate_totp_secret()
    totp.TOTP.activate(person.user, secret)
    browser = acme.sign_on(NEWCOMER).client
    assert not acme.opens_for(browser)

    code = totp.format_hotp_value(totp.hotp_value(secret, int(time.time()) // 30))
    browser.post(reverse("mfa_authenticate"), {"code": code})

    assert acme.opens_for(browser)
    assert browser.get(rivals.url("members")).status_code == 403


def test_signing_on_again_or_from_someone_elses_session_does_not_widen_it(acme, rivals, person):
    browser = acme.hire("colleague").browser

    for _ in range(2):
        acme.sign_on(NEWCOMER, browser)
        assert signed_in_as(browser) == NEWCOMER
        assert browser.get(rivals.url("members")).status_code == 403


def test_an_operator_is_not_signed_in_but_can_add_the_provider_to_their_password(acme, person):
    User.objects.filter(email=NEWCOMER).update(is_operator=True)
    acme.require()
    assert "This account runs Teamlore" in text_of(acme.sign_on(NEWCOMER))

    browser = with_password(NEWCOMER)
    assert not acme.opens_for(browser)
    acme.sign_on(NEWCOMER, browser)

    assert acme.opens_for(browser)
    assert browser.get(reverse("admin:index")).status_code == 200


ENDINGS = {
    "the provider is removed": lambda acme: acme.team.admin.submit("remove_signon"),
    "the domain is removed": lambda acme: acme.team.admin.submit("remove_email_domain", acme.domain.pk),
    "they become the operator": lambda acme: User.objects.filter(email=NEWCOMER).update(is_operator=True),
    "they become an owner": lambda acme: acme.workspace.memberships.update(role=Role.OWNER),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_it_ends_when_its_grounds_do(company, oidc_provider, ending):
    company.connect(oidc_provider, company.team.admin)
    browser = company.sign_on(NEWCOMER).client
    assert signed_in_as(browser) == NEWCOMER

    ENDINGS[ending](company)

    assert signed_in_as(browser) is None


def test_it_lasts_a_day(acme):
    browser = acme.sign_on(NEWCOMER).client

    with time_machine.travel(timedelta(hours=23)):
        assert signed_in_as(browser) == NEWCOMER
    with time_machine.travel(timedelta(hours=25)):
        assert signed_in_as(browser) is None


def test_the_providers_rules_stand_in_for_a_required_second_factor(acme, person):
    acme.workspace.requires_second_factor = True
    acme.workspace.save()

    assert acme.opens_for(acme.sign_on(NEWCOMER).client)
    assert not acme.opens_for(with_password(NEWCOMER))
