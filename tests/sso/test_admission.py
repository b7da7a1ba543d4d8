"""Whom a workspace's provider may sign in."""

import pytest
from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret
from django.test import Client
from django.urls import reverse

from tests.sso.company import NEWCOMER, Company, account, destination, signed_in_as, text_of, with_password
from workspaces.actions import invitations, members, people, seats
from workspaces.actions.workspaces import delete_workspace
from workspaces.errors import Denied
from workspaces.models import Role, User
from workspaces.sso.actions.domains import vouch_for_domain
from workspaces.sso.actions.sign_in import vouched_address
from workspaces.sso.protocols.claims import Claims


def test_a_work_address_on_the_sign_in_page_leads_to_its_own_provider(acme, rivals, client):
    others = Company(rivals, "rivals.example")
    others.connect(acme.provider)

    def submit(address, **more):
        return client.post(reverse("account_login"), {"login": address, **more})

    assert acme.terms["client_id"] in destination(submit(" Anyone@ACME.example "))
    assert others.terms["client_id"] in destination(submit("a@rivals.example", password="saved", provider=""))
    assert "has no single sign-on" in text_of(submit("a@elsewhere.example"))
    assert "This address has single sign-on" in text_of(submit(NEWCOMER, password="a guess"))


def test_an_unproved_claim_leads_nowhere(acme, client):
    acme.workspace.email_domains.create(name="unproved.example")

    page = client.post(reverse("account_login"), {"login": "a@unproved.example"})

    assert "has no single sign-on" in text_of(page)


def test_a_newcomer_gets_an_account_and_the_chosen_role(acme):
    acme.team.admin.submit("signon_policy", required_of="nobody", role="viewer")

    page = acme.sign_on("NewComer@Acme.example", name="New Comer")

    user = User.objects.get(email=NEWCOMER)
    assert acme.opens_for(page.client)
    assert (user.name, acme.role_of(NEWCOMER)) == ("New Comer", "viewer")
    assert people.is_verified(user)
    assert not user.has_usable_password()


def test_either_spelling_of_a_domain_finds_the_same_account(acme):
    vouch_for_domain("bücher.example", actor=acme.system)
    acme.sign_on("a@bücher.example")

    assert signed_in_as(acme.sign_on("a@xn--bcher-kva.example").client) == "a@bücher.example"


def test_a_provider_speaks_only_for_verified_addresses_in_its_proved_domains(acme, rivals):
    Company(rivals, "rivals.example")
    acme.workspace.email_domains.create(name="claimed.example")
    known = User.objects.count()
    refused = [
        ("a@rivals.example", {}, "none of the workspace's proved"),
        ("a@claimed.example", {}, "none of the workspace's proved"),
        (acme.team.owner.user.email, {}, "none of the workspace's proved"),
        (NEWCOMER, {"email_verified": False}, "is not verified"),
        ("\N{KELVIN SIGN}@acme.example", {}, "not an e-mail address"),
        ("", {}, "sent no e-mail address"),
    ]
    for email, claims, reason in refused:
        page = acme.sign_on(email, **claims)
        assert reason in text_of(page)
        assert signed_in_as(page.client) is None
    assert User.objects.count() == known


def test_a_personal_google_account_under_a_work_address_is_refused(acme):
    google = acme.connection
    google.config["issuer"] = "https://accounts.google.com"

    assert vouched_address(google, Claims("1", NEWCOMER, "", True, {"hd": "acme.example"})) == NEWCOMER
    with pytest.raises(Denied, match="personal Google account"):
        vouched_address(google, Claims("1", NEWCOMER, "", True))


def test_without_a_seat_no_account_is_made_and_admins_hear(acme):
    seats.set_seat_limit(1, actor=acme.system)

    assert "no free seat" in text_of(acme.sign_on(NEWCOMER))
    assert not User.objects.filter(email=NEWCOMER).exists()
    assert acme.audited("seat.") == ["seat.refused"]


