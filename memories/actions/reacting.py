"""What a reader made of a memory."""

from dataclasses import dataclass
from typing import Any

from memories.actions import lookup
from memories.intake.drafts import NOTE_LIMIT
from memories.intake.reader import Reader
from memories.models import Event, Hit, Memory, Reaction, Reason, Status, Verdict, signature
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
        hit = _latest_hit(memory, actor)
        # Praise is for the text that was served. A flag goes on the present one, so that none is lost.
        served = memory.revisions.filter(number=hit.version).first() if hit and verdict not in FLAGS else None
        reaction = memory.reactions.create(
            domain_id=memory.domain_id,
            revision=served or memory.current_revision,
            search_id=hit.search_id if hit else None,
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


def _latest_hit(memory: Memory, actor: Actor) -> Hit | None:
    if actor.key is None:
        return None
    return memory.hits.filter(search__key_id=actor.key.pk).order_by("created_at").last()
