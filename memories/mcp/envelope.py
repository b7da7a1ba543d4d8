"""Reads one JSON-RPC message, in either era of the protocol.

Up to 2025-11-25 a client opens with `initialize`. From 2026-07-28 each request stands alone, names its
version and client in `_meta`, and repeats its method in headers.
"""

import base64
import binascii
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import mcp_types as mcp

LEGACY = ("2025-03-26", "2025-06-18", "2025-11-25")
MODERN = ("2026-07-28",)
META = "io.modelcontextprotocol/"
NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}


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
