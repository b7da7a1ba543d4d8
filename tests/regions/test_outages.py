"""The far region's address is pointed at a port of the test's own, where no database answers."""

import socket

import pytest
from django.db import connections
from django.test import Client

from billing.actions import plans
from billing.models import Plan
from memories import tasks
from tests.support.server import free_port
from workspaces.actions.members import add_member
from workspaces.models import Role, Workspace
from workspaces.tenancy import outages
from workspaces.tenancy.actors import Actor

pytestmark = pytest.mark.committed


@pytest.fixture
def cut_off():
    usual = {}

    def point_away(alias, port=None):
        connection = connections[alias]
        connection.close()
        usual[alias] = connection.settings_dict
        options = {"host": "127.0.0.1", "connect_timeout": 2}
        connection.settings_dict = usual[alias] | {"PORT": port or free_port(), "OPTIONS": options}
        return mend

    def mend():
        for alias, settings in usual.items():
            connections[alias].settings_dict = settings
            outages.forget(alias)

    yield point_away
    mend()


def test_every_door_of_a_region_that_is_down_says_so_and_the_others_work(team, overseas, cut_off):
    owner = overseas.owner
    add_member(owner.user, Role.MEMBER, actor=Actor.system(team.workspace))
    mend = cut_off("far")

    rest = owner.api("POST", "search", {"query": "retries"})
    mcp = owner.rpc("tools/call", {"name": "lore_learn", "arguments": {"title": "A", "body": "B"}})
    page = owner.visit("overview")
    for response in (rest, mcp, page):
        assert (response.status_code, response["Retry-After"]) == (503, "5")
        assert "The region Far away" in response.content.decode()
    assert mcp.json()["id"] == 1
    assert team.workspace.get_absolute_url() in page.content.decode()

    lesson = team.member.learn("Retries need a key")
    tasks.catch_up()
    tasks.tidy_up()
    assert team.member.search("retries") == [lesson]
    ready = Client().get("/readyz")
    assert (ready.status_code, ready.json()["regions"]) == (200, {"default": "up", "far": "down"})

    mend()
    assert owner.search("retries") == []


def test_what_needs_no_content_goes_on_while_the_region_is_down(overseas, cut_off):
    owner, member = overseas.owner, overseas.member
    plan = Plan.objects.create(name="Small", memory_limit=5)
    plans.grant_plan(plan, actor=Actor.system(overseas.workspace))
    cut_off("far")

    assert overseas.url("members") in owner.visit("overview").text
    for page in ("general", "members", "groups", "signon", "scim", "channels", "residency", "connect"):
        assert owner.visit(page).status_code == 200, page
    assert "cannot be counted while the region is down" in owner.visit("billing").text
    assert owner.browser.post(overseas.url("revoke_key", member.key.pk)).status_code == 302
    assert member.api("GET", "status").status_code == 401
    Plan.objects.update(memory_limit=9)
    plans.refresh(overseas.workspace)
    assert Workspace.objects.get(pk=overseas.workspace.pk).memory_limit == 9


def test_without_the_control_database_the_node_is_not_ready(team, cut_off):
    browser = team.owner.browser
    cut_off("default")
    for response in (
        browser.get(team.url("overview")),
        team.owner.api("GET", "status"),
        team.owner.rpc("ping"),
    ):
        assert (response.status_code, response["Retry-After"]) == (503, "5")
        assert "database cannot be reached" in response.content.decode()
    assert Client().get("/readyz").status_code == 503


def test_a_silent_region_is_waited_for_once(overseas, cut_off):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        cut_off("far", silent.getsockname()[1])
        assert [overseas.owner.api("GET", "status").status_code for _ in range(3)] == [503] * 3
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()


def test_a_region_that_the_settings_no_longer_define_is_away(overseas, settings):
    settings.REGIONS = {"default": settings.REGIONS["default"]}
    response = overseas.owner.api("GET", "status")
    assert response.status_code == 503
    assert "define it again" in response.text
