import pytest
from django.test import Client
from django.urls import reverse

from tests.oauth.agent import Agent, error_of
from workspaces.actions import keys
from workspaces.actions.members import add_member, change_role, remove_member
from workspaces.actions.people import set_active
from workspaces.actions.workspaces import delete_workspace, erase_deleted
from workspaces.auth.accounts import password_link
from workspaces.models import Role
from workspaces.oauth import tasks
from workspaces.oauth.models import Grant, Token

OLD = "the password until now"
NEW = dict.fromkeys(["password1", "password2"], "a quite different one")
ENDINGS = {
    "revoked by its person": lambda team, agent: team.member.submit("revoke_key", agent.key.pk),
    "revoked by an admin": lambda team, agent: team.admin.submit("revoke_key", agent.key.pk),
    "member removed": lambda team, agent: remove_member(team.member.membership, actor=team.owner.actor),
    "account deactivated": lambda team, agent: set_active(team.member.user, False, operator=team.owner.user),
    "workspace deleted": lambda team, agent: delete_workspace(actor=team.owner.actor),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_access_and_refresh_end_at_once(team, agent, ending):
    assert agent.sign_in().call().status_code == 200

    ENDINGS[ending](team, agent)

    assert agent.call().status_code == 401
    assert error_of(agent.refresh()) == "invalid_grant"


def test_a_code_is_worthless_once_its_person_is_removed_even_if_they_come_back(team, agent):
    code = agent.code()
    remove_member(team.member.membership, actor=team.owner.actor)
    add_member(team.member.user, Role.MEMBER, actor=team.owner.actor)

    assert error_of(agent.exchange(code)) == "invalid_grant"


def test_removal_from_one_workspace_leaves_the_grant_for_another(team, rivals, agent):
    elsewhere = add_member(team.member.user, Role.MEMBER, actor=rivals.owner.actor)
    agent.sign_in()

    remove_member(elsewhere, actor=rivals.owner.actor)

    assert agent.refresh().status_code == agent.call().status_code == 200


def test_a_demoted_persons_agent_stops_writing(team, agent):
    agent.sign_in()
    change_role(team.member.membership, Role.VIEWER, actor=team.owner.actor)

    assert agent.call("lore_learn", title="A lesson", body="Its body").json()["result"]["isError"]


def test_a_client_can_end_its_own_grant_and_no_other(team, agent, client):
    form = {"token": agent.sign_in().tokens["refresh_token"]}

    assert client.post("/oauth/revoke", form | {"client_id": Agent(team.member).client_id}).status_code == 200
    assert agent.call().status_code == 200
    assert client.post("/oauth/revoke", form | {"client_id": agent.client_id}).status_code == 200
    assert agent.call().status_code == 401


def test_a_grant_lapses_after_thirty_idle_days_and_lives_on_while_refreshed(team, wait):
    idle, busy, abandoned = Agent(team.member).sign_in(), Agent(team.member).sign_in(), Agent(team.member)
    abandoned.code()
    wait(days=20)
    busy.refresh()
    wait(days=10)
    assert error_of(idle.refresh()) == "invalid_grant"

    tasks.prune()

    assert [bool(agent.key.revoked_at) for agent in (idle, abandoned, busy)] == [True, True, False]
    assert Token.objects.count() == 1
    assert busy.refresh().status_code == 200


def test_an_erased_workspace_leaves_no_grant(team, agent, wait):
    agent.sign_in()
    delete_workspace(actor=team.owner.actor)
    wait(days=15)

    erase_deleted()

    assert not Grant.objects.exists()


def change_password(person):
    person.user.set_password(OLD)
    person.user.save()
    browser = Client()
    browser.force_login(person.user)
    return browser.post(reverse("account_change_password"), {"oldpassword": OLD, **NEW}, follow=True)


def reset_password(person):
    browser = Client()
    return browser.post(browser.get(password_link(person.user)).url, NEW, follow=True)


@pytest.mark.parametrize("renew", [change_password, reset_password])
def test_a_new_password_ends_every_grant_and_the_page_names_the_keys_that_live(team, rivals, agent, renew):
    add_member(team.member.user, Role.MEMBER, actor=rivals.owner.actor)
    elsewhere = Agent(team.member).sign_in({"workspace": rivals.workspace.slug})
    colleagues, pending = Agent(team.teammate).sign_in(), agent.sign_in().code()
    live, dead = (
        keys.create_key(name, actor=team.member.actor)[0] for name in ("On the laptop", "Long gone")
    )
    keys.revoke_key(dead, actor=team.member.actor)

    page = renew(team.member)

    assert [one.call().status_code for one in (agent, elsewhere, colleagues)] == [401, 401, 200]
    assert error_of(agent.refresh()) == error_of(agent.exchange(pending)) == "invalid_grant"
    assert [name in page.text for name in (live.name, dead.name, "Sample agent")] == [True, False, False]
