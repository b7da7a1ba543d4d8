"""Metadata documents come from a server on loopback, which stands in for the trusted host."""

import json

import pytest
import requests

from tests.oauth.agent import Agent
from tests.oauth.listener import Listener
from workspaces.oauth.clients import FETCHES_A_MINUTE

ADDRESS = "https://agent.example/client.json"
DOCUMENT = {
    "client_id": ADDRESS,
    "client_name": "Described agent",
    "redirect_uris": ["http://localhost/callback"],
}


@pytest.fixture
def host(settings, monkeypatch):
    settings.OAUTH_CLIENT_HOSTS = ["agent.example"]
    with Listener(json.dumps(DOCUMENT)) as listener, requests.Session() as session:
        session.trust_env = False
        monkeypatch.setattr(requests, "get", lambda address, **options: session.get(listener.url, **options))
        yield listener


@pytest.fixture
def described(team, host):
    return Agent(team.member, ADDRESS)


def test_a_described_client_signs_in_without_registering(described):
    page = described.ask().text

    assert "Described agent" in page
    assert "Published by <strong>agent.example" in page
    assert described.sign_in().call().status_code == 200


def test_a_document_is_fetched_again_after_an_hour(described, host, wait):
    described.ask()
    host.body = json.dumps(DOCUMENT | {"client_name": "Renamed agent"})
    assert "Described agent" in described.ask().text

    wait(minutes=61)
    assert "Renamed agent" in described.ask().text


def test_nothing_is_fetched_from_an_address_that_is_not_plainly_on_a_trusted_host(team, host):
    addresses = [
        "https://other.example/client.json",
        "https://agent.example.other.example/client.json",
        "https://agent.example@other.example/client.json",
        "https://agent.example:8443/client.json",
        "https://agent.example/a/../client.json",
        "http://agent.example/client.json",
        "https://agent.example",
    ]

    assert {Agent(team.member, address).ask().status_code for address in addresses} == {400}
    assert host.paths == []


def test_nothing_is_fetched_for_someone_who_is_not_signed_in(described, host, client):
    assert client.get(described.link()).status_code == 302
    assert host.paths == []


def test_a_host_that_is_no_longer_trusted_is_refused_though_its_document_is_known(described, settings):
    assert described.ask().status_code == 200
    settings.OAUTH_CLIENT_HOSTS = []

    assert "TEAMLORE_OAUTH_CLIENT_HOSTS" in described.ask().text


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"client_id": "https://agent.example/other.json"}, "describes another client"),
        ({"redirect_uris": ["http://other.example/"]}, "A redirect URI must be"),
        ({"padding": "x" * 20_000}, "over 16 KB"),
    ],
)
def test_a_bad_document_is_refused_with_the_reason(described, host, change, complaint):
    host.body = json.dumps(DOCUMENT | change)

    assert complaint in described.ask().text


def test_a_redirect_is_not_followed(described, host):
    host.redirects = {"/": "/elsewhere"}

    assert "answered with 302" in described.ask().text
    assert host.paths == ["/"]


def test_where_the_host_turns_servers_away_the_agent_signs_in_unverified(described, host):
    host.status = 403

    page = described.ask().text
    assert ("Not verified" in page, "answered with 403" in page, "Published by" in page) == (
        True,
        True,
        False,
    )
    assert described.sign_in().call().status_code == 200
    assert described.ask(redirect_uri="https://agent.example/back").status_code == 200
    assert described.ask(redirect_uri="https://other.example/back").status_code == 400

    host.status = 200
    assert "Published by" in described.ask().text
    assert described.ask(redirect_uri="https://agent.example/back").status_code == 400


def test_a_host_that_is_down_keeps_nobody_out(described, host):
    host.stop()

    assert "could not reach" in described.ask().text
    assert described.sign_in().call().status_code == 200


def test_a_document_that_was_read_earlier_serves_while_its_host_is_down(described, host, wait):
    described.ask()
    host.stop()
    wait(hours=2)

    assert "Published by" in described.ask().text


def test_a_person_causes_only_so_many_fetches_a_minute(described, host, wait):
    host.body = "not JSON"

    statuses = [described.ask().status_code for _ in range(FETCHES_A_MINUTE + 1)]

    assert statuses == [400] * FETCHES_A_MINUTE + [429]
