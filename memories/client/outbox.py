"""Lessons that have not reached the server: those that wait for it, and those that it refused."""

from __future__ import annotations

import copy
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from . import home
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
    file = home.folder() / (REFUSED if refusal else WAITING) / f"{time.time_ns()}-{os.getpid()}.json"
    home.save(file, letter)
    return file


def deliver(server: Server) -> dict[str, list[str]]:
    """Sends what waits for this workspace. Two at once do no harm: the same text is stored once."""
    return _send_all(server, letters(WAITING), owner=_owner(server))


def retry(server: Server) -> dict[str, list[str]]:
    """Also what was refused, or written with a key that has since been replaced."""
    return _send_all(server, [*letters(REFUSED), *letters(WAITING)], owner="")


def report(delivery: dict[str, list[str]]) -> list[str]:
    return [
        *(f"Sent a lesson that was kept on disk: [{short_id}]." for short_id in delivery["sent"]),
        *delivery["problems"],
    ]


def _send_all(server: Server, files: list[Path], owner: str) -> dict[str, list[str]]:
    sent, problems = [], []
    for file in files:
        try:
            letter = home.load(file)
            if letter and _is_for(letter, server, owner):
                sent.append(_send(server, file, letter))
        except (Away, LoggedOut) as failure:
            problems.append(f"{failure} Lessons still wait in {file.parent}.")
            break
        except Failure as failure:
            problems.append(str(failure))
    return {"sent": sent, "problems": problems}


def _is_for(letter: dict[str, Any], server: Server, owner: str) -> bool:
    written_for = str(letter.get("owner", ""))
    if letter.get("url", server.url) != server.url:
        return False
    if owner:
        return written_for == owner
    return not (server.workspace and written_for.startswith("workspace ")) or written_for == _owner(server)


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
