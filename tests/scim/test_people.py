import pytest
from allauth.account.models import EmailAddress
from django.test import Client

from tests.scim.provider import USER, patch_of, replace
from workspaces.actions import invitations, members, people, seats
from workspaces.models import Role, User
from workspaces.scim.models import Obstacle
from workspaces.scim.tokens import issue_token, set_starting_role
from workspaces.sso.actions.auto_join import auto_join
from workspaces.tenancy.actors import Actor

HIRE = "hire@acme.example"
MOVED = "moved@acme.example"


def latest_about(team, email):
    return team.workspace.audit.filter(subject=email).first().action


def with_password(email):
    user = people.ensure_person(email, name="Own name")
    user.set_password("a password of their own")
    user.save()
    return user


def test_a_new_user_becomes_a_member_in_the_starting_role_with_no_password(team, provider):
    set_starting_role(Role.VIEWER, actor=team.admin.actor)

    user_id = provider.add_user("Hire@ACME.example", displayName="New Hire", password="sent by Okta")

    membership = provider.membership(HIRE)
    assert (membership.role, membership.user.name) == (Role.VIEWER, "New Hire")
    assert not membership.user.has_usable_password()
    assert "sent by Okta" not in str(team.workspace.scim_users.values().get(pk=user_id))
    assert provider.audit() == ["scim.user_created", "member.added"]


@pytest.mark.parametrize(
    ("user_name", "emails"),
    [
        ("upn@acme.example", [{"value": "w@acme.example", "type": "work"}, {"value": HIRE, "primary": True}]),
        ("upn@acme.example", [{"value": "home@acme.example"}, {"value": HIRE, "type": "work"}]),
        (HIRE, [{"value": "home@acme.example", "type": "home"}]),
        ("hire", [{"value": "not an address", "primary": True}, {"value": HIRE}]),
    ],
)
def test_the_address_is_the_primary_one_then_the_work_one_then_the_user_name(provider, user_name, emails):
    provider.add_user(user_name, emails=emails)

    assert provider.membership(HIRE)


@pytest.mark.parametrize(
    ("user_name", "obstacle"),
    [
        ("hire", Obstacle.NO_ADDRESS),
        ("hire@claimed.example", Obstacle.UNPROVED),
        ("hire@rivals.example", Obstacle.UNPROVED),
        ("hire@sub.acme.example", Obstacle.UNPROVED),
    ],
)
def test_a_user_outside_the_proved_domains_is_kept_but_gets_nothing(
    team, rivals, provider, user_name, obstacle
):
    team.workspace.email_domains.create(name="claimed.example")
    rivals.workspace.email_domains.create(name="rivals.example", proved_at=team.workspace.created_at)

    assert provider.obstacle(provider.add_user(user_name)) == obstacle
    assert team.workspace.memberships.count() == 1
    assert not User.objects.filter(email=user_name).exists()


def test_a_member_outside_the_proved_domains_is_neither_changed_nor_removed(team, provider):
    guest = team.member.user
    user_id = provider.add_user(guest.email, displayName="Changed")
    provider.add_group("Staff", user_id)

    provider.set(user_id, "active", False)
    provider.ok("DELETE", f"Users/{user_id}")

    assert provider.membership(guest.email).user.name == "Member"
    assert provider.members_of("Staff") == set()
    assert "member.removed" not in provider.audit()


def test_someone_who_is_a_member_already_is_taken_over_and_keeps_their_role(team, trusted):
    curator = team.curator

    user_id = trusted.add_user(curator.user.email)
    assert trusted.membership(curator.user.email) == curator.membership
    assert curator.actor.role == Role.CURATOR

    trusted.set(user_id, "active", False)
    assert trusted.membership(curator.user.email) is None


@pytest.mark.parametrize(
    ("method", "body"), [("PATCH", patch_of(replace("active", False))), ("DELETE", None)]
)
def test_deactivating_or_deleting_ends_keys_and_sign_ins_and_bars_signing_on(team, trusted, method, body):
    user_id = trusted.add_user(team.member.user.email)
    assert team.member.visit("connect").status_code == 200

    trusted.ok(method, f"Users/{user_id}", body)

    assert team.member.api("GET", "status").status_code == 401
    assert team.member.visit("connect").status_code == 302
    assert latest_about(team, team.member.user.email) == "member.removed"


def test_a_user_created_inactive_loses_their_invitation_and_is_barred(team, provider):
    invitations.invite({HIRE: Role.MEMBER}, actor=team.owner.actor)

    provider.add_user(HIRE, active=False)

    assert not team.workspace.invitations.exists()
    assert not User.objects.filter(email=HIRE).exists()
    assert latest_about(team, HIRE) == "member.removed"


