"""Saving a provider, testing it and requiring it."""

from datetime import timedelta

import time_machine
from django.core import serializers

from tests.sso.company import NEWCOMER, destination, signed_in_as, text_of, with_password
from workspaces.actions.workspaces import delete_workspace
from workspaces.models import Role, User
from workspaces.sso.models import Connection


def require(admin, of="colleagues"):
    return text_of(admin.submit("signon_policy", required_of=of, role="member"))


def test_the_secret_is_neither_stored_nor_shown_in_the_clear(acme):
    stored = serializers.serialize("json", [acme.connection, *acme.workspace.audit.all()])
    form = text_of(acme.team.admin.visit("set_up_oidc"))

    assert acme.terms["client_id"] in stored
    assert acme.terms["client_id"] in form
    assert acme.terms["secret"] not in stored + form


def test_the_stored_secret_is_kept_only_for_the_same_issuer_and_client(acme):
    acme.require()
    same = acme.terms | {"secret": ""}

    assert "Nothing has changed" in text_of(acme.team.admin.submit("set_up_oidc", **same))
    assert "Enter the secret" in text_of(
        acme.team.admin.submit("set_up_oidc", **same | {"client_id": "other"})
    )
    assert acme.connection.is_required
    assert signed_in_as(acme.sign_on(NEWCOMER).client) == NEWCOMER


def test_a_wrong_issuer_is_explained_and_nothing_is_saved(company, oidc_provider):
    page = text_of(company.connect(oidc_provider, issuer=f"{oidc_provider.url}/nowhere"))

    assert "answered with status 404" in page
    assert company.terms["client_id"] in page
    assert not Connection.objects.exists()


def test_a_changed_secret_key_asks_for_the_secret_again(acme, settings, client):
    settings.SECRET_KEY = "another"

    assert "enter the client secret again" in text_of(client.get(acme.own.start))


def test_a_test_shows_what_was_sent_and_signs_nobody_in(acme):
    page = acme.run_test(acme.team.admin, department="Platform")

    assert "The test passed" in text_of(page)
    assert "Platform" in text_of(page)
    assert signed_in_as(page.client) == acme.team.admin.user.email
    assert not User.objects.filter(email=NEWCOMER).exists()
    assert acme.audited("signon.") == ["signon.configured", "signon.test_passed"]


def test_a_failed_test_says_why(acme):
    assert "none of the workspace's proved" in text_of(acme.run_test(acme.team.admin, "a@elsewhere.example"))
    acme.connect(acme.provider, secret="mistyped")
    assert "invalid_client" in text_of(acme.run_test(acme.team.admin))
    assert not acme.connection.has_passed


def test_it_can_be_required_only_after_a_passed_test(acme):
    admin = acme.team.admin
    assert "once a test of these settings has passed" in require(admin)
    acme.run_test(admin, "a@elsewhere.example")
    assert "once a test of these settings has passed" in require(admin)

    acme.run_test(admin)

    assert "rules are saved" in require(admin)


def test_a_test_counts_only_for_the_settings_that_it_began_with(acme):
    admin = acme.team.admin
    url = destination(admin.submit("test_signon"))
    acme.connect(acme.provider)

    assert "settings have just changed" in text_of(acme.come_back(admin.browser, url, NEWCOMER))
    assert not acme.connection.has_passed


def test_changing_the_provider_or_losing_the_last_domain_makes_it_optional(acme):
    acme.require()
    acme.connect(acme.provider)
    assert not acme.connection.is_required
    assert not acme.connection.has_passed

    acme.require()
    acme.team.admin.submit("remove_email_domain", acme.domain.pk)

    assert not acme.connection.is_required
    assert acme.audited("signon.optional") == ["signon.optional"] * 2


def test_once_required_a_password_opens_no_page_but_keys_go_on_working(acme):
    person, browser = acme.hire("newcomer"), with_password(NEWCOMER)
    assert acme.opens_for(browser)

    acme.require()

    assert "Single sign-on is required" in text_of(browser.get(acme.team.url("members")))
    assert person.api("GET", "status").status_code == 200
    assert acme.opens_for(acme.sign_on(NEWCOMER, browser).client)
    with time_machine.travel(timedelta(hours=25)):
        assert signed_in_as(browser) == NEWCOMER
        assert not acme.opens_for(browser)


def test_guests_keep_their_password_unless_it_is_required_of_everyone(acme):
    guest = acme.team.member
    acme.require()
    assert acme.opens_for(guest.browser)
    assert "would shut you out" in require(acme.team.admin, "everyone")

    require(acme.team.owner, "everyone")

    assert not acme.opens_for(guest.browser)


def test_only_an_owner_gets_back_in_without_the_provider_and_it_is_recorded(acme):
    founder, lead = acme.hire("founder", Role.OWNER), acme.hire("lead", Role.ADMIN)
    acme.require()
    assert not acme.opens_for(founder.browser)

    founder.submit("bypass_signon")
    lead.submit("bypass_signon")

    assert acme.opens_for(founder.browser)
    assert not acme.opens_for(lead.browser)
    assert acme.workspace.audit.get(action="signon.bypassed").actor_name == founder.user.email
    with time_machine.travel(timedelta(hours=25)):
        assert not acme.opens_for(founder.browser)


def test_an_owner_can_restore_a_deleted_workspace_without_the_provider(acme):
    founder = acme.hire("founder", Role.OWNER)
    acme.require()
    delete_workspace(actor=acme.system)

    founder.submit("restore_workspace")

    acme.workspace.refresh_from_db()
    assert acme.workspace.erase_after is None
    assert not acme.opens_for(founder.browser)
