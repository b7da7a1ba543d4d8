"""Several memories at once by id or topic, or the earlier text of one."""

import time
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Q

from memories import agent_text
from memories.actions import access
from memories.models import Memory, Occasion, Revision, Status
from memories.review.models import with_concerns
from memories.search import log
from memories.search.actions import HELD_OUT
from memories.search.ranking import Match
from memories.validation.drafts import NAME_LIMIT
from memories.validation.reader import Reader
from workspaces.errors import Invalid, Missing
from workspaces.tenancy.actors import Actor

MOST_AT_ONCE = 20
# Claude Code cuts a tool's answer at 25,000 tokens.
MOST_TOKENS = 20_000


@dataclass
class Recalled:
    memories: list[Memory] = field(default_factory=list)
    revision: Revision | None = None
    notices: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        if self.revision:
            return agent_text.earlier(self.revision)
        matches = [Match(memory) for memory in self.memories]
        return agent_text.hits(matches, "", whole=True) if matches else ""


def recall(arguments: Any, *, actor: Actor) -> Recalled:
    started = time.monotonic()
    reader = Reader(arguments)
    references, number = reader.lines("ids", MOST_AT_ONCE, NAME_LIMIT), reader.count("revision")
    if not references:
        raise Invalid("ids is required: one or more ids or topics.", field="ids")
    if actor.is_held_out:
        return Recalled(notices=[HELD_OUT])
    recalled = Recalled()
    found = [memory for reference in references for memory in _named(reference, recalled.notices)]
    recalled.memories = _as_many_as_fit(list(dict.fromkeys(found)), recalled.notices)
    if number:
        _go_back(recalled, references, number)
    # A reaction is about the text that was served, and an earlier one is not up for that.
    if not recalled.revision:
        matches = [Match(memory) for memory in recalled.memories]
        query, repo = " ".join(references), actor.repo
        log.record(
            Occasion.RECALL, matches, recalled.text, query=query, repo=repo, started=started, actor=actor
        )
    return recalled


def _named(reference: str, notices: list[str]) -> list[Memory]:
    """`project/*` names every topic of a project."""
    if memory := access.by_id(reference):
        current = memory.current_form()
        if current != memory:
            ending = f"; {current.short_id} took its place." if current else "."
            notices.append(f"{memory.short_id} is {memory.status}{ending}")
        return [current] if current else []
    topic = reference.lower()
    is_project = topic.endswith(("/", "/*"))
    is_named = Q(topic__startswith=topic.rstrip("*")) if is_project else Q(topic=topic)
    holders = Memory.objects.filter(is_named, status=Status.ACTIVE).exclude(topic="")
    found = list(with_concerns(holders).order_by("topic")[: 5 * MOST_AT_ONCE])
    if not found:
        notices.append(f"Nothing has the id or topic {reference}.")
    return found


def _as_many_as_fit(memories: list[Memory], notices: list[str]) -> list[Memory]:
    spent = 0
    for place, memory in enumerate(memories):
        spent += agent_text.tokens(agent_text.hit(Match(memory)))
        if place == MOST_AT_ONCE or (place and spent > MOST_TOKENS):
            rest = ", ".join(one.short_id for one in memories[place:])
            notices.append(f"No room for these; ask again: {rest}.")
            return memories[:place]
    return memories


def _go_back(recalled: Recalled, references: list[str], number: int) -> None:
    if len(references) > 1 or len(recalled.memories) > 1:
        raise Invalid("With revision, name one memory.", field="revision")
    if not recalled.memories or number == recalled.memories[0].version:
        return
    memory = recalled.memories[0]
    # Not one that was declined or withdrawn, which may have been so for what it says.
    earlier = memory.revisions.filter(state=Revision.State.EARLIER)
    recalled.revision = earlier.filter(number=number).first()
    if recalled.revision is None:
        numbers = [*earlier.order_by("number").values_list("number", flat=True), memory.version]
        raise Missing(f"{memory} has no such revision. It has: {', '.join(map(str, numbers))}.")
