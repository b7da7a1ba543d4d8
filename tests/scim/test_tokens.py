import re

from tests.scim.provider import Provider, patch_of, replace
from tests.support.cast import said
from workspaces.actions import groups, members
from workspaces.actions.workspaces import delete_workspace, restore_workspace
from workspaces.models import Role
from workspaces.scim.models import Connection


def secret_on(page):
    found = re.search(r"lore_scim_\w+", page.text)
    return found and found[0]


def test_a_token_is_shown_once_stored_hashed_and_its_use_is_noted(team, provider):
    provider.token = secret_on(team.admin.submit("scim"))

    page = team.admin.visit("scim")
    assert (secret_on(page), "Never used" in page.text) == (None, True)
    assert provider.token not in str(Connection.objects.values().get())

    provider.list("Users")
    assert "Used <time" in team.admin.visit("scim").text


def test_rotating_or_revoking_ends_a_token_and_keeps_the_people(team, provider):
    provider.add_user("hire@acme.example")

    rotated = secret_on(team.admin.submit("scim"))
    assert provider.send("GET", "Users").status_code == 401
    provider.token = rotated
    assert provider.list("Users")["totalResults"] == 1

    team.admin.submit("scim_revoke_token")
    assert provider.send("GET", "Users").status_code == 401
    assert provider.membership("hire@acme.example")
    by_admin = team.workspace.audit.filter(actor_id=team.admin.user.pk, action__startswith="scim.")
    assert [entry.action for entry in by_admin] == ["scim.token_revoked", "scim.token_rotated"]


def test_only_a_scim_token_opens_scim_and_it_opens_nothing_else(team, provider):
    for credential in ["", "Bearer", f"Basic {provider.token}", f"Bearer {team.owner.secret}"]:
        response = provider.send("GET", "Users", Authorization=credential)
        assert (response.status_code, response["WWW-Authenticate"]) == (401, 'Bearer realm="SCIM"')

    assert team.owner.browser.get("/scim/v2/Users").status_code == 401
    assert (
        team.owner.send("GET", "/api/v1/status", Authorization=f"Bearer {provider.token}").status_code == 401
    )


def test_a_token_reaches_nothing_of_another_workspace(provider, rivals):
    user_id = provider.add_user("hire@acme.example")
    other = Provider(rivals)

    for path in (f"Users/{user_id}", f"Groups/{provider.add_group('Staff')}"):
        assert provider.send("GET", path).status_code == 200
        for method, body in [
            ("GET", None),
            ("PATCH", patch_of(replace("externalId", "x"))),
            ("DELETE", None),
        ]:
            assert other.send(method, path, body).status_code == 404
    assert other.list("")["totalResults"] == 0
    assert other.listed_in(other.add_group("Staff", user_id)) == set()
    other.add_user("hire@acme.example", active=False)
    assert provider.membership("hire@acme.example")


def test_a_token_rests_while_its_workspace_is_deleted(team, provider):
    delete_workspace(actor=team.owner.actor)
    assert provider.send("GET", "Users").status_code == 401

    restore_workspace(actor=team.owner.actor)
    assert provider.send("GET", "Users").status_code == 200


def test_a_token_ends_when_its_maker_is_no_longer_an_admin(team, provider):
    provider.token = secret_on(team.admin.submit("scim"))
    team.owner.submit("change_role", team.member.membership.pk, role="viewer")
    assert provider.send("GET", "Users").status_code == 200

    told = said(team.owner.submit("change_role", team.admin.membership.pk, role="curator"))

    assert "SCIM token that they made is revoked" in told
    assert provider.send("GET", "Users").status_code == 401


def test_a_token_ends_with_the_group_that_made_its_maker_an_admin(team, provider):
    group = groups.create_group("Admins", actor=team.owner.actor)
    groups.set_group_role(group, Role.ADMIN, actor=team.owner.actor)
    groups.set_group_members(group, [team.member.membership], actor=team.owner.actor)
    provider.token = secret_on(team.member.submit("scim"))
    assert provider.send("GET", "Users").status_code == 200

    groups.delete_group(group, actor=team.owner.actor)

    assert provider.send("GET", "Users").status_code == 401


def test_an_owners_token_becomes_an_admins_with_them(team, provider):
    provider.token = secret_on(team.owner.submit("scim"))

    members.transfer_ownership(team.admin.membership, actor=team.owner.actor)

    assert provider.send("GET", "Users").status_code == 200
    assert Connection.objects.get().issuer_role == Role.ADMIN
