import pytest

from tests.oauth.agent import CALLBACK, Agent, error_of, register
from workspaces.oauth import tasks
from workspaces.oauth.models import Client
from workspaces.oauth.views import REGISTRATIONS_A_MINUTE

pytestmark = pytest.mark.usefixtures("team")


@pytest.mark.parametrize(
    "uri",
    [
        "https://agent.example/callback?from=lore",
        "http://127.0.0.1:33418/",
        "http://[::1]:9000/callback",
        "cursor://anysphere.cursor-mcp/oauth/callback",
        "com.example.editor:/callback",
    ],
)
def test_a_client_signs_in_through_a_website_loopback_or_its_own_scheme(team, uri):
    agent = Agent(team.member, register(redirect_uris=[uri]).json()["client_id"])

    assert agent.answer(redirect_uri=uri)["Location"].startswith(uri)


def test_a_redirect_that_could_leak_a_code_or_run_something_is_refused():
    uris = [
        "http://agent.example/callback",
        "http://localhost.agent.example/",
        "http://localhost@agent.example/",
        "https://trusted.example\\@agent.example/",
        "https://*.agent.example/",
        "https://agent.example/#fragment",
        "https://agent.example:99999/",
        "https://agent.example/\r\nSet-Cookie:a",
        "https://agént.example/",
        "https:///callback",
        "https://agent.example/" + "a" * 500,
        "javascript:alert(1)",
        "file:///tmp/callback",
        "/callback",
        7,
    ]

    errors = {uri: error_of(register(redirect_uris=[CALLBACK, uri])) for uri in uris}

    assert errors == dict.fromkeys(uris, "invalid_redirect_uri")
    assert not Client.objects.exists()


def test_metadata_of_the_wrong_shape_is_refused(client):
    bodies = [b"[]", b"{", b"\xff", b"[" * 100_000]
    answers = [client.post("/oauth/register", body, "application/json") for body in bodies]
    answers += [register(client_name=7), register(grant_types=["client_credentials"])]

    assert {(one.status_code, error_of(one)) for one in answers} == {(400, "invalid_client_metadata")}
    assert error_of(register(redirect_uris=[])) == "invalid_redirect_uri"


def test_a_client_that_asks_for_more_is_told_what_it_got():
    device_flow = "urn:ietf:params:oauth:grant-type:device_code"
    response = register(
        grant_types=["authorization_code", device_flow], token_endpoint_auth_method="client_secret_post"
    )

    assert response.status_code == 201
    assert response.json()["grant_types"] == ["authorization_code", "refresh_token"]
    assert response.json()["token_endpoint_auth_method"] == "none"


def test_a_name_loses_what_could_disguise_it():
    assert register(client_name="Sample\u202e\x00\n agent\ud800").json()["client_name"] == "Sample agent"


def test_one_address_registers_only_so_many_clients_a_minute(wait):
    assert {register().status_code for _ in range(REGISTRATIONS_A_MINUTE)} == {201}
    refused = register()
    assert refused.status_code == 429

    wait(seconds=int(refused["Retry-After"]))
    assert register().status_code == 201


def test_a_client_that_nobody_approved_is_forgotten_after_a_week(team, wait):
    approved, _ = Agent(team.member).sign_in(), Agent(team.member)
    wait(days=8)
    recent = Agent(team.member)

    tasks.prune()

    assert {client.pk for client in Client.objects.all()} == {approved.client_id, recent.client_id}
