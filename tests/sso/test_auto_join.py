import pytest
from allauth.account.models import EmailAddress, EmailConfirmationHMAC
from django.urls import reverse

from tests.sso.company import NEWCOMER, Company, account, text_of, with_password
from workspaces.actions import invitations, members, seats
from workspaces.models import Role
from workspaces.tenancy.actors import Actor


def switch_on(company, role="curator"):
    return text_of(company.team.admin.submit("auto_join", company.domain.pk, role=role))


def test_those_with_a_verified_account_join_when_it_is_switched_on(company):
    account(NEWCOMER, verified=True)
    account("unverified@acme.example")
    account("neighbour@eu.acme.example", verified=True)

    assert "1 has just joined" in switch_on(company)
    assert company.role_of(NEWCOMER) == "curator"
    assert company.role_of("unverified@acme.example") is None
    assert company.role_of("neighbour@eu.acme.example") is None


def test_both_spellings_of_a_name_in_another_script_join(team):
    account("one@bücher.example", verified=True)
    account("other@xn--bcher-kva.example", verified=True)

    assert "2 have just joined" in switch_on(Company(team, "bücher.example"))


def test_someone_joins_once_they_verify_and_not_before(company, django_capture_on_commit_callbacks):
    switch_on(company, "viewer")
    address = EmailAddress.objects.get(user=account(NEWCOMER))
    browser = with_password(NEWCOMER)
    assert not company.opens_for(browser)

    with django_capture_on_commit_callbacks(execute=True):
        browser.post(reverse("account_confirm_email", args=[EmailConfirmationHMAC(address).key]))

    assert company.role_of(NEWCOMER) == "viewer"


def test_nobody_joins_once_it_is_switched_off(company):
    switch_on(company)
    switch_on(company, "")
    account(NEWCOMER, verified=True)

    assert not company.opens_for(with_password(NEWCOMER))


@pytest.mark.parametrize("has_left", [False, True])
def test_someone_who_was_removed_or_left_is_not_added_again(company, has_left):
    account(NEWCOMER, verified=True)
    switch_on(company)
    membership = company.workspace.memberships.get(user__email=NEWCOMER)
    members.remove_member(membership, actor=Actor.member(membership) if has_left else company.system)

    switch_on(company, "member")

    assert not company.opens_for(with_password(NEWCOMER))


def test_someone_who_finds_no_seat_joins_at_a_later_sign_in(company):
    switch_on(company)
    seats.set_seat_limit(company.workspace.memberships.count(), actor=company.system)
    account(NEWCOMER, verified=True)

    assert not company.opens_for(with_password(NEWCOMER))
    assert company.audited("seat.") == ["seat.refused"]
    seats.set_seat_limit(None, actor=company.system)
    assert company.opens_for(with_password(NEWCOMER))


def test_an_open_invitation_keeps_its_link_and_its_role(company):
    switch_on(company, "viewer")
    [invitation] = invitations.invite({NEWCOMER: Role.ADMIN}, actor=company.system)
    account(NEWCOMER, verified=True)

    with_password(NEWCOMER).post(invitations.link_to(invitation))

    assert company.role_of(NEWCOMER) == "admin"


def test_it_needs_a_proof_and_makes_no_admins(company):
    account("someone@unproved.example", verified=True)
    account(NEWCOMER, verified=True)
    unproved = company.workspace.email_domains.create(name="unproved.example")

    assert "Prove unproved.example first" in text_of(
        company.team.admin.submit("auto_join", unproved.pk, role="member")
    )
    assert "as viewers, members or curators" in switch_on(company, "admin")
    assert company.workspace.memberships.count() == 2
