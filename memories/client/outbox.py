"""Lessons that have not reached the server: those that wait for it, and those that it refused."""

from __future__ import annotations

import copy
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from . import home, locks
from .errors import Away, Failure, LoggedOut
from .server import Server

WAITING = "outbox"
REFUSED = "refused"


def letters(tray: str) -> list[Path]:
    """Oldest first, since a later lesson may revise an earlier one."""
    return sorted((home.folder() / tray).glob("[0-9]*.json"))


def keep(lesson: dict[str, Any], server: Server | None, refusal: str = "") -> Path:
    letter = {"lesson": lesson, "refusal": refusal}
    if server:
        letter.update(url=server.url, owner=_owner(server), session=server.session)
    # Some clocks are too coarse to tell two threads' lessons apart.
    name = f"{time.time_ns()}-{os.urandom(4).hex()}.json"
    file = home.folder() / (REFUSED if refusal else WAITING) / name
    home.save(file, letter)
    return file


def deliver(server: Server) -> dict[str, list[str]]:
    """Sends what waits for this workspace."""
    return _send_all(server, [file for file in letters(WAITING) if _waiting(file, server) is not None])


def check_turn(lesson: dict[str, Any], server: Server) -> None:
    """A lesson that overtook an earlier one of its topic would later be revised by it."""
    topic = _topic(lesson)
    if topic and any(_topic(_waiting(file, server)) == topic for file in letters(WAITING)):
        raise Away("An earlier lesson of this topic has yet to be sent.")


def retry(server: Server) -> dict[str, list[str]]:
    """Also what was refused, or written with a key that has since been replaced."""
    files = sorted([*letters(REFUSED), *letters(WAITING)], key=lambda file: file.name)
    if files and not server.workspace:
        server = copy.copy(server)
        server.workspace = server.get("hooks")["workspace"]
    return _send_all(server, files)


def report(delivery: dict[str, list[str]]) -> list[str]:
    return [
        *(f"Sent a lesson that was kept on disk: [{short_id}]." for short_id in delivery["sent"]),
        *delivery["problems"],
    ]


def _waiting(file: Path, server: Server) -> Any:
    """Its lesson, if it was written for this very workspace or key."""
    with suppress(Failure):
        letter = home.load(file)
        if (letter.get("url"), letter.get("owner")) == (server.url, _owner(server)):
            return letter.get("lesson")
    return None


def _topic(lesson: Any) -> str:
    return str(lesson.get("topic") or "").strip().lower() if isinstance(lesson, dict) else ""


def _send_all(server: Server, files: list[Path]) -> dict[str, list[str]]:
    """One sender at a time: a second might send an earlier text of a topic after the later one."""
    if not files:
        return {"sent": [], "problems": []}
    with locks.turn(home.folder() / "outbox.lock") as is_ours:
        if is_ours:
            return _send_each(server, files)
    return {"sent": [], "problems": ["Another `lore` is sending the kept lessons just now."]}


def _send_each(server: Server, files: list[Path]) -> dict[str, list[str]]:
    sent, problems = [], []
    for file in files:
        try:
            letter = home.load(file)
            if letter and _may_go_to(letter, server):
                sent.append(_send(server, file, letter))
        except (Away, LoggedOut) as failure:
            problems.append(f"{failure} Lessons still wait in {file.parent}.")
            break
        except Failure as failure:
            problems.append(str(failure))
    return {"sent": sent, "problems": problems}


def _may_go_to(letter: dict[str, Any], server: Server) -> bool:
    written_for = str(letter.get("owner", ""))
    if letter.get("url", server.url) != server.url:
        return False
    return written_for == _owner(server) or not written_for.startswith("workspace ")


def _send(server: Server, file: Path, letter: dict[str, Any]) -> str:
    sender = copy.copy(server)
    sender.session = str(letter.get("session", ""))
    try:
        answer = sender.post("memories", letter.get("lesson", {}))
    except (Away, LoggedOut):
        raise
    except Failure as failure:
        aside = home.folder() / REFUSED / file.name
        home.save(aside, {**letter, "refusal": str(failure)})
        if aside != file:
            file.unlink(missing_ok=True)
        raise Failure(f"A kept lesson was refused: {failure} It is in {aside}.") from None
    if "id" not in answer:
        raise Away(f"{server.url} answers, but not as Teamlore does.")
    with suppress(OSError):
        file.unlink()
    return answer["id"]


def _owner(server: Server) -> str:
    """One server has many workspaces. Of a key from the environment, the workspace is not known."""
    import hashlib

    if server.workspace:
        return f"workspace {server.workspace}"
    return f"key {hashlib.sha256(server.key.encode()).hexdigest()[:16]}"
