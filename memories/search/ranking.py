"""From how well memories fit to the order in which they are given."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from uuid import UUID

from django.db.models import QuerySet, prefetch_related_objects

from memories.client.notes.files import HARVEST, format_of
from memories.models import Memory, Status
from memories.review.models import Concern, Reason
from memories.search import sql
from memories.search.candidates import Candidate, Filters
from memories.search.relevance import Confidence, Fit, Query, fits

# Two are shown, because the one word in which they differ may be the one that matters.
MOST_ALIKE = 2
SHARED_TERMS = 0.7

# On the scale of the fit, where a right answer leads an unrelated one by about 0.5.
SAME_REPO = 0.08
SAME_PATH = 0.08
TRUST_SPAN = 0.1
DOUBTED = 0.05
# A commit or a section of the docs that fits as well as a memory written on purpose comes after it.
IMPORTED = 0.08
# These order two memories, and say nothing of either beside the rest.
BETWEEN_TWO = (Reason.CONFLICT, Reason.NEWER_NOTE)
# A later memory goes ahead of an older one that leads it by no more than this.
ABOUT_EQUAL = 0.06
# Extra memories looked at, since copies step back and successors can coincide; and if that is too few.
RESERVE = 4
WIDER = 300

WITHIN_REACH = f"""
    id = ANY(%s::uuid[]) AND (
        id = ANY(%s::uuid[]) OR trust > 0.5 OR status != '{Status.ACTIVE}'
        OR repo = %s OR (%s AND paths != '{{}}')
    )
"""
NO_DOCUMENT = re.compile(rf"\.(?:csv|tsv|json|jsonl|ndjson)$|^{HARVEST}", re.IGNORECASE)
OPEN = "memory_id = ANY(%s::uuid[]) AND closed_at IS NULL ORDER BY raised_at"


def is_document(memory: Memory) -> bool:
    """It was imported, and from something other than an agent's own files, a table of memories or git."""
    source = memory.source
    return bool(source) and not (memory.is_of_a_commit or NO_DOCUMENT.search(source) or format_of(source))


def is_one_too_many(candidate: Candidate, ahead: list[Candidate]) -> bool:
    own = set(candidate.hashes.tolist())
    return sum(_shares_most(own, other) for other in ahead) >= MOST_ALIKE


def _shares_most(own: set[int], other: Candidate) -> bool:
    sizes = len(own), len(other.hashes)
    if min(sizes) < SHARED_TERMS * max(sizes):
        return False
    shared = len(own.intersection(other.hashes.tolist()))
    return shared >= SHARED_TERMS * (sum(sizes) - shared)


@dataclass(frozen=True)
class Match:
    memory: Memory
    score: float = 0
    confidence: Confidence = Confidence.SURE
    # What the score is made of.
    parts: dict[str, float] = field(default_factory=dict)
    is_spare_copy: bool = False
    # As in `Fit`.
    evidence: float = 1

    @property
    def is_weak(self) -> bool:
        return self.confidence == Confidence.WEAK


@dataclass(frozen=True)
class Location:
    """Where the asker is working. It prefers and never excludes."""

    repo: str = ""
    paths: Sequence[str] = ()


def rank(query: str, memories: QuerySet[Memory], limit: int) -> list[Match]:
    """For people, whose filters say exactly which memories they want."""
    found = fits(Query(query), Filters.filtered(memories), limit)
    return _in_order(_weigh(memory, found[memory.pk], Location()) for memory in load(found))[:limit]


def rank_current(
    query: str | Query,
    limit: int,
    *,
    asker: Location,
    domains: Iterable[UUID] | None = None,
    among: Filters | None = None,
    enough: int | None = None,
) -> list[Match]:
    """For agents: only what holds now. The words of a superseded memory lead to its successor.

    `enough` is for a caller that will show fewer than it looks at.
    """
    query = Query(query) if isinstance(query, str) else query
    among = among or Filters.with_status(Status.ACTIVE, Status.SUPERSEDED, domains=domains)
    found = fits(query, among, limit)
    matches = _current(_within_reach(found, limit, asker), found, asker, limit)
    if len(found) > limit and sum(not match.is_spare_copy for match in matches) < (enough or limit):
        # Copies, or the earlier forms of one memory, have taken up the room.
        found = fits(query, among, WIDER)
        matches = _current(load(found), found, asker, limit)
    return _with_later(_settle_conflicts(matches), found, limit)


def _within_reach(found: dict[UUID, Fit], limit: int, asker: Location) -> list[Memory]:
    """Loading memories takes time, so beyond the first few only those come that something may lift."""
    ids = list(found)
    first, others = ids[: limit + RESERVE], ids[limit + RESERVE :]
    lift = TRUST_SPAN / 2 + SAME_REPO * bool(asker.repo) + SAME_PATH * bool(asker.paths)
    close = [pk for pk in others if found[pk].score + lift >= found[ids[limit - 1]].score]
    values = sql.array(first + close), sql.array(first), asker.repo or None, bool(asker.paths)
    return _with_concerns(sql.fetch(Memory, WITHIN_REACH, *values))