def test_someone_who_left_before_they_were_deactivated_is_barred_too(team, trusted):
    user_id = trusted.add_user(team.member.user.email)
    members.remove_member(team.member.membership, actor=team.member.actor)

    trusted.set(user_id, "active", False)

    assert latest_about(team, team.member.user.email) == "member.removed"


def test_a_replacement_that_omits_active_does_not_reactivate(provider):
    user_id = provider.add_user(HIRE, active=False)

    provider.ok("PUT", f"Users/{user_id}", {"schemas": [USER], "userName": HIRE, "title": "Engineer"})

    assert provider.membership(HIRE) is None


def test_only_reactivation_brings_back_someone_whom_an_admin_removed(team, provider):
    user_id = provider.add_user(HIRE)
    members.remove_member(provider.membership(HIRE), actor=team.owner.actor)

    provider.set(user_id, "title", "Engineer")
    assert provider.membership(HIRE) is None

    provider.set(user_id, "active", False)
    provider.set(user_id, "active", True)
    assert provider.membership(HIRE)


def test_a_token_that_an_admin_made_cannot_deactivate_an_owner(team, trusted):
    second = team.add("Second", Role.OWNER)
    user_id = trusted.add_user(second.user.email, active=True)
    trusted.token = issue_token(actor=team.admin.actor)

    response = trusted.send("PATCH", f"Users/{user_id}", patch_of(replace("active", False)))

    assert "needs the owner role" in response.json()["detail"]
    assert second.visit("connect").status_code == 200


def test_the_last_owner_cannot_be_deactivated(team, trusted):
    user_id = trusted.add_user(team.owner.user.email, active=True)

    response = trusted.send("PATCH", f"Users/{user_id}", patch_of(replace("active", False)))

    assert (response.status_code, "needs an owner" in response.json()["detail"]) == (400, True)
    assert trusted.ok("GET", f"Users/{user_id}")["active"] is True
    assert team.owner.visit("connect").status_code == 200


def test_with_no_free_seat_the_provider_gets_an_error_and_admins_are_told(team, provider):
    team.workspace.seat_limit = 1
    team.workspace.save()

    response = provider.send("POST", "Users", {"schemas": [USER], "userName": HIRE})

    assert (response.status_code, "no free seat" in response.json()["detail"]) == (400, True)
    assert provider.list("Users")["totalResults"] == 0
    assert latest_about(team, HIRE) == "seat.refused"
    assert HIRE in team.owner.visit("scim").text


def test_an_account_that_never_confirmed_the_address_opens_nothing_until_it_does(team, provider):
    def can_enter():
        browser = Client()
        browser.force_login(User.objects.get(email=HIRE))
        return "Make a key" in browser.get(team.url("connect")).text

    account = with_password(HIRE)

    user_id = provider.add_user(HIRE)
    assert not can_enter()
    provider.set(user_id, "active", False)
    provider.set(user_id, "active", True)
    assert not can_enter()

    people.mark_verified(account)
    assert can_enter()
    assert provider.membership(HIRE).user.password == account.password


def test_auto_join_passes_over_someone_who_was_created_inactive(team, provider):
    team.workspace.email_domains.update(auto_join_role=Role.MEMBER)
    barred, welcome = with_password(HIRE), with_password(MOVED)
    for account in (barred, welcome):
        people.mark_verified(account)

    provider.add_user(HIRE, active=False)

    assert auto_join(barred) is None
    assert auto_join(welcome)


def test_a_second_user_with_the_same_address_has_no_hold_on_the_first(provider):
    provider.add_user(HIRE)
    second = provider.add_user("second", emails=[{"value": HIRE}])
    assert provider.obstacle(second) == Obstacle.DUPLICATE

    provider.ok("DELETE", f"Users/{second}")

    assert provider.membership(HIRE)


def test_someone_rehired_under_a_new_record_outlasts_the_deletion_of_the_old_one(provider):
    old = provider.add_user("old", emails=[{"value": HIRE}])
    provider.set(old, "active", False)
    provider.add_user("new", emails=[{"value": HIRE}])

    provider.ok("DELETE", f"Users/{old}")

    assert provider.membership(HIRE)


