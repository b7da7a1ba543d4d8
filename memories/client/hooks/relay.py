"""Takes one event to the server, and puts its answer into the agent's form."""

from __future__ import annotations

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from .. import identity
from ..checkout import Checkout
from ..errors import Failure, LoggedOut
from ..server import Server, as_object
from ..terminal import printable
from . import loaded
from .adapters import Adapter, adapter_for

LONGEST_TEXT = 16_000
SERVING = ("start", "subagent", "prompt", "failure")


def relay(client: str, given: bytes, output: dict[str, Any], *, is_everywhere: bool) -> None:
    """Fills `output` as soon as it can, since the deadline may cut off what follows."""
    adapter = adapter_for(client, as_object(given))
    event = adapter.event()
    if not event or not adapter.session:
        return
    checkout = Checkout(adapter.folder)
    # An agent that steps into a submodule or a neighbouring folder still works for its project's workspace.
    project = "" if is_everywhere else os.environ.get("CLAUDE_PROJECT_DIR")
    try:
        server = Server.configured(Checkout(project) if project else checkout)
        server.session = ""
        is_start = event["event"] == "start"
        facts = (
            identity.describe(checkout, identity.HOOK_PATIENCE) if is_start else identity.recalled(checkout)
        )
        if is_everywhere and not _is_known(facts, server, afresh=is_start):
            return
        server.checkout = facts
        answer = server.post("hooks", _completed(event, adapter, checkout))
    except LoggedOut as failure:
        if event["event"] == "start" and not is_everywhere:
            output.update(adapter.output("", "", printable(f"Teamlore is off. {failure}")))
        raise
    context, request, notice = (str(answer.get(name) or "") for name in ("context", "request", "notice"))
    may_ask = event["event"] == "stop" and not (event["continued"] or event["silent"])
    output.update(adapter.output(context, request if may_ask else "", printable(notice)))
    if event["event"] in ("start", "stop", "end"):
        from .. import outbox

        outbox.deliver(server)


def _is_known(facts: dict[str, Any], server: Server, *, afresh: bool) -> bool:
    from . import known

    return bool(facts["addresses"]) and identity.is_among(known.repositories(server, afresh=afresh), facts)


def _completed(event: dict[str, Any], adapter: Adapter, checkout: Checkout) -> dict[str, Any]:
    whole = {
        "client": adapter.name,
        "session": adapter.session,
        "event_id": _identity(adapter, event),
        "agent": adapter.text("agent_id"),
        "model": adapter.text("model"),
        **checkout.position(),
        **event,
    }
    if "text" in event:
        whole["text"] = _both_ends(event["text"])
    if "paths" in event:
        whole["paths"] = list(dict.fromkeys(filter(None, map(checkout.relative, event["paths"]))))
        if not whole["paths"]:
            raise Failure("The edit was outside the checkout.")
    if event["event"] in SERVING:
        whole["loaded"] = loaded.files(adapter.name, checkout)
    if event["event"] in ("tool", "stop", "end") and adapter.text("transcript_path"):
        from . import transcripts

        transcript = Path(adapter.text("transcript_path"))
        whole["model"] = whole["model"] or transcripts.model(transcript)
        if event["event"] != "tool":
            whole["usage"] = transcripts.usage(adapter.name, transcript)
    return {name: value for name, value in whole.items() if value not in ("", None)}


def _identity(adapter: Adapter, event: dict[str, Any]) -> str:
    """Two hooks for one event get the same input. A later start has it too, but a longer transcript."""
    transcript = Path(adapter.text("transcript_path"))
    is_again = event["event"] == "start" and adapter.text("source") in ("compact", "resume")
    progress = transcript.stat().st_size if is_again and transcript.is_file() else 0
    return hashlib.sha256(json.dumps([adapter.given, progress], sort_keys=True).encode()).hexdigest()[:32]


def _both_ends(text: str) -> str:
    half = LONGEST_TEXT // 2
    return text if len(text) <= LONGEST_TEXT else f"{text[: half - 1]}\n{text[-half:]}"
