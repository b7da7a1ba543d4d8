"""Memories that have not reached the server: those that wait for it, and those that it refused."""

from __future__ import annotations

import copy
import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from . import home, quick
from .errors import Failure, LoggedOut, ServerError, Unreachable
from .server import Server

WAITING = quick.OUTBOX
REFUSED = "refused"
# For a memory that the server fails on. The pauses double, so it is set aside after about 17 hours.
FIRST_PAUSE = 60
MOST_STUMBLES = 11


def files_in(folder: str) -> list[Path]:
    """Oldest first, since a later memory may revise an earlier one."""
    return sorted((home.folder() / folder).glob("[0-9]*.json"))


def keep(fields: dict[str, Any], server: Server | None, refusal: str = "") -> Path:
    entry = {"lesson": fields, "refusal": refusal}
    if server:
        # By the time it is sent, the commits would be out of date.
        checkout = {name: value for name, value in server.checkout.items() if name != "commits"}
        entry.update(url=server.url, owner=_owner(server), session=server.session, checkout=checkout)
    # Some clocks are too coarse to tell two threads' memories apart.
    name = f"{time.time_ns()}-{os.urandom(4).hex()}.json"
    file = home.folder() / (REFUSED if refusal else WAITING) / name
    home.save(file, entry)
    return file


def post(fields: dict[str, Any], server: Server) -> dict[str, Any]:
    """Agents run `lore`, so as over MCP a curator's key does not override a pinned or verified memory."""
    return server.post("memories", {**fields, "as_member": True})


def deliver(server: Server) -> dict[str, list[str]]:
    """Sends what waits for this workspace."""
    return _send_all(server, [file for file in files_in(WAITING) if _waiting(file, server) is not None])


def check_order(fields: dict[str, Any], server: Server) -> None:
    """A memory that overtook an earlier one of its topic would later be revised by it."""
    topic = _topic(fields)
    if topic and any(_topic(_waiting(file, server)) == topic for file in files_in(WAITING)):
        raise Unreachable("An earlier memory with this topic has yet to be sent.")


def retry(server: Server) -> dict[str, list[str]]:
    """Also what was refused, or written with a key that has since been replaced."""
    files = sorted([*files_in(REFUSED), *files_in(WAITING)], key=lambda file: file.name)
    if files and not server.workspace:
        server = copy.copy(server)
        server.workspace = server.get("hooks")["workspace"]
    return _send_all(server, files, is_patient=False)


def report(delivery: dict[str, list[str]]) -> list[str]:
    return [
        *(f"Sent a memory that was saved on this machine: [{short_id}]." for short_id in delivery["sent"]),
        *delivery["problems"],
    ]


def _waiting(file: Path, server: Server) -> Any:
    """Its memory, if it was written for this very workspace or key."""
    with suppress(Failure):
        entry = home.load(file)
        if (entry.get("url"), entry.get("owner")) == (server.url, _owner(server)):
            return entry.get("lesson")
    return None


def _topic(fields: Any) -> str:
    return str(fields.get("topic") or "").strip().lower() if isinstance(fields, dict) else ""


def _send_all(server: Server, files: list[Path], is_patient: bool = True) -> dict[str, list[str]]:
    """One sender at a time: a second might send an earlier text of a topic after the later one."""
    if not files:
        return {"sent": [], "problems": []}
    with home.lock(home.folder() / "outbox.lock") as is_ours:
        if is_ours:
            return _send_each(server, files, is_patient)
    return {"sent": [], "problems": ["Another `lore` is sending the saved memories just now."]}


def _send_each(server: Server, files: list[Path], is_patient: bool) -> dict[str, list[str]]:
    """One that the server fails on holds up only the later ones of its topic."""
    sent, problems, held_up = [], [], set()
    for file in files:
        try:
            entry = home.load(file)
            if not (entry and _may_go_to(entry, server)):
                continue
            topic = _topic(entry.get("lesson"))
            if (topic and topic in held_up) or (is_patient and entry.get("not_before", 0) > time.time()):
                held_up.add(topic)
            else:
                sent.append(_send(server, file, entry))
        except ServerError as failure:
            held_up.add(topic)
            problems.append(_put_off(file, entry, failure))
        except (Unreachable, LoggedOut) as failure:
            problems.append(f"{failure} Unsent memories are in {file.parent}.")
            break
        except Failure as failure:
            problems.append(str(failure))
    return {"sent": sent, "problems": problems}


def _may_go_to(entry: dict[str, Any], server: Server) -> bool:
    written_for = str(entry.get("owner", ""))
    if entry.get("url", server.url) != server.url:
        return False
    return written_for == _owner(server) or not written_for.startswith("workspace ")


def _send(server: Server, file: Path, entry: dict[str, Any]) -> str:
    sender = copy.copy(server)
    sender.session = str(entry.get("session", ""))
    sender.checkout = entry.get("checkout", {})
    try:
        answer = post(entry.get("lesson", {}), sender)
    except (Unreachable, LoggedOut):
        raise
    except Failure as failure:
        raise Failure(_set_aside(file, entry, failure)) from None
    if "id" not in answer:
        raise Unreachable(f"{server.url} answers, but not as Teamlore does.")
    with suppress(OSError):
        file.unlink()
    return answer["id"]


def _put_off(file: Path, entry: dict[str, Any], failure: Failure) -> str:
    stumbles = entry.get("stumbles", 0) + 1
    if stumbles >= MOST_STUMBLES:
        return _set_aside(file, entry, failure)
    not_before = time.time() + FIRST_PAUSE * 2 ** (stumbles - 1)
    home.save(file, {**entry, "stumbles": stumbles, "not_before": not_before})
    return f"{failure} That memory is saved in {file}, and will be tried again later."


def _set_aside(file: Path, entry: dict[str, Any], failure: Failure) -> str:
    aside = home.folder() / REFUSED / file.name
    home.save(aside, {**entry, "refusal": str(failure)})
    if aside != file:
        file.unlink(missing_ok=True)
    return f"A saved memory was refused: {failure} It is in {aside}."


def _owner(server: Server) -> str:
    """One server has many workspaces. Of a key from the environment, the workspace is not known."""
    if server.workspace:
        return f"workspace {server.workspace}"
    return f"key {hashlib.sha256(server.key.encode()).hexdigest()[:16]}"
