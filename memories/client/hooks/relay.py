"""Takes one event to the server, and puts its answer into the agent's form."""

from __future__ import annotations

import os
import time

from .. import quick
from ..errors import Failure, LoggedOut, Unreachable
from ..terminal import printable
from .adapters import Adapter, adapter_for
from .anchors import Index, commands_in, files_read, with_folders
from .places import Place, Places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from .adapters import Event

LONGEST_TEXT = 16_000
MOST_SENT = 100
# The answer to these can hold memories.
STARTS = ("start", "subagent")
STEPS = ("prompt", "failure", "edit", "read", "command")
# These are sent only if a memory is about them.
FREQUENT = ("read", "command")

# For a frequent event. It is within the hook's deadline, so that there is time to note a failure.
PATIENCE = 1.0
# After one, they leave the server alone, or each of hundreds of reads would wait for it.
PAUSE_SECONDS = 30
# The hook's own deadline comes first.
TIMEOUT = 10


def relay(client: str, given: bytes, output: dict[str, Any], *, is_everywhere: bool) -> None:
    """Fills `output` as soon as it can, since the deadline may cut off what follows."""
    adapter = adapter_for(client, quick.as_object(given))
    if not adapter.session:
        return
    delivery = Delivery(adapter, Places(adapter.name, adapter.folder, is_everywhere=is_everywhere), output)
    event = adapter.event()
    try:
        if event:
            delivery.deliver(event)
        if commands := commands_in(adapter.command()):
            delivery.deliver({"event": "command", "commands": commands})
            files = [one for one in files_read(commands) if os.path.isfile(os.path.join(adapter.folder, one))]
            delivery.deliver({"event": "read", "paths": files})
    except LoggedOut as failure:
        if event and event["event"] == "start" and not is_everywhere:
            output.update(adapter.output("", "", printable(f"Teamlore is off. {failure}")))
        raise


class Delivery:
    def __init__(self, adapter: Adapter, places: Places, output: dict[str, Any]) -> None:
        self.adapter, self.places, self.output = adapter, places, output
        self.answers: list[dict[str, Any]] = []
        context = adapter.session, adapter.text("agent_id")
        # A line for each set of anchors that this model was told of.
        self.asked = quick.Cached("asked", *context)
        # It is there from the asking for a brief until that has come.
        self.awaited = quick.Cached("brief", *context)

    def deliver(self, event: Event) -> None:
        kind = event["event"]
        if kind == "compact" or event.get("fresh"):
            self.asked.remove()
        if kind in STEPS and self.awaited.read():
            event = {**event, "missed_brief": True}
        if (kind in STARTS and not event.get("silent")) or event.get("with_brief"):
            self.awaited.write("awaited")
        sent = []
        for place, news in self._addressed(event):
            if kind in FREQUENT:
                self._send_if_anchored(place, news)
            else:
                sent.append((place, self._send(place, news, TIMEOUT)))
        for place, answer in sent:
            self._follow_up(kind, place, answer)

    def _addressed(self, event: Event) -> Iterator[tuple[Place, Event]]:
        """The event once for each checkout that it is about."""
        is_start = event["event"] == "start"
        if "paths" in event:
            about = [
                (place, {**event, "paths": paths}) for place, paths in self.places.holding(event["paths"])
            ]
        else:
            # In a submodule, a start gets both briefs. Any other event goes to the first that is known.
            places = self.places.here(is_start=is_start)
            places = places[::-1] if is_start or event.get("with_brief") else places
            about = [(place, event) for place in (places if is_start else places[:1])]
        later: Event = {}
        for place, news in about:
            yield place, {**news, **later, "nested": place.is_nested}
            later = {"fresh": False, "missed_brief": None}

    def _send_if_anchored(self, place: Place, event: Event) -> None:
        pause = quick.Cached("pause", place.login)
        if not place.repo or abs(time.time() - quick.changed_at(pause.file)) < PAUSE_SECONDS:
            return
        try:
            index = Index(place)
            if not index.is_current:
                index.fetch(PATIENCE)
            field, anchored = _anchored(event, index)
            marks = {one: quick.checksum(place.root, index.version, keys) for one, keys in anchored.items()}
            asked = self.asked.read() if marks else ""
            news = [one for one, mark in marks.items() if mark not in asked][:MOST_SENT]
            if news or event.get("missed_brief"):
                answer = self._send(place, {**event, field: news}, PATIENCE)
                self.asked.write("".join(f"{marks[one]}\n" for one in news), append=True)
                self._follow_up(event["event"], place, answer)
        except Failure:
            pause.write("")
            raise

    def _send(self, place: Place, event: Event, timeout: float) -> dict[str, Any]:
        kind, body = event["event"], _completed(event, self.adapter, place)
        try:
            answer = place.call("hooks", body, timeout)
        except LoggedOut:
            if kind != "start":
                raise
            # At the start it is explained to the person, which takes the whole client.
            answer = place.server().post("hooks", body)
        self.answers.append(answer)
        context, request, notice = (_joined(self.answers, name) for name in ("context", "request", "notice"))
        may_ask = kind == "stop" and not (event["continued"] or event["silent"])
        self.output.update(self.adapter.output(context, request if may_ask else "", printable(notice)))
        if kind in STARTS or event.get("with_brief") or event.get("missed_brief"):
            self.awaited.remove()
        return answer

    def _follow_up(self, kind: str, place: Place, answer: dict[str, Any]) -> None:
        """What may be cut off, since the agent has its answer."""
        if version := answer.get("anchors"):
            index = Index(place)
            if index.version != version:
                index.forget()
            if kind == "start" and not index.is_current:
                try:  # noqa: SIM105
                    index.fetch(PATIENCE)
                except Unreachable:
                    pass
        if kind in ("start", "stop", "end") and not quick.is_outbox_empty():
            from .. import outbox

            outbox.deliver(place.server())