def _current(memories: list[Memory], found: dict[UUID, Fit], asker: Location, limit: int) -> list[Match]:
    led_to = [(current, found[one.pk]) for one in memories if (current := one.current_form())]
    best_fits = dict(sorted(led_to, key=lambda pair: pair[1].score))
    return _copies_back(_in_order(_weigh(*pair, asker) for pair in best_fits.items()), best_fits, limit)


def load(ids: Iterable[UUID]) -> list[Memory]:
    return _with_concerns(sql.fetch(Memory, "id = ANY(%s::uuid[])", sql.array(ids)))


def _with_concerns(memories: list[Memory]) -> list[Memory]:
    """As `with_concerns` in a fraction of the time, and also for the memories that their concerns name."""
    known, waiting = {memory.pk: memory for memory in memories}, memories
    for _ in range(2):
        concerns = sql.fetch(Concern, OPEN, sql.array(memory.pk for memory in waiting))
        prefetch_related_objects([one for one in concerns if one.reaction_id], "reaction")
        for memory in waiting:
            vars(memory)["fetched_concerns"] = [one for one in concerns if one.memory_id == memory.pk]
        named = {one.other_id for one in concerns if one.other_id} - known.keys()
        waiting = sql.fetch(Memory, "id = ANY(%s::uuid[])", sql.array(named)) if named else []
        known |= {memory.pk: memory for memory in waiting}
        for concern in concerns:
            if concern.other_id in known:
                concern.other = known[concern.other_id]
        if not waiting:
            break
    return memories


def _weigh(memory: Memory, fit: Fit, asker: Location) -> Match:
    is_same_repo = bool(asker.repo) and memory.repo == asker.repo
    may_share_paths = is_same_repo or not (memory.repo and asker.repo)
    parts = fit.parts | {
        "trust": TRUST_SPAN * (memory.trust - 0.5),
        "warning": -DOUBTED * any(warning.reason not in BETWEEN_TWO for warning in memory.warnings),
        "imported": -IMPORTED * (memory.is_of_a_commit or is_document(memory)),
        "repository": SAME_REPO * is_same_repo,
        "path": SAME_PATH * (may_share_paths and _touches(memory.paths, asker.paths)),
    }
    return Match(memory, sum(parts.values()), fit.confidence, parts, evidence=fit.evidence)


def _touches(named: Sequence[str], worked_on: Sequence[str]) -> bool:
    """A folder that a memory names stands for all that is in it."""
    return any(f"{path}/".startswith(f"{name.rstrip('/')}/") for name in named for path in worked_on)


def _in_order(matches: Iterable[Match]) -> list[Match]:
    best: dict[Memory, Match] = {}
    for match in sorted(matches, key=lambda one: (one.score, one.memory.written_at), reverse=True):
        best.setdefault(match.memory, match)
    return list(best.values())


def _copies_back(matches: list[Match], found: dict[Memory, Fit], limit: int) -> list[Match]:
    """Further copies go behind all else that fits."""
    ahead: list[Match] = []
    behind: list[Match] = []
    for place, match in enumerate(matches):
        if len(ahead) == limit or (behind and match.is_weak):
            return ahead + behind + matches[place:]
        if is_one_too_many(found[match.memory].candidate, [found[one.memory].candidate for one in ahead]):
            behind.append(replace(match, is_spare_copy=True))
        else:
            ahead.append(match)
    return ahead + behind


def _settle_conflicts(matches: list[Match]) -> list[Match]:
    """Puts the side of a conflict that prevails just ahead of the other, even if the query missed it."""
    known = {match.memory: match.memory for match in matches}
    ordered: dict[Memory, Match] = {}

    def place(match: Match) -> None:
        rivals = [
            one.other for one in match.memory.open_concerns if one.reason == Reason.CONFLICT and one.other
        ]
        for rival in rivals:
            if rival not in ordered and rival.status == Status.ACTIVE and rival.prevails_over(match.memory):
                place(replace(match, memory=known.get(rival, rival)))
        ordered.setdefault(match.memory, match)

    for match in matches:
        place(match)
    return list(ordered.values())


def _with_later(matches: list[Match], found: dict[UUID, Fit], limit: int) -> list[Match]:
    """The first `limit`, each with a later memory on its subject beside it."""
    known = {match.memory: match for match in matches}
    ordered: dict[Memory, Match] = {}
    for match in matches:
        if len(ordered) >= limit:
            break
        older, beside = match.memory, [match]
        named = older.later_memories if not match.is_weak and older not in ordered else []
        if named and not any(later in ordered for later in named):
            later = max(named, key=lambda one: found[one.pk].score if one.pk in found else -1)
            goes_ahead = later.prevails_over(older) and _fits_as_well(
                found.get(later.pk), found.get(older.pk)
            )
            brought = known.get(later) or replace(match, memory=later, parts={})
            # With room for one of them after other hits, the later is the likelier to hold.
            goes_ahead |= 0 < len(ordered) == limit - 1
            beside.insert(0 if goes_ahead else 1, replace(brought, confidence=match.confidence))
        for one in beside:
            ordered.setdefault(one.memory, one)
    return list(ordered.values())[:limit]


def _fits_as_well(fit: Fit | None, other: Fit | None) -> bool:
    """One that lacks a name or a code that was asked for does not."""
    if not (fit and other):
        return False
    return fit.score >= other.score - ABOUT_EQUAL and fit.parts["identifiers"] >= other.parts["identifiers"]
