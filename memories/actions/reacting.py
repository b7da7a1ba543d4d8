"""What a reader made of a memory."""

from dataclasses import dataclass
from typing import Any

from memories.actions import lookup
from memories.intake.drafts import NOTE_LIMIT
from memories.intake.reader import Reader
from memories.models import Event, Memory, Reaction, Reason, Search, Status, Verdict, signature
from memories.models.usage import FLAGS
from memories.review import concerns, trust
from workspaces import scope
from workspaces.actors import Actor
from workspaces.models import Role


@dataclass(frozen=True)
class Reacted:
    reaction: Reaction
    is_warning: bool
    notices: list[str]


def react(memory: Memory, arguments: Any, *, actor: Actor) -> Reacted:
    actor.require(Role.MEMBER)
    reader = Reader(arguments)
    verdict = reader.choice("verdict", Verdict.values, required=True)
    note = reader.text("note", NOTE_LIMIT)
    with scope.changing():
        lookup.refresh(memory)
        reaction = memory.reactions.create(
            domain_id=memory.domain_id,
            revision=memory.current_revision,
            search=_search_that_served(memory, actor),
            verdict=verdict,
            note=note,
            **signature(actor),
        )
        is_warning = verdict in FLAGS and memory.status == Status.ACTIVE and warn_of(reaction)
        trust.recompute(memory)
        if verdict != Verdict.IRRELEVANT:
            Event.record(
                Event.Action.FLAGGED if verdict in FLAGS else Event.Action.HELPED, memory, actor=actor
            )
    return Reacted(reaction, is_warning, reader.notices)


def warn_of(flag: Reaction) -> bool:
    """Returns False for a flag that a person has already dismissed in these words."""
    evidence = [flag.author_id, flag.revision_id, flag.verdict, flag.note]
    concern = concerns.raise_concern(flag.memory, Reason.FLAGGED, evidence, reaction=flag)
    if concern and flag.note:
        # One warning a person: the latest that says something.
        theirs = concerns.open_on(flag.memory, [Reason.FLAGGED]).filter(reaction__author_id=flag.author_id)
        concerns.close(theirs.exclude(pk=concern.pk))
    return concern is not None


def _search_that_served(memory: Memory, actor: Actor) -> Search | None:
    if actor.key is None:
        return None
    return Search.objects.filter(key_id=actor.key.pk, hits__memory=memory).order_by("created_at").last()
