from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.core import serializers
from django.db import connections

from tests.oauth.agent import Agent, error_of
from workspaces.oauth.models import Grant, Token


def test_an_agent_learns_in_its_persons_name(team, agent):
    agent.sign_in().call("lore_learn", title="Run the linter first", body="It is quick.")

    [memory] = team.owner.ok("GET", "memories")["results"]
    assert memory["author"] == "Member"
    assert agent.key.last_used_at


def test_tokens_are_neither_cached_nor_stored_nor_kept_in_a_memory(team, agent):
    code = agent.code()
    response = agent.exchange(code)
    secrets = [code, agent.tokens["access_token"], agent.tokens["refresh_token"]]
    stored = serializers.serialize("json", [*Token.objects.all(), *Grant.objects.all(), agent.key])
    memory = team.member.read(team.member.learn("A pasted header", f"It sent {secrets[1]} each time."))

    assert response["Cache-Control"] == "no-store"
    assert [secret for secret in secrets if secret in stored + memory["body"]] == []


@pytest.mark.parametrize("resource", [None, "http://testserver/mcp", "http://testserver/mcp/?tools=full"])
def test_a_token_is_for_mcp_alone_whether_or_not_it_was_asked_for_it(agent, resource):
    agent.exchange(agent.code(resource=resource), resource=resource)
    over_rest = agent.send("GET", "/api/v1/status")

    assert agent.call().status_code == 200
    assert over_rest.status_code == 401
    assert "only for http://testserver/mcp" in over_rest.text


def test_a_copy_of_the_database_at_another_address_takes_no_token(agent, settings):
    agent.sign_in()
    settings.SITE_URL = "https://staging.example"

    assert agent.call().status_code == 401
    assert error_of(agent.refresh(resource=None)) == "invalid_grant"


def test_each_kind_of_token_does_only_its_own_job(agent):
    agent.sign_in()

    assert error_of(agent.refresh(refresh_token=agent.tokens["access_token"])) == "invalid_grant"
    assert error_of(agent.exchange(agent.tokens["refresh_token"])) == "invalid_grant"
    for other in (agent.tokens["refresh_token"], agent.code()):
        agent.tokens["access_token"] = other
        assert agent.call().status_code == 401


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"code_verifier": "w" * 50}, "invalid_grant"),
        ({"code_verifier": None}, "invalid_request"),
        ({"redirect_uri": "http://localhost:7001/callback"}, "invalid_request"),
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
        ({"client_id": "\x00"}, "invalid_client"),
        ({"client_id": None}, "invalid_client"),
        ({"grant_type": "client_credentials"}, "unsupported_grant_type"),
    ],
)
def test_a_wrong_exchange_is_refused_and_does_not_spend_the_code(agent, change, error):
    code = agent.code()

    assert error_of(agent.exchange(code, **change)) == error
    assert agent.exchange(code).status_code == 200


def test_another_client_can_use_neither_the_code_nor_the_refresh_token(team, agent):
    other = Agent(team.member).client_id

    assert error_of(agent.exchange(agent.code(), client_id=other)) == "invalid_grant"
    assert error_of(agent.sign_in().refresh(client_id=other)) == "invalid_grant"


def test_a_code_runs_out_in_five_minutes(agent, wait):
    code = agent.code()
    wait(minutes=5)

    assert error_of(agent.exchange(code)) == "invalid_grant"


def test_a_code_used_twice_ends_the_grant(agent):
    code = agent.code()
    agent.exchange(code)

    assert error_of(agent.exchange(code)) == "invalid_grant"
    assert agent.call().status_code == 401


@pytest.mark.committed
def test_of_exchanges_that_race_one_wins(agent):
    code, start = agent.code(), Barrier(6)

    def exchange(_):
        start.wait()
        try:
            return agent.exchange(code).status_code
        finally:
            connections.close_all()

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(exchange, range(6))) == [200] + [400] * 5


def test_an_access_token_runs_out_in_an_hour_and_refreshing_replaces_both(agent, wait):
    first = agent.sign_in().tokens
    wait(hours=1)
    assert 'error="invalid_token"' in agent.call()["WWW-Authenticate"]

    agent.refresh()

    assert agent.call().status_code == 200
    assert agent.tokens["refresh_token"] != first["refresh_token"]


def test_a_refresh_token_replayed_a_week_later_ends_the_grant(team, agent, wait):
    spent = agent.sign_in().tokens["refresh_token"]
    agent.refresh()
    wait(days=7)
    assert agent.refresh().status_code == agent.call().status_code == 200

    assert error_of(agent.refresh(refresh_token=spent)) == "invalid_grant"
    assert agent.call().status_code == 401
    assert error_of(agent.refresh()) == "invalid_grant"
    assert "used twice" in team.workspace.audit.get(action="key.revoked").actor_name


def test_processes_that_began_with_one_refresh_token_each_go_on_at_their_own_pace(agent, wait):
    held = dict.fromkeys(["busy", "idle", "over the weekend"], agent.sign_in().tokens["refresh_token"])
    turns = [("busy", 1), ("idle", 0.1), ("busy", 1), ("over the weekend", 70), ("idle", 200), ("busy", 1)]
    for process, hours in turns:
        wait(hours=hours)
        held[process] = agent.refresh(refresh_token=held[process]).json()["refresh_token"]
        assert agent.call().status_code == 200


def test_refreshing_never_widens_a_grant(agent):
    assert agent.sign_in({"access": "read"}).refresh(scope="read write").json()["scope"] == "read"


def test_a_read_only_agent_that_writes_is_told_to_ask_for_more(agent):
    response = agent.sign_in({"access": "read"}).call("lore_learn", title="A lesson", body="Its body")

    assert response.status_code == 403
    assert 'error="insufficient_scope"' in response["WWW-Authenticate"]
    assert 'scope="read write"' in response["WWW-Authenticate"]
    assert agent.call().status_code == 200


def test_a_viewer_or_a_read_only_key_is_not_sent_to_a_consent_that_cannot_help(team):
    lesson = {"title": "A lesson", "body": "Its body"}

    assert Agent(team.viewer).sign_in().call("lore_learn", **lesson).json()["result"]["isError"]
    assert team.member.with_new_key(can_write=False).call("lore_learn", **lesson)["isError"]


def test_a_grant_keeps_one_rate_limit_across_its_tokens(agent, settings, wait):
    settings.RATE_LIMIT = 1
    assert agent.sign_in().call().status_code == 200
    agent.refresh()

    assert agent.call().status_code == 429
