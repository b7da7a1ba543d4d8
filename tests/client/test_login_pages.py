"""The server's half of `lore login`."""

from datetime import timedelta

import pytest
import time_machine
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from memories.views.downloads import one_file
from tests.support.cast import at_once
from workspaces import tasks
from workspaces.actions.members import add_member, remove_member
from workspaces.models import Login, Role, Workspace
from workspaces.oauth.models import Scope
from workspaces.tenancy.actors import Actor


class Terminal:
    def __init__(self, machine="sample-laptop", address="127.0.0.1"):
        self.asked = Client(REMOTE_ADDR=address).post(reverse("begin_login"), {"machine": machine}).json()
        self.page = f"{reverse('confirm_login')}?code={self.asked['code']}"

    def poll(self):
        return Client().post(reverse("finish_login"), {"secret": self.asked["secret"]})

    def allow(self, person, workspace=None, access="write"):
        chosen = (workspace or person.team.workspace).slug
        return person.browser.post(self.page, {"workspace": chosen, "access": Scope[access.upper()]})


@pytest.fixture
def terminal(team):
    return Terminal()


def test_an_allowed_login_gives_its_key_once(team, terminal):
    page = team.member.browser.get(terminal.page).text
    assert terminal.asked["code"] in page
    assert "sample-laptop" in page
    assert terminal.poll().json() == {"waiting": True}

    assert "Go back to your terminal" in terminal.allow(team.member).text
    granted = terminal.poll().json()

    assert (granted["workspace"], granted["email"]) == ("acme", team.member.user.email)
    team.member.secret = granted["key"]
    assert team.member.read(team.member.learn("Use pnpm"))["author"] == "Member"
    assert "lore on sample-laptop" in team.member.visit("connect").text
    assert terminal.poll().status_code == 404


@pytest.mark.committed
def test_of_several_polls_at_once_one_gets_a_key(team, terminal):
    terminal.allow(team.member)

    assert sorted(answer.status_code for answer in at_once([terminal.poll] * 4)) == [200, 404, 404, 404]


def test_a_code_is_answered_once_and_fetches_nothing_itself(team, terminal):
    terminal.allow(team.member)

    assert terminal.allow(team.teammate).status_code == 404
    assert Client().post(reverse("finish_login"), {"secret": terminal.asked["code"]}).status_code == 404
    assert terminal.poll().json()["email"] == team.member.user.email


@pytest.mark.parametrize(("role", "access"), [("member", "read"), ("viewer", "write")])
def test_the_key_has_no_more_rights_than_were_chosen_or_held(team, terminal, role, access):
    person = getattr(team, role)
    terminal.allow(person, access=access)
    person.secret = terminal.poll().json()["key"]

    assert person.search("anything") == []
    assert person.api("POST", "memories", {"title": "A", "body": "B"}).status_code == 403


def test_a_cancelled_login_ends(team, terminal):
    assert "got no access" in team.member.browser.post(terminal.page, {"deny": ""}).text
    assert "cancelled" in terminal.poll().json()["detail"]


def test_a_login_expires_and_is_then_forgotten(team, terminal):
    allowed = Terminal()
    allowed.allow(team.member)
    tasks.purge()
    assert Login.objects.count() == 2

    with time_machine.travel(timezone.now() + timedelta(minutes=11)):
        assert (terminal.allow(team.member).status_code, allowed.poll().status_code) == (404, 404)
        tasks.purge()
    assert not Login.objects.exists()


def test_someone_removed_meanwhile_gets_no_key(team, terminal):
    terminal.allow(team.member)
    remove_member(team.member.membership, actor=team.owner.actor)

    assert terminal.poll().status_code == 404


def test_only_workspaces_that_this_sign_in_opens_can_be_chosen(team, rivals, terminal):
    assert "not open to this sign-in" in terminal.allow(team.member, rivals.workspace).text

    add_member(team.member.user, Role.MEMBER, actor=Actor.system(rivals.workspace))
    assert 'value="rivals" selected' in team.member.browser.get(f"{terminal.page}&workspace=rivals").text

    Workspace.objects.filter(pk=rivals.workspace.pk).update(requires_second_factor=True)
    assert "Rivals is closed to this sign-in" in terminal.allow(team.member, rivals.workspace).text
    assert terminal.poll().json() == {"waiting": True}


def test_a_typed_code_may_lack_its_dash_and_capitals(team, terminal):
    typed = terminal.asked["code"].lower().replace("-", " ")

    assert "sample-laptop" in team.member.browser.get(reverse("confirm_login"), {"code": typed}).text
    assert team.member.browser.get(reverse("confirm_login"), {"code": "\0<b>"}).status_code == 404


def test_a_login_from_another_address_is_pointed_out(team, terminal):
    elsewhere = Terminal("<script>\0" + "x" * 500, address="192.0.2.7")

    assert "If someone sent you the link" in team.member.browser.get(elsewhere.page).text
    assert "If someone sent you the link" not in team.member.browser.get(terminal.page).text


def test_beginning_and_guessing_are_limited(team):
    with time_machine.travel(timezone.now(), tick=False):
        begun = [Client().post(reverse("begin_login")).status_code for _ in range(21)]
        tried = [
            team.member.browser.get(reverse("confirm_login"), {"code": "B"}).status_code for _ in range(21)
        ]

    assert (begun[-2:], tried[-2:]) == ([200, 429], [404, 429])


def test_logging_out_revokes_a_persons_key_but_no_service_key(team):
    service = team.admin.with_new_key(is_service=True)

    assert service.send("POST", reverse("end_login")).status_code == 403
    assert team.viewer.send("POST", reverse("end_login")).status_code == 200
    assert team.viewer.api("GET", "status").status_code == 401


def test_the_connect_page_begins_with_lore(team):
    page = team.member.visit("connect").text

    assert "http://testserver/client/lore" in page
    assert "lore login http://testserver --workspace acme" in page
    assert "lore connect gemini" in page
    assert Client().get(reverse("client_download")).content == one_file()
