"""MCP's messages, and what each method answers."""

import base64
import binascii
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version
from typing import Any

import mcp_types as mcp
from django.http import HttpRequest
from mcp_types.methods import validate_client_request
from pydantic import ValidationError

from memories.repositories import identity
from memories.teamwork import tools as teamwork_tools
from memories.teamwork.runs import actions as runs_actions
from memories.teamwork.runs import attribution
from memories.teamwork.tickets import tools as tickets_tools
from memories.tools import INSTRUCTIONS, TOOLS, Tool
from workspaces import log_context
from workspaces.errors import Refusal, RetryLater
from workspaces.tenancy.actors import Actor

LEGACY = ("2025-03-26", "2025-06-18", "2025-11-25")
MODERN = ("2026-07-28",)
META = "io.modelcontextprotocol/"
NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}

OPT_IN = (
    teamwork_tools.RECALL,
    teamwork_tools.BRIEF,
    teamwork_tools.PRESENCE,
    tickets_tools.TICKET,
    tickets_tools.BOARD,
    teamwork_tools.REPORT,
)
FULL = TOOLS | {tool.name: tool for tool in OPT_IN}

Result = dict[str, Any]


# Reads one JSON-RPC message, in either era of the protocol. Up to 2025-11-25 a client opens with
# `initialize`. From 2026-07-28 each request stands alone, names its version and client in `_meta`, and
# repeats its method in headers.


class ProtocolError(Exception):
    def __init__(self, code: int, message: str, *, status: int = 400, data: Any = None) -> None:
        super().__init__(message)
        self.status = status
        self.error = {"code": code, "message": message} | ({"data": data} if data else {})


@dataclass(frozen=True)
class Call:
    method: str
    params: dict[str, Any]
    version: str
    client: str

    @property
    def is_modern(self) -> bool:
        return self.version in MODERN


def request_id(message: Any) -> str | int | None:
    found = message.get("id") if isinstance(message, dict) else None
    return found if type(found) in (str, int) else None


def read(message: Any, headers: Mapping[str, str]) -> Call | None:
    """None for a notification or a response, which get no answer."""
    if not isinstance(message, dict) or message.get("jsonrpc") != "2.0":
        raise ProtocolError(mcp.INVALID_REQUEST, "Send a JSON-RPC 2.0 message.")
    if "method" not in message and ("result" in message or "error" in message):
        return None
    method, params = message.get("method"), message.get("params")
    if not isinstance(method, str) or not isinstance(params, dict | None):
        raise ProtocolError(mcp.INVALID_REQUEST, "method must be a string, and params an object.")
    if "id" not in message:
        return None
    if request_id(message) is None:
        raise ProtocolError(mcp.INVALID_REQUEST, "id must be a string or an integer.")

    params = params or {}
    meta = _object(params.get("_meta"))
    version = headers.get("MCP-Protocol-Version", LEGACY[0])
    # A client may send a version of its own with `initialize`, which is there to negotiate one.
    is_handshake = method == "initialize" and version not in MODERN
    if f"{META}protocolVersion" not in meta and (version in LEGACY or is_handshake):
        return Call(
            method, params, version if version in LEGACY else LEGACY[-1], _name(params.get("clientInfo"))
        )
    _check_modern(method, params, meta, headers)
    return Call(method, params, version, _name(meta.get(f"{META}clientInfo")))


def _check_modern(
    method: str, params: dict[str, Any], meta: dict[str, Any], headers: Mapping[str, str]
) -> None:
    version = meta.get(f"{META}protocolVersion")
    if not isinstance(version, str) or not isinstance(meta.get(f"{META}clientCapabilities"), dict):
        needed = f"params._meta needs {META}protocolVersion and {META}clientCapabilities"
        raise ProtocolError(
            mcp.INVALID_PARAMS, f"{needed}, unless the version is one of {', '.join(LEGACY)}."
        )
    mirrored = {"MCP-Protocol-Version": version, "Mcp-Method": method}
    if (name := params.get(NAMED_BY.get(method, ""))) is not None:
        mirrored["Mcp-Name"] = name
    for header, value in mirrored.items():
        if _decoded(headers.get(header)) != value:
            raise ProtocolError(mcp.HEADER_MISMATCH, f"The {header} header must equal its value in the body.")
    if version not in MODERN:
        data = {"supported": list(MODERN), "requested": version}
        raise ProtocolError(mcp.UNSUPPORTED_PROTOCOL_VERSION, "Unsupported protocol version.", data=data)


def _decoded(header: str | None) -> str | None:
    if header is None or not (header.startswith("=?base64?") and header.endswith("?=")):
        return header
    try:
        return base64.b64decode(header.removeprefix("=?base64?").removesuffix("?="), validate=True).decode()
    except (binascii.Error, ValueError):
        return None


def _object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _name(client_info: Any) -> str:
    return str(_object(client_info).get("name", ""))


def toolset(request: HttpRequest) -> dict[str, Tool]:
    wanted = request.GET.get("tools", "")
    if wanted not in ("", "full"):
        raise ProtocolError(mcp.INVALID_REQUEST, "The address takes ?tools=full, or no tools at all.")
    return FULL if wanted else TOOLS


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
    with log_context.calling(tool.name) as noted:
        try:
            runs_actions.note_tool_call(actor)
            text = tool.call(
                arguments,
                attribution.tie(
                    identity.locate(actor, request.headers), request.headers, tool.name, arguments
                ),
            )
        except Refusal as refusal:
            noted.outcome = "refused"
            return _refused(refusal)
        noted.outcome = "answered"
    return {"content": [{"type": "text", "text": text}], "isError": False}


def _refused(refusal: Refusal) -> Result:
    """The model reads the text. A program between, such as `lore mcp`, learns whether to keep the call."""
    result: Result = {"content": [{"type": "text", "text": str(refusal)}], "isError": True}
    if isinstance(refusal, RetryLater):
        result["_meta"] = {"teamlore/retryAfter": int(refusal.headers["Retry-After"])}
    return result


TOOL_METHODS: dict[str, Method] = {"tools/list": _list_tools, "tools/call": _call_tool}
LEGACY_METHODS: dict[str, Method] = {
    "initialize": _initialize,
    "ping": lambda call, actor, request: {},
    **TOOL_METHODS,
}
MODERN_METHODS: dict[str, Method] = {"server/discover": _discover, **TOOL_METHODS}
