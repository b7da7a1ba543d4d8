import threading

import pytest
from django.db import connections
from django.test import Client

from config.ops.monitoring import views
from tests.ops.monitoring.samples import total
from tests.support.cast import later

TOKEN = "a sample token"


@pytest.fixture(autouse=True)
def token(settings):
    settings.METRICS_TOKEN = TOKEN


def scrape():
    response = Client().get("/metrics", headers={"Authorization": f"Bearer {TOKEN}"})
    assert response.status_code == 200
    return response.text


def test_without_the_setting_there_are_none(client, settings):
    settings.METRICS_TOKEN = ""

    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404


@pytest.mark.parametrize("header", ["", "Bearer", f"Bearer {TOKEN}x", f"Basic {TOKEN}", "Bearer é"])
def test_only_the_token_opens_them(client, header):
    assert client.get("/metrics", headers={"Authorization": header}).status_code == 401


def test_requests_and_tools_are_counted_under_names_from_the_code(team):
    before = scrape()
    team.member.tool("lore_search", query="zanzibar")
    team.member.call("lore_learn")
    team.member.rpc("tools/call", {"name": "zanzibar"})
    team.member.visit("overview")
    team.member.send("ZANZIBAR", "/zanzibar/")
    after = scrape()

    def added(name, **labels):
        return total(after, name, **labels) - (total(before, name, **labels) or 0)

    assert added("http_requests_total", route="/mcp", method="POST", status="200") == 3
    assert added("http_request_duration_seconds_bucket", route="/mcp", le="+Inf") == 3
    assert added("http_request_duration_seconds_sum", route="/mcp") > 0
    assert added("http_requests_total", route="unmatched", method="other") == 1
    assert added("mcp_tool_calls_total") == 2
    assert added("mcp_tool_calls_total", tool="lore_search", outcome="answered") == 1
    assert added("mcp_tool_calls_total", tool="lore_learn", outcome="refused") == 1
    assert "zanzibar" not in after.lower()
    assert team.workspace.slug not in after


@pytest.mark.committed
def test_the_backlog_is_every_workspaces_and_as_old_as_its_oldest(team, rivals):
    with later(days=-1):
        team.member.learn("The gateway restarts at noon")
    rivals.member.learn("Invoices are sent on Fridays")

    page = scrape()
    assert total(page, "indexing_backlog", region="default") == 2
    assert total(page, "indexing_backlog_age_seconds") == pytest.approx(86_400, abs=600)
    assert total(page, "last_backup_timestamp_seconds", database="default") == 0
    assert 'last_remote_backup_timestamp_seconds{database="default"} 0' in page

    team.work()
    rivals.work()
    assert total(scrape(), "indexing_backlog") == total(scrape(), "indexing_backlog_age_seconds") == 0


def test_a_region_that_is_down_is_reported_beside_the_others(far, monkeypatch, tmp_path):
    monkeypatch.setitem(connections.settings["far"], "OPTIONS", {"host": str(tmp_path)})
    monkeypatch.setitem(connections.settings["far"], "HOST", str(tmp_path))

    page = scrape()

    assert [total(page, "region_up", region=name) for name in ("default", "far")] == [1, 0]
    assert [total(page, "indexing_backlog", region=name) for name in ("default", "far")] == [0, None]


def test_a_region_that_never_answers_does_not_hold_the_scrape(db, monkeypatch):
    is_over = threading.Event()
    monkeypatch.setattr(views, "_backlog", lambda region: is_over.wait(60) and (0, 0))
    monkeypatch.setattr(views, "PATIENCE_SECONDS", 0.1)

    page = scrape()
    is_over.set()

    assert total(page, "region_up") == 0
