"""The MCP envelope, in both eras."""

import base64
import json

import pytest
from django.test import Client
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from mcp_types.methods import validate_server_result

from memories.mcp.protocol import LEGACY, META, MODERN

SEARCH = {"name": "lore_search", "arguments": {"query": "deploys"}}


def modern(person, method, params=None, version=MODERN[0], client="probe", **headers):
    meta = {
        f"{META}protocolVersion": version,
        f"{META}clientCapabilities": {},
        f"{META}clientInfo": {"name": client, "version": "1"},
    }
    params = (params or {}) | {"_meta": meta}
    mirrored = {"MCP-Protocol-Version": version, "Mcp-Method": method, "Mcp-Name": params.get("name", "")}
    return person.rpc(method, params, **mirrored | headers)


def initialize(person, version, client="probe", **headers):
    params = {"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": client, "version": "1"}}
    return person.rpc("initialize", params, **headers).json()["result"]


def failure(response):
    return response.status_code, response.json()["error"]["code"]


@pytest.mark.parametrize("version", LEGACY)
def test_each_earlier_revision_is_served_in_its_own_schema(team, version):
    opening = initialize(team.member, version)

    assert opening["protocolVersion"] == version
    validate_server_result("initialize", version, opening)
    for method, params in (("ping", {}), ("tools/list", {}), ("tools/call", SEARCH)):
        response = team.member.rpc(method, params, **{"MCP-Protocol-Version": version})
        validate_server_result(method, version, response.json()["result"])
        assert "Mcp-Session-Id" not in response


def test_an_unknown_revision_is_offered_the_latest_with_a_handshake(team):
    assert initialize(team.member, "2024-01-01")["protocolVersion"] == "2025-11-25"


@pytest.mark.parametrize(
    ("method", "params"), [("server/discover", {}), ("tools/list", {}), ("tools/call", SEARCH)]
)
def test_the_newest_revision_needs_no_handshake(team, method, params):
    result = modern(team.member, method, params).json()["result"]

    validate_server_result(method, MODERN[0], result)
    assert result["resultType"] == "complete"


def test_the_instructions_ask_for_the_four_habits(team):
    instructions = initialize(team.member, LEGACY[-1])["instructions"].lower()

    assert all(habit in instructions for habit in ("first", "check old advice", "its reason", "react"))


def test_the_three_tools_fit_in_1800_bytes(team):
    tools = team.member.rpc("tools/list").json()["result"]["tools"]
    counted = [{part: tool[part] for part in ("name", "description", "inputSchema")} for tool in tools]

    assert [tool["name"] for tool in tools] == ["lore_search", "lore_learn", "lore_react"]
    assert len(json.dumps(counted, separators=(",", ":")).encode()) <= 1_800
    assert "domain" not in json.dumps(counted)


def test_envelope_errors_have_the_codes_of_the_specification(team):
    member = team.member
    encoded = f"=?base64?{base64.b64encode(b'lore_search').decode()}?="

    assert failure(member.send("POST", "/mcp", b"{")) == (400, -32700)
    assert failure(member.send("POST", "/mcp", b"[" * 100_000)) == (400, -32700)
    assert failure(member.send("POST", "/mcp", {"id": 1})) == (400, -32600)
    assert failure(member.rpc("resources/list")) == (200, -32601)
    assert failure(member.rpc("tools/call", {"name": "nope"})) == (200, -32602)
    assert failure(member.rpc("tools/list", **{"MCP-Protocol-Version": MODERN[0]})) == (400, -32602)
    assert failure(modern(member, "ping")) == (404, -32601)
    assert failure(modern(member, "tools/call", SEARCH, **{"Mcp-Name": "lore_learn"})) == (400, -32020)
    assert failure(modern(member, "tools/list", version="2099-01-01")) == (400, -32022)
    assert modern(member, "tools/call", SEARCH, **{"Mcp-Name": encoded}).status_code == 200


def test_a_notification_gets_no_answer_and_a_stream_is_not_offered(team):
    response = team.member.send("POST", "/mcp", {"jsonrpc": "2.0", "method": "notifications/initialized"})

    assert (response.status_code, response.content) == (202, b"")
    assert {team.member.send(method, "/mcp").status_code for method in ("GET", "DELETE")} == {405}


def test_only_the_oldest_revision_has_batches(team):
    batch = [{"jsonrpc": "2.0", "id": n, "method": "ping"} for n in (1, 2)] + [
        {"jsonrpc": "2.0", "method": "x"}
    ]

    assert [reply["id"] for reply in team.member.send("POST", "/mcp", batch).json()] == [1, 2]
    assert team.member.send("POST", "/mcp", batch, **{"MCP-Protocol-Version": LEGACY[1]}).status_code == 400


def test_another_sites_page_is_refused(team):
    assert team.member.rpc("ping", Origin="http://elsewhere.example").status_code == 403
    assert team.member.rpc("ping", Origin="http://localhost:6274").status_code == 200


def test_a_missing_key_is_told_where_to_get_one(team):
    response = Client().post("/mcp")

    assert response.status_code == 401
    assert response["WWW-Authenticate"].startswith("Bearer")
    assert "Connect page" in response.text


def test_learning_records_the_person_the_key_and_the_client_in_either_era(team):
    def lesson(title):
        return {"name": "lore_learn", "arguments": {"title": title, "body": title}}

    initialize(team.member, LEGACY[-1], "gemini-cli", **{"User-Agent": "node"})
    modern(team.member, "tools/call", lesson("Use pnpm"), client="claude-code", **{"User-Agent": "other"})
    team.member.rpc("tools/call", lesson("Deploy on Tuesdays"), **{"User-Agent": "node"})

    listed = team.member.ok("GET", "memories")["results"]
    assert [(one["author"], one["client"]) for one in listed] == [
        ("Member", "gemini-cli"),
        ("Member", "claude-code"),
    ]
    assert team.memory(listed[0]["id"]).key_id == team.member.key.pk


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=20),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=5,
)
ARGUMENTS = (
    "query limit title body why kind repo paths tags topic supersedes id verdict note domain expires_on"
)


@settings(max_examples=120, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(["lore_search", "lore_learn", "lore_react"]),
    st.dictionaries(st.sampled_from(ARGUMENTS.split()), json_values, max_size=3),
)
def test_no_arguments_make_a_tool_fail(team, no_encoder, tool, arguments):
    sound = {"query": "a", "title": "a", "body": "b"}

    assert team.member.call(tool, **sound | arguments)["content"][0]["text"]
