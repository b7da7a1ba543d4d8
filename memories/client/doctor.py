"""Check the server, your key and your agents' set-up, and say how to fix each problem."""

from __future__ import annotations

import argparse
import json
import shutil
import sys
import time
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from . import home, identity, logins, outbox
from .checkout import Checkout
from .connect import is_up_to_date, presence
from .errors import Failure
from .hook import DEADLINE
from .server import BRIEFLY, JSON, Server
from .settings.agents import AGENTS, Reach

OK, WARNING, PROBLEM = "ok", "warning", "problem"


class Finding(NamedTuple):
    check: str
    status: str
    detail: str


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(options: argparse.Namespace) -> dict[str, Any]:
    checkout = Checkout()
    findings, known = [], {}
    try:
        server = Server.configured(checkout, BRIEFLY)
        began = time.monotonic()
        known = server.get("hooks")
        findings += [_speed(server, time.monotonic() - began), *_key(server, known, checkout)]
        findings += [_tools(server), *_repository(server, checkout, known)]
        outbox.deliver(server)
    except Failure as failure:
        findings.append(Finding("server", PROBLEM, str(failure)))
    findings += [*_agents(checkout, known.get("last_events")), *_kept()]
    is_well = all(finding.status != PROBLEM for finding in findings)
    return {"ok": is_well, "checks": [finding._asdict() for finding in findings]}


def describe(answer: dict[str, Any]) -> str:
    return "\n".join(f"{one['status']:<8} {one['check']:<11} {one['detail']}" for one in answer["checks"])


def exit_code(answer: dict[str, Any]) -> int:
    return int(not answer["ok"])


def _speed(server: Server, seconds: float) -> Finding:
    detail = f"{server.url} answered in {seconds * 1000:.0f} ms."
    if seconds > DEADLINE / 2:
        return Finding("server", WARNING, f"{detail} Hooks give up after {DEADLINE} s.")
    return Finding("server", OK, detail)


def _key(server: Server, known: dict[str, Any], checkout: Checkout) -> Iterator[Finding]:
    origin = "`lore login`" if server.workspace else "LORE_KEY"
    yield Finding("key", OK, f"{known['person']}, {known['role']} in {known['workspace']}, from {origin}.")
    if known["role"] == "viewer":
        yield Finding("key", WARNING, "It can only read, so your agents record nothing.")
    pointer = logins.from_pointer(checkout)
    if pointer and (pointer.url != server.url or pointer.workspace not in ("", known["workspace"])):
        meant = f"{pointer.workspace or 'a workspace'} at {pointer.url}"
        yield Finding("key", WARNING, f"This checkout is meant for {meant}. Unset LORE_URL and LORE_KEY.")
    file = home.folder() / "logins.json"
    if sys.platform != "win32" and file.exists() and file.stat().st_mode & 0o077:
        yield Finding("key", PROBLEM, f"Others can read {file}. Run chmod 600 on it.")


def _tools(server: Server) -> Finding:
    question = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}).encode()
    try:
        tools = server.call("mcp/key", question, {**JSON, "User-Agent": "lore/doctor"})["result"]["tools"]
    except Failure as failure:
        return Finding("tools", PROBLEM, f"{failure} A proxy must pass on /mcp/key.")
    return Finding("tools", OK, ", ".join(tool["name"] for tool in tools) + ".")


def _repository(server: Server, checkout: Checkout, known: dict[str, Any]) -> Iterator[Finding]:
    if identity.is_among(known, facts := identity.describe(checkout)):
        server.checkout = facts
        known = server.get("hooks")
    repo = known.get("repo") or checkout.repo
    if not checkout.repo:
        yield Finding(
            "repository", WARNING, "This folder has no git origin, so your memories name no repository."
        )
    elif repo in known["repositories"]:
        yield Finding("repository", OK, f"The workspace knows {repo}.")
    else:
        advice = "Run `lore sync`. Until then, hooks set up with --user stay silent here."
        yield Finding("repository", WARNING, f"The workspace does not know {repo}. {advice}")
    yield from (Finding("repository", WARNING, notice) for notice in known.get("notices", []))


def _agents(checkout: Checkout, last_events: dict[str, str] | None) -> list[Finding]:
    reaches = (Reach(checkout.root), Reach(None))
    findings = [found for one in AGENTS for reach in reaches if (found := _agent(one, reach, last_events))]
    if not findings:
        return [
            Finding("agents", WARNING, f"None is connected. Run `lore connect` with {', '.join(AGENTS)}.")
        ]
    if not shutil.which("lore"):
        findings.append(Finding("agents", PROBLEM, "`lore` is not on the PATH, where agents look for it."))
    return findings


def _agent(client: str, reach: Reach, last_events: dict[str, str] | None) -> Finding | None:
    try:
        present = presence(client, reach)
    except Failure as failure:
        return Finding(client, WARNING, str(failure).removesuffix(" Nothing was changed."))
    if not any(present):
        return None
    where, flag = ("this checkout", "") if reach.root else ("all your work", " --user")
    if not all(present):
        return Finding(client, PROBLEM, f"Half set up for {where}. Run `lore connect {client}{flag}`.")
    if not is_up_to_date(client, reach.root):
        advice = f"Its hooks may miss events until you connect again. Run `lore connect {client}{flag}`."
        return Finding(client, WARNING, f"Out of date for {where}. {advice}")
    if last_events is None:
        return Finding(client, OK, f"Set up for {where}.")
    if client not in last_events:
        return Finding(
            client, WARNING, f"Set up for {where}, but no hook has called. {AGENTS[client].last_step}"
        )
    called = datetime.fromisoformat(last_events[client].replace("Z", "+00:00")).astimezone()
    return Finding(client, OK, f"Set up for {where}. A hook last called on {called:%Y-%m-%d at %H:%M}.")


def _kept() -> Iterator[Finding]:
    folders = {outbox.WAITING: "Waiting to be sent", outbox.REFUSED: "Refused (fix or delete them)"}
    for folder, state in folders.items():
        if count := len(outbox.files_in(folder)):
            where = f"{state}: {count} in {home.folder() / folder}."
            yield Finding("outbox", WARNING, f"{where} `lore learn --retry` sends them.")
