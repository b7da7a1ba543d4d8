"""A tool's call or a hook's event, made from a page through the code that answers an agent."""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from django.db import transaction

from memories.mcp.protocol import FULL
from memories.repositories import names
from memories.search import log
from memories.search.ranking import Location, Match, rank_current
from memories.teamwork.hooks.actions import handle_event
from memories.tools import INSTRUCTIONS, TEXT, TEXTS, TOOLS
from memories.validation.reader import Reader
from workspaces.errors import Refusal, RetryLater
from workspaces.models import Key, Role
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

CLIENT = "console"
CONNECTING = "connecting"
MOST_RUNNERS_UP = 5
# A holdout takes sessions at random, and the console has no use for one of those.
SESSIONS_TRIED = 10


@dataclass(frozen=True)
class Call:
    name: str
    label: str
    description: str
    properties: dict[str, Any] = field(default_factory=dict)
    required: list[str] = field(default_factory=list)
    is_write: bool = False
    # The argument that memories are ranked against.
    question: str = ""


HOOKS = [
    Call("start", "A session starts", "The brief that an agent gets before its first prompt."),
    Call(
        "prompt",
        "A prompt is sent",
        "What an agent is told, unasked, along with a prompt.",
        {"text": TEXT | {"title": "Prompt"}},
        ["text"],
        question="text",
    ),
    Call(
        "failure",
        "A command fails",
        "What an agent is told, unasked, when a command fails.",
        {"text": TEXT | {"title": "The command's output"}},
        ["text"],
        question="text",
    ),
    Call(
        "read",
        "A file is opened",
        "What an agent is told about a file that it reads.",
        {"paths": TEXTS},
        ["paths"],
    ),
    Call(
        "command",
        "A command is run",
        "What an agent is told about a command that it runs.",
        {"commands": TEXTS | {"description": "As a memory writes it, such as make seed"}},
        ["commands"],
    ),
    Call(
        "edit",
        "A file is edited",
        "Whether another agent is at work on the same file.",
        {"paths": TEXTS},
        ["paths"],
    ),
]


def on_offer(actor: Actor) -> dict[str, list[Call]]:
    tools = {
        name: Call(
            name,
            name,
            tool.description,
            tool.definition(actor)["inputSchema"]["properties"],
            tool.required,
            is_write=not tool.reads_only,
            question="query" * ("query" in tool.properties),
        )
        for name, tool in FULL.items()
        if actor.is_at_least(tool.rule)
    }
    connecting = Call(
        CONNECTING, "tools/list", "The instructions and tools that travel with each of its requests."
    )
    return {
        "Tools": [*(call for name, call in tools.items() if name in TOOLS), connecting],
        "Hooks": HOOKS,
        "Tools that ?tools=full adds": [call for name, call in tools.items() if name not in TOOLS],
    }


@dataclass(frozen=True)
class Result:
    text: str
    is_error: bool = False
    hits: list[Match] = field(default_factory=list)
    # What came nearest, and was not given.
    runners_up: list[Match] = field(default_factory=list)


def run(call: Call, arguments: dict[str, Any], key: Key, *, actor: Actor) -> Result:
    """With the rights and the domains of the key, which is one of the actor's own."""
    agent = replace(actor, key=key, role=actor.role if key.can_write else Role.VIEWER, client=CLIENT)
    with scope.enter(agent):
        try:
            with log.listening() as hits:
                text = _answer(call, arguments, agent)
        except RetryLater:
            raise
        except Refusal as refusal:
            return Result(str(refusal), is_error=True)
        return Result(text, hits=hits, runners_up=_runners_up(call, arguments, hits))


def _answer(call: Call, arguments: dict[str, Any], agent: Actor) -> str:
    if call.name == CONNECTING:
        tools = [tool.definition(agent) for tool in TOOLS.values() if agent.is_at_least(tool.rule)]
        return f"{INSTRUCTIONS}\n\n{json.dumps(tools)}"
    if call.is_write:
        return FULL[call.name].call(arguments, agent)
    if call.name in FULL:
        with _rehearsal():
            return FULL[call.name].call(arguments, agent)
    for _ in range(SESSIONS_TRIED):
        event = {"event": call.name, "client": "claude", "session": str(uuid.uuid4()), "fresh": True}
        with _rehearsal():
            reply = handle_event(arguments | event, actor=agent)
        if not reply.run.is_held_out:
            break
    return reply.context


@contextmanager
def _rehearsal() -> Iterator[None]:
    """It is taken back, so that trying things leaves no run, no gap and no mark on the figures."""
    with scope.writing():
        yield
        transaction.set_rollback(True, using=scope.database().alias)


def _runners_up(call: Call, arguments: dict[str, Any], hits: list[Match]) -> list[Match]:
    reader = Reader(arguments)
    if not (question := call.question and reader.text(call.question)):
        return []
    domains = [scope.current().domain(arguments["domain"]).pk] if arguments.get("domain") else None
    asker, given = Location(names.known_repo(reader.repo())), {match.memory for match in hits}
    ranked = rank_current(question, len(given) + MOST_RUNNERS_UP, asker=asker, domains=domains)
    return [match for match in ranked if match.memory not in given][:MOST_RUNNERS_UP]
