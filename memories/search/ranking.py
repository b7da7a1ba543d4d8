"""From fit to the order in which memories are given."""

from dataclasses import dataclass

from django.db.models import QuerySet

from memories.models import Memory, Reason, Status, with_concerns
from memories.search.relevance import Fit, fits

# In the same deviations as the fit, where a relevant memory leads an unrelated one by three or more.
SAME_REPO = 0.4
TRUST_SPAN = 1.5
DOUBTED = 0.5
# Extra memories looked at, since the above reorders and successors can coincide.
RESERVE = 15


@dataclass(frozen=True)
class Match:
    memory: Memory
    score: float = 0
    is_weak: bool = False


def rank(query: str, among: QuerySet[Memory], limit: int) -> list[Match]:
    """For people, whose filters say exactly which memories they want."""
    found = fits(query, among, limit)
    memories = with_concerns(Memory.objects.filter(pk__in=found))
    return _in_order([_weigh(memory, found[memory.pk], "") for memory in memories])


def rank_current(query: str, among: QuerySet[Memory], repo: str, limit: int) -> list[Match]:
    """For agents: only what holds now. The words of a superseded memory lead to its successor."""
    found = fits(query, among.filter(status__in=[Status.ACTIVE, Status.SUPERSEDED]), limit + RESERVE)
    matches = [
        _weigh(current, found[memory.pk], repo)
        for memory in with_concerns(Memory.objects.filter(pk__in=found))
        if (current := current_form(memory))
    ]
    return _settle_conflicts(_in_order(matches))[:limit]


def current_form(memory: Memory) -> Memory | None:
    """The memory itself while it is active, else the active end of its line of successors."""
    while memory.status == Status.SUPERSEDED and memory.successor:
        memory = memory.successor
    return memory if memory.status == Status.ACTIVE else None


def prevails(memory: Memory, other: Memory) -> bool:
    return (memory.is_protected, memory.written_at) > (other.is_protected, other.written_at)


def _weigh(memory: Memory, fit: Fit, repo: str) -> Match:
    is_doubted = any(warning.reason != Reason.CONFLICT for warning in memory.warnings)
    is_same_repo = bool(repo) and memory.repo == repo
    lift = TRUST_SPAN * (memory.trust - 0.5) + SAME_REPO * is_same_repo - DOUBTED * is_doubted
    return Match(memory, fit.score + lift, fit.is_weak)


def _in_order(matches: list[Match]) -> list[Match]:
    best: dict[Memory, Match] = {}
    for match in sorted(matches, key=lambda one: (one.score, one.memory.written_at), reverse=True):
        best.setdefault(match.memory, match)
    return list(best.values())


def _settle_conflicts(matches: list[Match]) -> list[Match]:
    """Puts the side of a conflict that prevails just ahead of the other, even if the query missed it."""
    known = {match.memory: match for match in matches}
    ordered: dict[Memory, Match] = {}

    def place(match: Match) -> None:
        rivals = [
            one.other for one in match.memory.open_concerns if one.reason == Reason.CONFLICT and one.other
        ]
        for rival in rivals:
            if rival not in ordered and rival.status == Status.ACTIVE and prevails(rival, match.memory):
                place(Match(known[rival].memory if rival in known else rival, match.score, match.is_weak))
        ordered.setdefault(match.memory, match)

    for match in matches:
        place(match)
    return list(ordered.values())
