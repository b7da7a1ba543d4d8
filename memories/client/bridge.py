"""Serve Teamlore's MCP tools over standard input and output. Agents start this themselves."""

from __future__ import annotations

import argparse
import base64
import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Lock
from typing import Any

from . import identity, outbox
from .checkout import Checkout
from .errors import Failure, LoggedOut, Unreachable
from .server import BRIEFLY, JSON, Server, as_object

META = "io.modelcontextprotocol/"
PARSE_ERROR = -32700
INTERNAL_ERROR = -32603
CALLS_AT_ONCE = 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--tools", choices=["full"], help="give the agent every tool, not only search, learn and react"
    )
    parser.add_argument(
        "--folder", default=".", help="the checkout's folder, if the agent starts this command somewhere else"
    )


def run(options: argparse.Namespace) -> int:
    bridge = Bridge(Checkout(options.folder), "mcp/key?tools=full" if options.tools else "mcp/key")
    with ThreadPoolExecutor(CALLS_AT_ONCE) as pool:
        for line in filter(bytes.strip, sys.stdin.buffer):
            message = as_object(line)
            if message.get("method") == "tools/call":
                pool.submit(bridge.relay, message)
            else:
                bridge.relay(message)
    return 0


class Bridge:
    def __init__(self, checkout: Checkout, path: str) -> None:
        self.checkout, self.path = checkout, path
        self.identity = identity.describe(checkout)
        self.version = self.client = ""
        self._writing = Lock()

    def relay(self, message: dict[str, Any]) -> None:
        if not message:
            self._write({"id": None, "error": {"code": PARSE_ERROR, "message": "Send a JSON object a line."}})
        # The server keeps no state, so it has no use for notifications.
        elif "id" in message and "method" in message:
            try:
                reply = self._ask(message)
            except Failure as failure:
                reply = _explanation(message, str(failure))
            self._write({**reply, "id": message["id"]})

    def _ask(self, message: dict[str, Any]) -> dict[str, Any]:
        # Looked up each time, so that a new login counts at once.
        server = Server.configured(self.checkout, BRIEFLY)
        # This process outlives the session that its environment names. Hooks tie its calls to their runs.
        server.session, server.checkout = "", self.identity
        params = _part(message, "params")
        if message["method"] == "tools/call":
            outbox.deliver(server)
            if params.get("name") == "lore_learn":
                return self._learn(server, message, _part(params, "arguments"))
        reply = self._exchange(server, message)
        if message["method"] == "initialize":
            self.identity = identity.recalled(self.checkout)
            self.version = str(_part(reply, "result").get("protocolVersion", ""))
        return reply

    def _learn(self, server: Server, message: dict[str, Any], fields: dict[str, Any]) -> dict[str, Any]:
        try:
            outbox.check_order(fields, server)
            reply = self._exchange(server, message)
            if "teamlore/retryAfter" in _part(_part(reply, "result"), "_meta"):
                raise Unreachable("The workspace cannot be changed just now.")
            return reply
        except (Unreachable, LoggedOut) as failure:
            here = self.checkout.position_for(str(fields.get("repo") or self.checkout.repo))
            # The server may have stored it already, and with a repository added it would be another.
            here.pop("repo", None)
            outbox.keep({**here, **fields}, server)
            said = f"{failure} The memory is saved on this machine, and will be sent later."
            return _text(said, is_error=isinstance(failure, LoggedOut))

    def _exchange(self, server: Server, message: dict[str, Any]) -> dict[str, Any]:
        response = server.open(self.path, json.dumps(message).encode(), self._headers(message))
        body = b"".join(server.read(response))
        reply = as_object(body)
        # An error of the protocol goes on as it is: clients choose a version by it.
        if "jsonrpc" in reply and response.status in (200, 400, 404):
            return reply
        if response.status == 200:
            raise Unreachable(f"{server.url} answers, but not as Teamlore does.")
        raise server.refusal(response, json.dumps({"detail": _part(reply, "error").get("message")}).encode())

    def _headers(self, message: dict[str, Any]) -> dict[str, str]:
        params = _part(message, "params")
        meta = _part(params, "_meta")
        client = _part(params, "clientInfo") or _part(meta, f"{META}clientInfo")
        self.client = re.sub(r"[^A-Za-z0-9._-]+", " ", str(client.get("name", self.client))).strip()
        mirrored = {
            "MCP-Protocol-Version": meta.get(f"{META}protocolVersion", self.version),
            "Mcp-Method": message["method"],
            "Mcp-Name": params.get("name", params.get("uri")),
        }
        return {
            **JSON,
            "Accept": "application/json, text/event-stream",
            # One key serves all of a person's agents, and the server tells them apart by this.
            "User-Agent": f"{self.client or 'lore'}/lore",
            **{name: _header(str(value)) for name, value in mirrored.items() if value},
        }

    def _write(self, reply: dict[str, Any]) -> None:
        with self._writing:
            sys.stdout.buffer.write(json.dumps({"jsonrpc": "2.0", **reply}).encode() + b"\n")
            sys.stdout.buffer.flush()


def _explanation(message: dict[str, Any], reason: str) -> dict[str, Any]:
    if message["method"] == "tools/call":
        return _text(reason, is_error=True)
    return {"error": {"code": INTERNAL_ERROR, "message": reason}}


def _text(text: str, *, is_error: bool) -> dict[str, Any]:
    content = [{"type": "text", "text": text}]
    return {"result": {"resultType": "complete", "content": content, "isError": is_error}}


def _header(value: str) -> str:
    if re.fullmatch(r"[!-~]+", value):
        return value
    return f"=?base64?{base64.b64encode(value.encode(errors='replace')).decode()}?="


def _part(whole: dict[str, Any], name: str) -> dict[str, Any]:
    return whole[name] if isinstance(whole.get(name), dict) else {}
