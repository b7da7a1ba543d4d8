import re

import pytest
from django.core import mail
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from tests.support.cast import at_once, later, said
from workspaces.actions import people, seats
from workspaces.actions.invitations import link_to
from workspaces.actions.members import add_member
from workspaces.models import Role, User
from workspaces.tenancy.actors import Actor

GUEST = "guest@example.com"
NEWCOMER = {"name": "Guest", "password": "a long sample password"}


def invite(team, address=GUEST, by=None, role="member"):
    (by or team.admin).submit("invite", pasted=address, role=role)
    return re.search(r"http\S+/join/\S+", mail.outbox[-1].body)[0]


def role_of(team, email):
    return team.workspace.memberships.filter(user__email=email).values_list("role", flat=True).first()


def limit_seats(team, free):
    seats.set_seat_limit(team.workspace.memberships.count() + free, actor=team.owner.actor)


def test_pasted_and_uploaded_addresses_are_invited_together(team):
    upload = SimpleUploadedFile("people.csv", b"email;role\nlead@example.com;Curator\n")
    pasted = f"A Guest <Guest@Example.com>, {team.member.user.email}"

    response = team.admin.submit("invite", pasted=pasted, file=upload, role="viewer")

    assert "Invited 2 people" in said(response)
    assert "1 is a member already" in said(response)
    assert dict(team.workspace.invitations.values_list("email", "role")) == {
        GUEST: "viewer",
        "lead@example.com": "curator",
    }


def test_a_pasted_role_column_gives_each_their_role(team):
    team.admin.submit(
        "invite", pasted=f"{GUEST}\tviewer\nlead@example.com\tcurator\nc@example.com", role="member"
    )

    assert dict(team.workspace.invitations.values_list("email", "role")) == {
        GUEST: "viewer",
        "lead@example.com": "curator",
        "c@example.com": "member",
    }


def test_one_bad_address_invites_nobody_and_keeps_what_was_typed(team):
    response = team.admin.submit("invite", pasted=f"{GUEST}\noops@", role="member")

    assert "Line 2" in response.text
    assert GUEST in response.text
    assert not team.workspace.invitations.exists()


def test_a_link_works_once(team):
    link, browser = invite(team, role="curator"), Client()

    assert browser.post(link, NEWCOMER)["Location"] == team.url("connect")
    assert browser.get(team.url("overview")).status_code == 200
    assert role_of(team, GUEST) == "curator"
    assert Client().post(link, NEWCOMER).status_code == 404


def test_only_the_mailed_link_proves_the_address(team):
    Client().post(invite(team), NEWCOMER)
    invite(team, "other@example.com")
    Client().post(link_to(team.workspace.invitations.get()), NEWCOMER)

    verified = [people.is_verified(User.objects.get(email=email)) for email in (GUEST, "other@example.com")]
    assert verified == [True, False]


def test_a_link_ends_when_it_expires_is_resent_or_is_revoked(team):
    first = invite(team)
    with later(days=8):
        assert Client().get(first).status_code == 404
    invitation = team.workspace.invitations.get()

    team.admin.submit("reinvite", invitation.pk)
    second = re.search(r"http\S+/join/\S+", mail.outbox[-1].body)[0]
    assert [Client().get(link).status_code for link in (first, second)] == [404, 200]

    team.admin.submit("uninvite", invitation.pk)
    assert Client().get(second).status_code == 404


def test_a_link_for_an_existing_account_works_only_for_that_account(team, rivals):
    guest = rivals.member
    link = invite(team, guest.user.email)

    for browser in (Client(), rivals.owner.browser):
        browser.post(link, NEWCOMER)
    assert team.workspace.invitations.exists()
    assert not User.objects.get(pk=guest.user.pk).has_usable_password()

    guest.browser.post(link)
    assert role_of(team, guest.user.email) == "member"


def test_an_admin_can_neither_invite_an_owner_nor_copy_an_owners_link(team):
    upload = SimpleUploadedFile("people.csv", f"email,role\n{GUEST},owner".encode())
    assert team.admin.submit("invite", file=upload, role="member").status_code == 403

    invite(team, by=team.owner, role="owner")
    assert "/join/" in team.owner.visit("members").text
    assert "/join/" not in team.admin.visit("members").text


def test_inviting_more_than_the_free_seats_invites_nobody(team):
    admin = team.admin
    limit_seats(team, free=1)

    response = admin.submit("invite", pasted=f"{GUEST}, other@example.com", role="member")

    assert "needs 2 of the workspace&#x27;s seats, and 1 is free" in response.text
    assert not team.workspace.invitations.exists()


def test_an_invitation_keeps_its_seat_against_other_ways_in(team):
    admin = team.admin
    limit_seats(team, free=1)
    link = invite(team, by=admin)

    with pytest.raises(seats.NoSeat):
        team.add("Walk-in")
    Client().post(link, NEWCOMER)

    assert role_of(team, GUEST) == "member"


def test_admins_hear_once_when_someone_is_turned_away(team):
    link = invite(team)
    limit_seats(team, free=0)
    mail.outbox.clear()

    for _ in range(2):
        assert "no free seat" in Client().post(link, NEWCOMER).text

    assert sorted(message.to[0] for message in mail.outbox) == sorted(
        [team.admin.user.email, team.owner.user.email]
    )
    assert f"Could not join because no seat was free:</strong> {GUEST}" in team.admin.visit("members").text
    assert not User.objects.filter(email=GUEST).exists()


@pytest.mark.committed
def test_twenty_concurrent_joins_for_one_seat_admit_one(team):
    limit_seats(team, free=1)

    def join(user):
        try:
            return add_member(user, Role.MEMBER, actor=Actor.system(team.workspace))
        except seats.NoSeat:
            return None

    users = [people.ensure_person(f"person{n}@example.com") for n in range(20)]
    admitted = at_once([lambda user=user: join(user) for user in users])

    assert len([one for one in admitted if one]) == 1
    assert team.workspace.memberships.count() == 2
    assert team.workspace.audit.filter(action="seat.refused").count() == 19


def test_the_page_counts_used_invited_and_idle_seats(team):
    agent_user, _idle = team.member, team.viewer
    with later(days=31):
        agent_user.ok("GET", "status")
        invite(team, by=team.owner)

        assert team.owner.visit("members").context["seats"] == seats.Seats(
            limit=None, used=3, invited=1, idle=1
        )


@pytest.mark.parametrize(("route", "form"), [("remove_member", {}), ("change_role", {"role": "curator"})])
def test_an_admins_invitations_end_with_their_role(team, route, form):
    link = invite(team, role="admin")

    team.owner.submit(route, team.admin.membership.pk, **form)

    assert Client().get(link).status_code == 404
