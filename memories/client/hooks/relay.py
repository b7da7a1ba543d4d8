"""Takes one event to the server, and puts its answer into the agent's form."""

from __future__ import annotations

import hashlib
import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from .. import home, identity
from ..checkout import Checkout, read_text
from ..errors import Failure, LoggedOut
from ..notes.files import imported_names
from ..server import Server, as_object
from ..terminal import printable
from .adapters import Adapter, adapter_for

SUBMODULE_PATH = re.compile(r'^\s*path\s*=\s*"?(.+?)"?\s*$', re.M)

KEPT_SECONDS = 600
FIELDS = ("repositories", "other_names", "roots")

MOST_FILES = 200
FRONT_MATTER = re.compile(r"(?s)---\n(.*?)\n---")
CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")

LONGEST_TEXT = 16_000
SERVING = ("start", "subagent", "prompt", "failure")


def project_of(checkout: Checkout) -> Checkout:
    """The outermost checkout that has this one as a submodule, or else itself."""
    around = Checkout(checkout.root.parent)
    submodules = SUBMODULE_PATH.findall(read_text(around.root / ".gitmodules"))
    is_inside = around.root != checkout.root and around.relative(checkout.root) in submodules
    return project_of(around) if is_inside else checkout


def by_holder(paths: list[str], checkout: Checkout) -> list[tuple[Checkout, list[str]]]:
    """Each checkout that holds some of these files, with its names for them. Other projects are left out.

    A project may hold worktrees, submodules and other clones.
    """
    project = project_of(checkout)
    held: dict[Path, tuple[Checkout, list[str]]] = {}
    for path in filter(str.isprintable, paths):
        file = Path(os.path.realpath(checkout.folder / path))
        holder = Checkout(file.parent)
        if not is_same_repository(holder, project):
            if not project.relative(file):
                continue
            # Without a remote, a folder is known only as a part of the project.
            holder = holder if holder.repo else project
        names = held.setdefault(holder.root, (holder, []))[1]
        if (name := holder.relative(file)) not in names:
            names.append(name)
    return list(held.values())


def is_same_repository(one: Checkout, other: Checkout) -> bool:
    """As worktrees are, wherever they lie."""
    return one.git_folder == other.git_folder


def known_repositories(server: Server, *, afresh: bool) -> dict[str, Any]:
    """The workspace's. They are compared on this machine, so that no other's name is sent."""
    name = hashlib.sha256(f"{server.url} {server.key}".encode()).hexdigest()[:16]
    file = home.folder() / "repositories" / f"{name}.json"
    with suppress(OSError, Failure):
        if not afresh and 0 <= time.time() - file.stat().st_mtime < KEPT_SECONDS:
            return home.load(file)
    known = {field: value for field, value in server.get("hooks").items() if field in FIELDS}
    with suppress(Failure):
        home.save(file, known)
    return known


def loaded_files(client: str, checkout: Checkout) -> list[str]:
    """Those that an agent reads by itself at its start. Memories imported from them need no telling."""
    found = FINDERS[client](checkout)[:MOST_FILES]
    # CLAUDE.md is often a link to AGENTS.md, as a folder of rules may be, and a memory may name either.
    names = [checkout.relative(file) for file in found]
    names += [file.relative_to(checkout.root).as_posix() for file in found]
    return sorted(set(filter(None, names)))


def _claude(checkout: Checkout) -> list[Path]:
    notes = _on_the_way(checkout, *CLAUDE_FILES) or _on_the_way(checkout, "AGENTS.md", ".claude/AGENTS.md")
    rules = [file for file in checkout.root.glob(".claude/rules/**/*.md") if not _declares(file, r"paths:")]
    return _with_imports([*notes, *rules], checkout)


def _codex(checkout: Checkout) -> list[Path]:
    choices = (_existing(folder, "AGENTS.override.md", "AGENTS.md") for folder in checkout.down_to_here())
    return [found[0] for found in choices if found]


def _gemini(checkout: Checkout) -> list[Path]:
    settings = read_text(checkout.root / ".gemini/settings.json")
    chosen = re.search(r'"(?:fileName|contextFileName)"\s*:\s*(\[[^\]]*\]|"[^"]*")', settings)
    names = re.findall(r'"([\w.-]+)"', chosen[1]) if chosen else ["GEMINI.md"]
    return _with_imports(_on_the_way(checkout, *names), checkout)


