"""Trust: the mean of a Beta posterior over people's voices. docs/trust.md works an example."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from memories.models import Memory, Reaction, Status, Verdict
from memories.search import teaching
from workspaces import scope

HALF_LIFE = timedelta(days=180)
VERIFIED = "verified"
WEIGHTS: dict[str, int] = {VERIFIED: 3, Verdict.HELPED: 1, Verdict.OUTDATED: -1, Verdict.WRONG: -2}


@dataclass(frozen=True)
class Voice:
    name: str
    verdict: str
    given_at: datetime

    @property
    def weight(self) -> float:
        return WEIGHTS[self.verdict] * 0.5 ** (max(timezone.now() - self.given_at, timedelta()) / HALF_LIFE)


def voices(memory: Memory) -> list[Voice]:
    """Each person's latest word on the present lesson, newest first. The author has none."""
    reactions = memory.present_reactions.filter(verdict__in=WEIGHTS).select_related("revision")
    spoken = [
        (reaction.author_id, Voice(reaction.author_name, reaction.verdict, reaction.created_at))
        for reaction in reactions
        if _has_voice(reaction)
    ]
    if memory.verified_at:
        spoken.append((memory.verifier_id, Voice(memory.verifier_name, VERIFIED, memory.verified_at)))
    latest: dict[UUID | None, Voice] = {}
    for person, voice in sorted(spoken, key=lambda pair: pair[1].given_at, reverse=True):
        # Being helped by what one has verified takes nothing back.
        if person not in latest or (voice.verdict, latest[person].verdict) == (VERIFIED, Verdict.HELPED):
            latest[person] = voice
    return [voice for person, voice in latest.items() if person != memory.author_id]


def _has_voice(reaction: Reaction) -> bool:
    """A service key is nobody, and whoever rewrote a memory cannot vouch for that text."""
    is_own_praise = reaction.verdict == Verdict.HELPED and reaction.author_id == reaction.revision.author_id
    return reaction.author_id != reaction.key_id and not is_own_praise


def posterior(weights: list[float]) -> float:
    support = sum(weight for weight in weights if weight > 0)
    return (1 + support) / (2 + sum(map(abs, weights)))


def recompute(memory: Memory) -> None:
    """All that follows from its reactions: its trust, and what they teach search."""
    heard = voices(memory)
    memory.trust = posterior([voice.weight for voice in heard])
    memory.people_helped = sum(voice.verdict == Verdict.HELPED for voice in heard)
    memory.save(update_fields=["trust", "people_helped"])
    teaching.reconsider(memory)


def fade() -> None:
    for pk in Memory.objects.filter(~Q(trust=0.5), status=Status.ACTIVE).values_list("pk", flat=True):
        with scope.changing():
            for memory in Memory.objects.filter(pk=pk):
                recompute(memory)
