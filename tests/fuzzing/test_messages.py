"""MCP, hooks, syncs and webhooks, each with a part or two gone wrong."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memories.mcp.protocol import FULL, LEGACY, META, MODERN
from memories.teamwork.hooks.events import EventKind
from tests.drift.test_webhook import Forge
from tests.fuzzing import samples
from tests.fuzzing.mutating import mutated
from tests.fuzzing.runs import examples, one_try

CLIENT = {"name": "sample", "version": "1"}
PARAMS = {
    "initialize": {"protocolVersion": LEGACY[-1], "capabilities": {}, "clientInfo": CLIENT},
    "ping": {},
    "server/discover": {},
    "tools/list": {"cursor": "a"},
    "tools/call": {"name": "lore_search", "arguments": {"query": "totals"}},
}
MODERN_META = {
    f"{META}protocolVersion": MODERN[0],
    f"{META}clientCapabilities": {},
    f"{META}clientInfo": CLIENT,
}


def message(method, params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def test_the_mcp_envelope(world, tally):
    @examples(100)
    @given(st.sampled_from(list(PARAMS)), st.sampled_from([*LEGACY, *MODERN, "2"]), st.booleans(), st.data())
    def fuzz(method, version, is_batch, data):
        sound = message(method, PARAMS[method] | ({"_meta": MODERN_META} if version in MODERN else {}))
        sent = data.draw(mutated([sound] if is_batch and version == LEGACY[0] else sound))
        headers = {"MCP-Protocol-Version": version, "Mcp-Method": method, "Mcp-Name": "lore_search"}
        with one_try():
            response = world.person.send("POST", "/mcp", sent, **headers)
        tally[response.status_code] += 1
        assert response.status_code in (200, 202, 400, 404)
        answer = response.json() if response.content else []
        for reply in answer if isinstance(answer, list) else [answer]:
            assert ("result" in reply) != ("error" in reply)
            assert reply.get("error", {}).get("code") != -32603

    fuzz()


def test_the_arguments_of_every_tool(world, tally):
    sound = samples.tool_arguments(world)
    for name, tool in FULL.items():
        assert tool.properties.keys() <= sound[name].keys()
        with one_try():
            assert not world.person.call_full(name, **sound[name])["isError"], name

    @examples(75)
    @given(st.sampled_from(list(FULL)), st.data())
    def fuzz(name, data):
        choices = {
            one: st.sampled_from(it["enum"]) for one, it in FULL[name].properties.items() if "enum" in it
        }
        arguments = data.draw(mutated(sound[name] | data.draw(st.fixed_dictionaries(choices))))
        with one_try():
            call = message("tools/call", {"name": name, "arguments": arguments})
            response = world.person.send("POST", "/mcp?tools=full", call)
        assert response.status_code == 200
        tally["refused" if response.json().get("result", {}).get("isError", True) else "done"] += 1

    fuzz()


def test_hook_events(world, tally):
    @examples(40)
    @given(st.sampled_from(list(EventKind)), st.data())
    def fuzz(kind, data):
        event = data.draw(mutated(samples.hook_event(world) | {"event": kind.value}))
        with one_try():
            status = world.person.api("POST", "hooks", event).status_code
        tally[status] += 1
        assert status in (200, 400)

    fuzz()


def test_syncs(world, tally):
    @examples(30)
    @given(mutated(samples.listing(world)))
    def fuzz(listing):
        with one_try():
            status = world.person.api("POST", "sync", listing).status_code
        tally[status] += 1
        assert status in (200, 400, 409)

    fuzz()


@pytest.fixture
def forge(team, world):
    return Forge(team, world.lister.commit)


def test_webhooks(forge, tally):
    events = samples.forge_events(forge)
    for name, payload in events.items():
        with one_try():
            assert forge.github(payload, name).json()["ignored"] == "", name

    @examples(60)
    @given(st.sampled_from(list(events)), st.booleans(), st.data())
    def fuzz(name, as_form, data):
        payload = data.draw(mutated(events[name]))
        with one_try():
            status = forge.github(payload, name, as_form).status_code
        tally[status] += 1
        assert status in (200, 400)

    fuzz()