def test_an_account_that_is_only_here_follows_a_new_address_and_name(team, trusted):
    people.mark_verified(team.member.user)
    user_id = trusted.add_user(team.member.user.email)

    trusted.patch(f"Users/{user_id}", replace("userName", MOVED), replace("displayName", "New name"))

    assert trusted.membership(MOVED) == team.member.membership
    assert trusted.membership(MOVED).user.name == "New name"
    addresses = EmailAddress.objects.filter(user=team.member.user)
    assert list(addresses.values_list("email", "verified")) == [(MOVED, True)]
    assert team.member.api("GET", "status").status_code == 200
    assert trusted.audit()[-2:] == ["person.readdressed", "person.renamed"]


@pytest.mark.parametrize("reach", ["another workspace", "the installation"])
def test_an_account_that_opens_more_stays_as_it_is_and_its_seat_moves(team, rivals, trusted, reach):
    account = team.curator.user
    if reach == "another workspace":
        members.add_member(account, Role.MEMBER, actor=Actor.system(rivals.workspace))
    else:
        User.objects.filter(pk=account.pk).update(is_operator=True)
    user_id = trusted.add_user(account.email, displayName="Changed")
    trusted.add_group("Staff", user_id)

    trusted.set(user_id, "userName", MOVED)

    assert User.objects.get(email=account.email).name == "Curator"
    assert trusted.membership(account.email) is None
    assert trusted.membership(MOVED).role == Role.CURATOR
    assert trusted.members_of("Staff") == {MOVED}


def test_a_new_address_that_has_an_account_gets_the_seat_and_no_account_changes(provider):
    other = people.ensure_person(MOVED)
    user_id = provider.add_user(HIRE)

    provider.set(user_id, "userName", MOVED)

    assert (provider.membership(HIRE), provider.membership(MOVED).user) == (None, other)
    assert User.objects.filter(email=HIRE).exists()


def test_an_owners_address_never_changes(team, trusted):
    user_id = trusted.add_user(team.owner.user.email)

    trusted.set(user_id, "userName", MOVED)

    assert trusted.obstacle(user_id) == Obstacle.OWNER
    assert trusted.membership(team.owner.user.email) == team.owner.membership


def test_an_unproved_new_address_is_not_followed_and_deactivation_still_works(provider):
    user_id = provider.add_user(HIRE)

    provider.set(user_id, "userName", "hire@elsewhere.example")
    assert provider.obstacle(user_id) == Obstacle.UNPROVED
    assert provider.membership(HIRE)

    provider.set(user_id, "active", False)
    assert provider.membership(HIRE) is None


def invited(team, role):
    [invitation] = invitations.invite({HIRE: role}, actor=team.owner.actor)
    return invitations.link_to(invitation)


CHOSEN = {"name": "New Hire", "password": "a password of their own"}


@pytest.mark.parametrize("role", [Role.CURATOR, Role.VIEWER])
def test_someone_invited_gets_the_invited_role_and_one_seat_and_their_link_lets_them_in(team, provider, role):
    link, browser = invited(team, role), Client()
    provider.add_user(HIRE)

    assert provider.membership(HIRE).role == role
    assert seats.count_seats(team.workspace).invited == 0
    assert link not in team.owner.visit("members").text
    assert browser.post(link, CHOSEN, follow=True).request["PATH_INFO"] == team.url("connect")
    assert provider.membership(HIRE).role == role
    assert Client().get(link).status_code == 404


def test_the_link_sets_no_password_once_the_account_is_in_use(team, provider):
    link, browser = invited(team, Role.CURATOR), Client()
    provider.add_user(HIRE)
    browser.force_login(User.objects.get(email=HIRE))

    assert "Sign in to accept" in Client().post(link, CHOSEN).text
    assert not User.objects.get(email=HIRE).has_usable_password()
    assert browser.get(link).url == team.workspace.get_absolute_url()


@pytest.mark.parametrize(
    "decide",
    [
        members.remove_member,
        lambda membership, actor: members.change_role(membership, Role.VIEWER, actor=actor),
    ],
)
def test_the_link_undoes_neither_a_removal_nor_a_demotion(team, provider, decide):
    link = invited(team, Role.CURATOR)
    provider.add_user(HIRE)

    decide(provider.membership(HIRE), actor=team.owner.actor)

    assert Client().post(link, CHOSEN).status_code == 404


def test_an_admins_token_makes_no_owner_but_the_link_does(team, provider):
    link = invited(team, Role.OWNER)
    provider.token = issue_token(actor=team.admin.actor)
    provider.add_user(HIRE)
    assert provider.membership(HIRE).role == Role.MEMBER

    Client().post(link, CHOSEN)
    assert provider.membership(HIRE).role == Role.OWNER
