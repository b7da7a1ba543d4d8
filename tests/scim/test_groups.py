import pytest

from tests.scim.provider import GROUP, entries, replace
from workspaces.actions import domains, groups
from workspaces.models import Role
from workspaces.tenancy.actors import Actor


@pytest.fixture
def security(team, trusted):
    """The id of a provisioned group to which an admin has given a role and a restricted domain."""
    group_id = trusted.add_group("Security")
    group = team.workspace.groups.get()
    groups.set_group_role(group, Role.CURATOR, actor=team.owner.actor)
    domains.create_domain(actor=team.owner.actor, name="Incidents", is_restricted=True, groups=[group])
    return group_id


def rights(membership):
    membership.refresh_from_db()
    actor = Actor.member(membership)
    return actor.role, [domain.slug for domain in actor.domains.values()]


PLAIN = (Role.MEMBER, ["engineering"])
RAISED = (Role.CURATOR, ["engineering", "incidents"])


def test_joining_and_leaving_a_group_changes_role_and_domains_at_once(team, trusted, security):
    user_id = trusted.add_user(team.member.user.email)

    trusted.patch(f"Groups/{security}", {"op": "add", "path": "members", "value": entries(user_id)})
    assert rights(team.member.membership) == RAISED
    lesson = team.member.learn("Rotate the signing key after an incident", domain="incidents")

    trusted.patch(f"Groups/{security}", {"op": "remove", "path": f'members[value eq "{user_id}"]'})
    assert rights(team.member.membership) == PLAIN
    assert team.member.api("GET", f"memories/{lesson}").status_code == 404
    assert [action for action in trusted.audit() if action.startswith("group.")] == [
        "group.created",
        "group.joined",
        "group.left",
    ]


def test_a_reactivated_person_regains_their_groups(trusted, security):
    user_id = trusted.add_user("hire@acme.example")
    trusted.patch(f"Groups/{security}", replace("members", entries(user_id)))

    trusted.set(user_id, "active", False)
    assert (trusted.listed_in(security), trusted.members_of("Security")) == ({user_id}, set())

    trusted.set(user_id, "active", True)
    assert rights(trusted.membership("hire@acme.example")) == RAISED


def test_deleting_a_group_takes_back_what_it_gave(team, trusted, security):
    trusted.patch(f"Groups/{security}", replace("members", entries(trusted.add_user(team.member.user.email))))

    trusted.ok("DELETE", f"Groups/{security}")

    assert rights(team.member.membership) == PLAIN
    assert not team.workspace.groups.exists()
    assert trusted.send("GET", f"Groups/{security}").status_code == 404


def test_a_renamed_group_keeps_its_role(team, trusted, security):
    trusted.patch(f"Groups/{security}", replace("displayName", "Defence"))

    assert list(team.workspace.groups.values_list("name", "role", "is_provisioned")) == [
        ("Defence", Role.CURATOR, True)
    ]


def test_a_deleted_user_leaves_their_groups(provider):
    user_id = provider.add_user("hire@acme.example")
    group_id = provider.add_group("Staff", user_id)
    version = provider.send("GET", f"Groups/{group_id}")["ETag"]

    provider.ok("DELETE", f"Users/{user_id}")

    assert provider.listed_in(group_id) == set()
    assert provider.send("GET", f"Groups/{group_id}")["ETag"] != version


def test_members_that_are_not_users_here_are_left_out(provider):
    user_id = provider.add_user("hire@acme.example")

    group_id = provider.add_group("Staff", "not an id", provider.add_group("Nested"), user_id)

    assert provider.listed_in(group_id) == {user_id}


def test_operations_on_members_apply_in_order_among_others(provider):
    first, second, third = (provider.add_user(f"hire{number}@acme.example") for number in range(3))
    group_id = provider.add_group("Staff", first)

    provider.patch(
        f"Groups/{group_id}",
        {"op": "add", "path": "members", "value": entries(second)},
        {"op": "remove", "path": f'members[value eq "{first}" or value eq "{second}"]'},
        {"op": "add", "path": "members", "value": entries(third, third)},
        {"op": "remove", "path": "members", "value": []},
    )
    assert provider.listed_in(group_id) == {third}

    provider.patch(f"Groups/{group_id}", {"op": "remove", "path": "members"})
    assert provider.members_of("Staff") == set()


@pytest.mark.parametrize(("name", "told"), [("By hand", "made by hand"), ("STAFF", "already")])
def test_a_name_that_is_taken_is_refused(team, provider, name, told):
    groups.create_group("By hand", actor=team.owner.actor)
    provider.add_group("Staff")

    error = provider.send("POST", "Groups", {"schemas": [GROUP], "displayName": name}).json()

    assert (error["status"], error["scimType"]) == ("409", "uniqueness")
    assert told in error["detail"]
