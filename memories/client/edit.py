"""Correct a memory, with options or in your editor. If you may not change it, this makes a proposal."""

from __future__ import annotations

import argparse
import os
import re
import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from . import listing, show
from .errors import Failure
from .server import BRIEFLY, Server
from .terminal import given_text

FIELDS = ("title", "body", "why", "kind", "repo", "topic", "paths", "tags", "expires_on")
WHY = "<!-- Why: the reason goes below this line. -->"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", help="the memory's id or topic")
    parser.add_argument("--title", help="the new title")
    parser.add_argument("--body", help="the new text; - reads it from standard input")
    parser.add_argument("--why", help="the new reason")
    parser.add_argument("--kind", help="what kind of memory it is: fix, decision, convention, gotcha or fact")
    parser.add_argument("--repo", help="the repository that it is about, as owner/name")
    parser.add_argument("--topic", help="the new topic, such as shop/architecture")
    parser.add_argument(
        "--expires",
        dest="expires_on",
        metavar="DATE",
        help="the date when it expires, such as 2030-01-31; '' for never",
    )
    for name in ("path", "tag"):
        advice = f"a {name}, in place of the present ones; can be repeated; '' removes all"
        parser.add_argument(f"--{name}", dest=f"{name}s", action="append", metavar=name.upper(), help=advice)


def run(options: argparse.Namespace) -> dict[str, Any]:
    memory = show.run(options)
    changes = {name: getattr(options, name) for name in FIELDS if getattr(options, name) is not None}
    if "body" in changes:
        changes["body"] = given_text(changes["body"])
    if changes:
        return _save(memory, changes)
    handle, name = tempfile.mkstemp(prefix=f"lore-{memory['id']}-", suffix=".md")
    os.close(handle)
    draft = Path(name)
    draft.write_bytes(f"# {memory['title']}\n\n{memory['body']}\n\n{WHY}\n{memory['why']}\n".encode())
    untouched = _read(draft)
    try:
        _open_editor(draft)
        answer = _save(memory, {name: text for name, text in _read(draft).items() if text != untouched[name]})
    except Failure as failure:
        raise Failure(f"{failure}\nYour text is kept in {draft}.") from None
    draft.unlink()
    return answer


def _save(memory: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    answer = {**memory, "outcome": "revised", "notices": []}
    if changes:
        server = Server.configured(timeout=BRIEFLY)
        # In an agent's session, a curator's key has a member's rights.
        request = {**changes, "version": memory["version"], "as_member": bool(server.session)}
        answer = server.post(f"{listing.route(memory['id'])}/revisions", request)
    is_same = answer["outcome"] == "revised" and answer["version"] == memory["version"]
    return {**answer, "outcome": "unchanged"} if is_same else answer


def _open_editor(draft: Path) -> None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not (editor or os.isatty(0)):
        raise Failure("Say what to change, such as with --body, or set EDITOR.")
    # Through the shell, as git does it, since the setting may have arguments and quotes.
    if os.name == "nt":
        command = f'{editor or "notepad"} "{draft}"'
    else:
        command = f"{editor or 'vi'} {shlex.quote(str(draft))}"
    if subprocess.run(command, shell=True, check=False).returncode:
        raise Failure("The editor failed, so nothing was changed.")


def _read(draft: Path) -> dict[str, str]:
    try:
        text = draft.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError):
        raise Failure("The file could not be read. Save it as UTF-8.") from None
    title, _, rest = text.lstrip().partition("\n")
    body, _, why = rest.rpartition(WHY) if WHY in rest else (rest, "", "")
    return {"title": re.sub(r"^# ", "", title).strip(), "body": body.strip("\n"), "why": why.strip("\n")}


def describe(answer: dict[str, Any]) -> str:
    said = {"revised": "Corrected", "proposed": "Proposed a change to", "unchanged": "Nothing was changed in"}
    return "\n".join([f"{said[answer['outcome']]} {listing.heading(answer)}", *answer["notices"]])