def _cursor(checkout: Checkout) -> list[Path]:
    rules = checkout.root.glob(".cursor/rules/**/*.mdc")
    always = [file for file in rules if _declares(file, r"alwaysApply:\s*true")]
    return [*_existing(checkout.root, ".cursorrules", "AGENTS.md", "CLAUDE.md"), *always]


def _vscode(checkout: Checkout) -> list[Path]:
    rules = checkout.root.glob(".github/instructions/**/*.instructions.md")
    always = [file for file in rules if _declares(file, r"""applyTo:\s*["']?\*\*(?:/\*)?["']?\s*$""")]
    return [*_existing(checkout.root, ".github/copilot-instructions.md", "AGENTS.md", *CLAUDE_FILES), *always]


def _existing(folder: Path, *names: str) -> list[Path]:
    return [folder / name for name in names if (folder / name).is_file()]


def _on_the_way(checkout: Checkout, *names: str) -> list[Path]:
    return [file for folder in checkout.down_to_here() for file in _existing(folder, *names)]


def _declares(file: Path, setting: str) -> bool:
    front = FRONT_MATTER.match(read_text(file))
    return bool(front and re.search(f"(?m)^{setting}", front[1]))


def _with_imports(found: list[Path], checkout: Checkout) -> list[Path]:
    # The list grows while it is walked.
    for file in found:
        for name in imported_names(read_text(file)):
            inside = checkout.relative(file.parent / name)
            target = checkout.root / inside
            if inside and target not in found and len(found) < MOST_FILES and read_text(target):
                found.append(target)
    return found


FINDERS = {"claude": _claude, "codex": _codex, "gemini": _gemini, "cursor": _cursor, "vscode": _vscode}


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
    project, is_start = project_of(checkout), event["event"] == "start"
    if "paths" in event:
        about = [(one, {**event, "paths": paths}) for one, paths in by_holder(event["paths"], checkout)]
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
        yield place, {**news, **later, "nested": not is_same_repository(place, project)}
        if not (is_start or "paths" in event):
            return
        later = {"fresh": False}


def _joined(answers: list[dict[str, Any]], name: str) -> str:
    return "\n\n".join(dict.fromkeys(str(answer[name]) for answer in answers if answer.get(name)))


def _is_known(facts: dict[str, Any], server: Server, *, afresh: bool) -> bool:
    return bool(facts["addresses"]) and identity.is_among(known_repositories(server, afresh=afresh), facts)


def _completed(event: dict[str, Any], adapter: Adapter, checkout: Checkout) -> dict[str, Any]:
    whole = {
        "client": adapter.name,
        "session": adapter.session,
        "event_id": _event_id(adapter, event, checkout),
        "agent": adapter.text("agent_id"),
        "model": adapter.text("model"),
        **checkout.position(),
        **event,
    }
    if "text" in event:
        whole["text"] = _both_ends(event["text"])
    if event["event"] in SERVING:
        whole["loaded"] = loaded_files(adapter.name, checkout)
    if event["event"] in ("tool", "stop", "end") and adapter.transcript:
        from . import transcripts

        transcript = Path(adapter.transcript)
        whole["model"] = whole["model"] or transcripts.model(transcript)
        if event["event"] != "tool":
            whole["usage"] = transcripts.usage(adapter.name, transcript)
    return {name: value for name, value in whole.items() if value not in ("", None)}


def _event_id(adapter: Adapter, event: dict[str, Any], checkout: Checkout) -> str:
    """Two hooks for one event get the same input. A later start has it too, but a longer transcript."""
    transcript = Path(adapter.transcript)
    is_again = event["event"] == "start" and adapter.text("source") in ("compact", "resume")
    progress = transcript.stat().st_size if is_again and transcript.is_file() else 0
    told = json.dumps([adapter.given, progress, str(checkout.root)], sort_keys=True)
    return hashlib.sha256(told.encode()).hexdigest()[:32]


def _both_ends(text: str) -> str:
    half = LONGEST_TEXT // 2
    return text if len(text) <= LONGEST_TEXT else f"{text[: half - 1]}\n{text[-half:]}"
