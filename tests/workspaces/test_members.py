import json
from io import StringIO

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command

from tests.support.cast import at_once, later, said
from workspaces import tasks
from workspaces.actions import members
from workspaces.actions.keys import create_key
from workspaces.errors import Conflict
from workspaces.models import Membership, Role, Workspace
from workspaces.tenancy.actors import Actor


def provision(*arguments):
    printed = StringIO()
    call_command("provision", *arguments, stdout=printed)
    return json.loads(printed.getvalue())


def test_provision_makes_what_is_missing(db):
    first = provision("--workspace", "ops", "--email", "First@example.com")
    again = provision("--workspace", "ops", "--email", "first@example.com")
    provision("--workspace", "ops", "--email", "second@example.com")
    provision("--workspace", "ops", "--email", "third@example.com", "--role", "curator")

    assert first | {"key": ""} == {"workspace": "ops", "email": "first@example.com", "key": ""}
    assert first["key"] != again["key"]
    assert list(Membership.objects.order_by("created_at").values_list("role", flat=True)) == [
        "owner",
        "member",
        "curator",
    ]
    with pytest.raises(CommandError, match="not an e-mail address"):
        provision("--workspace", "ops", "--email", "nobody")


def test_a_key_follows_its_members_role(team):
    lesson = team.curator.learn("Use pnpm")
    team.admin.submit("change_role", team.curator.membership.pk, role="viewer")

    assert team.curator.api("DELETE", f"memories/{lesson}").status_code == 403


def test_an_admin_has_no_power_over_owners(team):
    attempts = [
        team.admin.submit("change_role", team.admin.membership.pk, role="owner"),
        team.admin.submit("change_role", team.owner.membership.pk, role="member"),
        team.admin.submit("remove_member", team.owner.membership.pk),
    ]

    assert {response.status_code for response in attempts} == {403}


def test_the_last_owner_cannot_go_until_ownership_is_transferred(team):
    owner = team.owner
    assert "needs an owner" in said(owner.submit("leave"))
    assert "needs an owner" in said(owner.submit("change_role", owner.membership.pk, role="admin"))

    owner.submit("transfer", team.member.membership.pk)
    assert (owner.actor.role, team.member.actor.role) == ("admin", "owner")

    assert "You have left" in said(owner.submit("leave"))
    assert owner.visit("overview").status_code == 404


@pytest.mark.committed
def test_two_owners_cannot_both_leave(team):
    owners = [team.owner, team.add("Second", Role.OWNER)]

    def leave(owner):
        try:
            members.remove_member(owner.membership, actor=owner.actor)
        except Conflict:
            return "refused"

    assert at_once([lambda owner=owner: leave(owner) for owner in owners]).count("refused") == 1


def test_a_removed_members_memories_stay_credited_and_their_keys_stay_dead(team):
    lesson = team.member.learn("Use pnpm")
    team.admin.submit("remove_member", team.member.membership.pk)
    members.add_member(team.member.user, Role.MEMBER, actor=Actor.system(team.workspace))

    assert team.viewer.read(lesson)["author"] == "Member"
    assert team.member.api("GET", "status").status_code == 401


def test_a_service_key_takes_no_seat_outlives_its_maker_and_is_at_most_a_member(team):
    theirs, service = team.member.learn("Use pnpm"), team.admin
    service.key, service.secret = create_key("CI", actor=service.actor, is_service=True)
    team.owner.submit("remove_member", service.membership.pk)

    own = service.learn("The build needs 4 GB")

    assert service.read(own)["author"] == "CI"
    assert team.workspace.memberships.count() == 2
    assert [service.api("DELETE", f"memories/{one}").status_code for one in (theirs, own)] == [403, 204]


def test_a_deleted_workspace_closes_at_once_and_can_be_restored(team):
    lesson = team.member.learn("Use pnpm")
    assert "nothing was deleted" in said(team.owner.submit("delete_workspace", name="Other"))

    team.owner.submit("delete_workspace", name="Acme")
    tasks.purge()
    assert "was deleted" in team.member.visit("memories").text
    assert "deleted" in team.member.api("GET", "status").json()["detail"]
    assert team.member.submit("restore_workspace").status_code == 403

    team.owner.submit("restore_workspace")
    assert team.member.search("pnpm") == [lesson]


def test_after_the_grace_period_it_is_erased_from_both_planes_and_others_keep_everything(team, rivals):
    for one in (team, rivals):
        lesson = one.member.learn("Use pnpm", repo="acme/shop")
        one.teammate.search("pnpm")
        one.teammate.react(lesson, "wrong")
        one.curator.decide(lesson, "snooze")
        one.owner.submit("enable_webhook", repo="acme/shop")
    regional = list(apps.get_app_config("memories").get_models())

    def rows(one):
        with one.scope():
            return [model.objects.count() for model in regional]

    before = rows(rivals)
    team.owner.submit("delete_workspace", name="Acme")
    with later(days=15):
        tasks.purge()

    assert list(Workspace.objects.all()) == [rivals.workspace]
    assert rows(rivals) == before
    for model in regional:
        assert not model._base_manager.using("region").filter(workspace_id=team.workspace.pk).exists()
