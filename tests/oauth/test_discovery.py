import pytest
from django.test import Client

RESOURCE_METADATA = "/.well-known/oauth-protected-resource/mcp"
ISSUER_METADATA = "/.well-known/oauth-authorization-server/oauth"


def test_a_call_with_no_key_is_pointed_to_the_way_to_sign_in(client):
    response = client.post("/mcp")
    resource, issuer = client.get(RESOURCE_METADATA).json(), client.get(ISSUER_METADATA).json()

    assert response.status_code == 401
    assert response["WWW-Authenticate"] == (
        f'Bearer realm="Teamlore", resource_metadata="http://testserver{RESOURCE_METADATA}", '
        'scope="read write"'
    )
    assert resource["resource"] == "http://testserver/mcp"
    assert resource["authorization_servers"] == [issuer["issuer"]] == ["http://testserver/oauth"]
    assert issuer["code_challenge_methods_supported"] == ["S256"]
    assert issuer["authorization_response_iss_parameter_supported"]


@pytest.mark.parametrize(
    ("site", "host", "resource"),
    [
        ("http://127.0.0.1:8000", "localhost:8000", "http://localhost:8000/mcp"),
        ("https://lore.example", "127.0.0.1:8000", "https://lore.example/mcp"),
    ],
)
def test_only_a_local_server_goes_by_the_name_that_it_was_reached_by(settings, site, host, resource):
    settings.SITE_URL = site

    assert Client().get(RESOURCE_METADATA, headers={"Host": host}).json()["resource"] == resource


def test_the_address_for_keys_takes_a_key_and_no_token(team, agent):
    agent.sign_in()
    listed = team.member.send("POST", "/mcp/key", {"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
    refused = agent.call(path="/mcp/key")

    assert listed.json()["result"]["tools"]
    assert (refused.status_code, refused["WWW-Authenticate"]) == (401, 'Bearer realm="Teamlore"')


@pytest.mark.parametrize(
    "name", ["oauth-protected-resource", "oauth-authorization-server", "openid-configuration"]
)
def test_a_client_of_the_address_for_keys_finds_no_oauth_wherever_it_probes(client, db, name):
    probes = [f"/.well-known/{name}", f"/.well-known/{name}/mcp/key", f"/mcp/key/.well-known/{name}"]

    assert {client.get(probe).status_code for probe in probes} == {404}


def test_with_no_trusted_host_clients_are_told_to_register(client, settings):
    assert client.get(ISSUER_METADATA).json()["client_id_metadata_document_supported"]
    settings.OAUTH_CLIENT_HOSTS = []
    assert not client.get(ISSUER_METADATA).json()["client_id_metadata_document_supported"]