def test_someone_removed_stays_out_until_invited_again(acme):
    person, browser = acme.hire("newcomer"), Client()
    members.remove_member(person.membership, actor=acme.system)
    assert "was removed" in text_of(acme.sign_on(NEWCOMER))

    [invitation] = invitations.invite({NEWCOMER: Role.CURATOR}, actor=acme.system)
    link = invitations.link_to(invitation).removeprefix("http://testserver")
    page = acme.come_back(browser, acme.leave(browser, next=link), NEWCOMER)

    assert page.status_code == 200
    assert acme.role_of(NEWCOMER) == "curator"


def test_the_link_of_someone_who_came_by_sign_on_first_leads_in(acme):
    [invitation] = invitations.invite({NEWCOMER: Role.CURATOR}, actor=acme.system)
    link, browser = invitations.link_to(invitation), acme.sign_on(NEWCOMER).client

    assert acme.role_of(NEWCOMER) == "curator"
    assert browser.get(link).url == invitation.workspace.get_absolute_url()
    assert "Sign in to accept" in Client().get(link).text


def test_someone_who_left_may_choose_to_come_back(acme):
    person = acme.hire("newcomer")
    members.remove_member(person.membership, actor=person.actor)

    assert acme.opens_for(acme.sign_on(NEWCOMER).client)


def test_a_switched_off_account_and_a_deleted_workspace_admit_nobody(acme):
    User.objects.filter(pk=account("former@acme.example").pk).update(is_active=False)
    assert "switched off" in text_of(acme.sign_on("former@acme.example"))

    delete_workspace(actor=acme.system)
    assert "has been deleted" in text_of(acme.sign_on(NEWCOMER))
    assert acme.workspace.memberships.count() == 1


def test_an_admins_provider_opens_an_owners_account_only_after_an_owner_tests_it(acme):
    founder = acme.hire("founder", Role.OWNER)
    acme.connect(acme.provider, acme.team.admin)
    acme.run_test(acme.team.admin)
    invitations.invite({NEWCOMER: Role.OWNER}, actor=acme.system)

    assert "once an owner has tested it" in text_of(acme.sign_on(founder.user.email))
    assert "once an owner has tested it" in text_of(acme.sign_on(NEWCOMER))
    acme.run_test(founder)
    assert acme.opens_for(acme.sign_on(founder.user.email).client)


def test_a_password_that_a_stranger_may_have_chosen_does_not_open_the_workspace(acme, rivals):
    [invitation] = invitations.invite({NEWCOMER: Role.MEMBER}, actor=rivals.admin.actor)
    stranger = Client()
    stranger.post(
        invitations.link_to(invitation), {"name": "Stranger", "password": "only the stranger knows"}
    )
    TOTP.activate(User.objects.get(email=NEWCOMER), generate_totp_secret())

    assert acme.opens_for(acme.sign_on(NEWCOMER).client)
    assert signed_in_as(stranger) == NEWCOMER
    assert not acme.opens_for(stranger)
    people.mark_verified(User.objects.get(email=NEWCOMER))
    assert not acme.opens_for(stranger)


def test_an_honest_password_opens_it_after_one_trip_through_the_provider(acme):
    account(NEWCOMER)
    acme.sign_on(NEWCOMER)
    browser = with_password(NEWCOMER)
    assert "Show that this address is yours" in text_of(browser.get(acme.team.url("members")))

    acme.sign_on(NEWCOMER, browser)

    assert acme.opens_for(with_password(NEWCOMER))


def test_with_the_provider_gone_a_doubtful_password_needs_a_verified_address(acme):
    user = account(NEWCOMER)
    acme.sign_on(NEWCOMER)
    acme.team.admin.submit("remove_signon")

    assert not acme.opens_for(with_password(NEWCOMER))
    people.mark_verified(user)
    assert acme.opens_for(with_password(NEWCOMER))


def test_someone_whom_the_workspace_let_in_itself_keeps_their_password(acme):
    person = acme.hire("newcomer")

    acme.sign_on(NEWCOMER)

    assert acme.opens_for(with_password(NEWCOMER))
    assert not people.is_verified(person.user)