def _anchored(event: Event, index: Index) -> tuple[str, dict[str, list[str]]]:
    """The field to send, and for each of its values the anchors. A command's own words are never sent."""
    if event["event"] == "command":
        return "commands", {one: [one] for one in index.about_commands(event["commands"])}
    return "paths", {path: keys for path in event["paths"] if (keys := index.about_file(path))}


def _joined(answers: list[dict[str, Any]], name: str) -> str:
    return "\n\n".join(dict.fromkeys(str(answer[name]) for answer in answers if answer.get(name)))


def _completed(event: Event, adapter: Adapter, place: Place) -> Event:
    whole = {
        "client": adapter.name,
        "session": adapter.session,
        "event_id": _event_id(adapter, event, place),
        "agent": adapter.text("agent_id"),
        "model": adapter.text("model"),
        **place.position,
        **event,
    }
    if "text" in event:
        whole["text"] = _both_ends(event["text"])
    if event["event"] in STARTS + STEPS:
        whole["loaded"] = [*place.loaded, *_loaded_with(event.get("paths", []), adapter, place)]
    if event["event"] in ("tool", "stop", "end") and adapter.transcript:
        from pathlib import Path

        from . import transcripts

        transcript = Path(adapter.transcript)
        whole["model"] = whole["model"] or transcripts.model(transcript)
        if event["event"] != "tool":
            whole["usage"] = transcripts.usage(adapter.name, transcript)
    return {name: value for name, value in whole.items() if value not in ("", None)}


def _loaded_with(paths: list[str], adapter: Adapter, place: Place) -> list[str]:
    """The instructions that an agent loads by itself once it opens these files."""
    folders = {folder for path in paths[:MOST_SENT] for folder in with_folders(path)[1:]}
    names = [f"{folder}/{name}" for folder in sorted(folders) for name in adapter.folder_instructions]
    found = [name for name in names if os.path.isfile(os.path.join(place.root, name))][:MOST_SENT]
    linked = [place.name_of(os.path.realpath(os.path.join(place.root, name))) for name in found]
    return [*dict.fromkeys(filter(None, [*found, *linked])), *adapter.rule_folders] if paths else []


def _event_id(adapter: Adapter, event: Event, place: Place) -> str:
    """Two hooks for one event get the same input. A later start has it too, but a longer transcript."""
    is_again = event["event"] == "start" and adapter.text("source") in ("compact", "resume")
    progress = os.path.getsize(adapter.transcript) if is_again and os.path.isfile(adapter.transcript) else 0
    return quick.checksum(adapter.given, progress, place.root)


def _both_ends(text: str) -> str:
    half = LONGEST_TEXT // 2
    return text if len(text) <= LONGEST_TEXT else f"{text[: half - 1]}\n{text[-half:]}"
