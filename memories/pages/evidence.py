"""What a reviewer is shown for each concern."""

from dataclasses import dataclass, field

from django.utils.safestring import SafeString

from memories.actions import redacting, rights
from memories.actions.curating import proposed_content
from memories.models import Concern, Memory, Reason
from memories.pages import diffs
from memories.review import drift
from workspaces.actors import Actor
from workspaces.errors import Clash


@dataclass
class Side:
    memory: Memory
    html: SafeString
    # Whether this reviewer may have it take the other's place.
    may_prevail: bool


@dataclass
class Exhibit:
    concern: Concern
    changes: list[diffs.FieldChange] = field(default_factory=list)
    sides: list[Side] = field(default_factory=list)
    # Why a proposal can no longer be approved.
    obstacle: str = ""


def exhibits(memory: Memory, actor: Actor) -> list[Exhibit]:
    shown = [_exhibit(memory, concern, actor) for concern in memory.open_concerns]
    # One fix covers every moved path, so its preview stands once, after the last of them.
    if moves := [one for one in shown if one.concern.reason == Reason.PATH_MOVED]:
        moves[-1].changes = diffs.changes(memory.content, drift.fixed_content(memory))
    return shown


def _exhibit(memory: Memory, concern: Concern, actor: Actor) -> Exhibit:
    if concern.proposal:
        try:
            return Exhibit(concern, changes=diffs.changes(memory.content, proposed_content(memory, concern)))
        except Clash as clash:
            proposed = {name: getattr(concern.proposal, name) for name in concern.data["fields"]}
            return Exhibit(concern, changes=diffs.changes(memory.content, proposed), obstacle=str(clash))
    if concern.reason == Reason.SECRET:
        changes = [change for pair in redacting.preview(memory) for change in diffs.changes(*pair)]
        return Exhibit(concern, changes=changes)
    if concern.other:
        stress = (concern.data.get("own", ""), concern.data.get("theirs", ""))
        own, theirs = diffs.side_by_side(_whole(memory), _whole(concern.other), stress)
        may_oust = rights.may_change if concern.reason == Reason.REPEAT else rights.may_override
        sides = [
            Side(memory, own, may_oust(concern.other, actor)),
            Side(concern.other, theirs, may_oust(memory, actor)),
        ]
        return Exhibit(concern, sides=sides)
    return Exhibit(concern)


def _whole(memory: Memory) -> str:
    return "\n\n".join(filter(None, [memory.title, memory.body, memory.why and f"Why: {memory.why}"]))
