"""What each MCP method answers."""

from collections.abc import Callable
from importlib.metadata import PackageNotFoundError, version
from typing import Any

import mcp_types as mcp
from django.http import HttpRequest
from mcp_types.methods import validate_client_request
from pydantic import ValidationError

from memories.mcp.envelope import LEGACY, META, MODERN, Call, ProtocolError
from memories.mcp.tools import INSTRUCTIONS
from memories.mcp.toolsets import toolset
from memories.repositories import identity
from memories.teamwork import calling, tying
from workspaces import trail
from workspaces.actors import Actor
from workspaces.errors import Passing, Refusal

Result = dict[str, Any]
Method = Callable[[Call, Actor, HttpRequest], Result]


def _version() -> str:
    try:
        return version("teamlore")
    except PackageNotFoundError:
        return "unknown"


SERVER = {"name": "teamlore", "title": "Teamlore", "version": _version()}
INTRODUCTION = {"capabilities": {"tools": {}}, "instructions": INSTRUCTIONS}
# The tools depend on the key.
CACHING = {"ttlMs": 300_000, "cacheScope": "private"}


def answer(call: Call, actor: Actor, request: HttpRequest) -> Result:
    method = (MODERN_METHODS if call.is_modern else LEGACY_METHODS).get(call.method)
    if method is None:
        status = 404 if call.is_modern else 200
        raise ProtocolError(mcp.METHOD_NOT_FOUND, "Teamlore offers tools only.", status=status)
    try:
        validate_client_request(call.method, call.version, call.params)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise ProtocolError(mcp.INVALID_PARAMS, f"{place}: {first['msg']}.", status=200) from None
    result = method(call, actor, request)
    if not call.is_modern:
        return result
    return result | {
        "resultType": "complete",
        "_meta": result.get("_meta", {}) | {f"{META}serverInfo": SERVER},
    }


def _initialize(call: Call, actor: Actor, request: HttpRequest) -> Result:
    asked = call.params["protocolVersion"]
    return {"protocolVersion": asked if asked in LEGACY else LEGACY[-1], "serverInfo": SERVER, **INTRODUCTION}


def _discover(call: Call, actor: Actor, request: HttpRequest) -> Result:
    return {"supportedVersions": list(MODERN), **INTRODUCTION, **CACHING}


def _list_tools(call: Call, actor: Actor, request: HttpRequest) -> Result:
    tools = [tool.definition(actor) for tool in toolset(request).values() if actor.is_at_least(tool.rule)]
    return {"tools": tools} | (CACHING if call.is_modern else {})


def _call_tool(call: Call, actor: Actor, request: HttpRequest) -> Result:
    tools, arguments = toolset(request), call.params.get("arguments") or {}
    tool = tools.get(call.params["name"])
    if tool is None:
        raise ProtocolError(mcp.INVALID_PARAMS, f"No such tool. There are: {', '.join(tools)}.", status=200)
    with trail.calling(tool.name) as noted:
        try:
            calling.note_tool_call(actor)
            text = tool.call(
                arguments,
                tying.tie(identity.locate(actor, request.headers), request.headers, tool.name, arguments),
            )
        except Refusal as refusal:
            noted.outcome = "refused"
            return _refused(refusal)
        noted.outcome = "answered"
    return {"content": [{"type": "text", "text": text}], "isError": False}


def _refused(refusal: Refusal) -> Result:
    """The model reads the text. A program between, such as `lore mcp`, learns whether to keep the call."""
    result: Result = {"content": [{"type": "text", "text": str(refusal)}], "isError": True}
    if isinstance(refusal, Passing):
        result["_meta"] = {"teamlore/retryAfter": int(refusal.headers["Retry-After"])}
    return result


TOOL_METHODS: dict[str, Method] = {"tools/list": _list_tools, "tools/call": _call_tool}
LEGACY_METHODS: dict[str, Method] = {
    "initialize": _initialize,
    "ping": lambda call, actor, request: {},
    **TOOL_METHODS,
}
MODERN_METHODS: dict[str, Method] = {"server/discover": _discover, **TOOL_METHODS}
