"""Takes one event to the server, and puts its answer into the agent's form."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .. import identity
from ..checkout import Checkout
from ..errors import LoggedOut
from ..server import Server, as_object
from ..terminal import printable
from . import loaded, places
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
    answers: list[dict[str, Any]] = []
    try:
        server = Server.configured(Checkout(project) if project else checkout)
        server.session = ""
        for place, news in _deliveries(event, checkout, server, is_everywhere=is_everywhere):
            answers.append(server.post("hooks", _completed(news, adapter, place)))
            context, request, notice = (_joined(answers, name) for name in ("context", "request", "notice"))
            may_ask = event["event"] == "stop" and not (event["continued"] or event["silent"])
            output.update(adapter.output(context, request if may_ask else "", printable(notice)))
    except LoggedOut as failure:
        if event["event"] == "start" and not is_everywhere:
            output.update(adapter.output("", "", printable(f"Teamlore is off. {failure}")))
        raise
    if answers and event["event"] in ("start", "stop", "end"):
        from .. import outbox

        outbox.deliver(server)


def _deliveries(
    event: dict[str, Any], checkout: Checkout, server: Server, *, is_everywhere: bool
) -> Iterator[tuple[Checkout, dict[str, Any]]]:
    """The event once for each checkout that it is about, with the server set to call from there."""
    project, is_start = places.project_of(checkout), event["event"] == "start"
    if "paths" in event:
        about = [
            (one, {**event, "paths": paths}) for one, paths in places.by_holder(event["paths"], checkout)
        ]
    else:
        # In a submodule, a start gets both briefs. Any other event goes to the first that is known.
        both = [project, checkout] if is_start or event.get("with_brief") else [checkout, project]
        about = [(one, event) for one in (both if project is not checkout else [checkout])]
    later: dict[str, Any] = {}
    for place, news in about:
        facts = identity.describe(place, identity.HOOK_PATIENCE) if is_start else identity.recalled(place)
        if is_everywhere and not _is_known(facts, server, afresh=is_start and not later):
            continue
        server.checkout = facts
        yield place, {**news, **later, "nested": not places.is_same_repository(place, project)}
        if not (is_start or "paths" in event):
            return
        later = {"fresh": False}


def _joined(answers: list[dict[str, Any]], name: str) -> str:
    return "\n\n".join(dict.fromkeys(str(answer[name]) for answer in answers if answer.get(name)))


def _is_known(facts: dict[str, Any], server: Server, *, afresh: bool) -> bool:
    from . import known

    return bool(facts["addresses"]) and identity.is_among(known.repositories(server, afresh=afresh), facts)


def _completed(event: dict[str, Any], adapter: Adapter, checkout: Checkout) -> dict[str, Any]:
    whole = {
        "client": adapter.name,
        "session": adapter.session,
        "event_id": _identity(adapter, event, checkout),
        "agent": adapter.text("agent_id"),
        "model": adapter.text("model"),
        **checkout.position(),
        **event,
    }
    if "text" in event:
        whole["text"] = _both_ends(event["text"])
    if event["event"] in SERVING:
        whole["loaded"] = loaded.files(adapter.name, checkout)
    if event["event"] in ("tool", "stop", "end") and adapter.text("transcript_path"):
        from . import transcripts

        transcript = Path(adapter.text("transcript_path"))
        whole["model"] = whole["model"] or transcripts.model(transcript)
        if event["event"] != "tool":
            whole["usage"] = transcripts.usage(adapter.name, transcript)
    return {name: value for name, value in whole.items() if value not in ("", None)}


def _identity(adapter: Adapter, event: dict[str, Any], checkout: Checkout) -> str:
    """Two hooks for one event get the same input. A later start has it too, but a longer transcript."""
    transcript = Path(adapter.text("transcript_path"))
    is_again = event["event"] == "start" and adapter.text("source") in ("compact", "resume")
    progress = transcript.stat().st_size if is_again and transcript.is_file() else 0
    told = json.dumps([adapter.given, progress, str(checkout.root)], sort_keys=True)
    return hashlib.sha256(told.encode()).hexdigest()[:32]


def _both_ends(text: str) -> str:
    half = LONGEST_TEXT // 2
    return text if len(text) <= LONGEST_TEXT else f"{text[: half - 1]}\n{text[-half:]}"
