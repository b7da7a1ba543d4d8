"""What is worth telling an agent that did not ask: which memories may be, and those that fit a prompt."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

from memories.client.hooks.anchors import covering, is_glob
from memories.client.notes.files import OF_A_COMMIT
from memories.models import Kind, Memory, Status
from memories.review.models import Reason
from memories.search import sql
from memories.search.candidates import Filters
from memories.search.ranking import Location, Match, is_document, rank_current
from memories.search.relevance import IRRELEVANT, Confidence, Query
from memories.search.terms import identifiers, terms
from memories.teamwork import commit_offers
from memories.teamwork.hooks.events import Known
from memories.validation.status_reports import is_status_report
from workspaces.tenancy import scope

LOOKED_AT, COMMITS_LOOKED_AT = 8, 20
MOST_OFFERED = 3
# On the scale of the score.
CLOSE_SECOND = 0.12

# These add to a match's evidence, which the search scales so that 1 is enough to speak, whatever the model.
OTHER_REPO = -0.5
# The search allows for chance among all memories. Among the few that were written on purpose about this
# repository there is less of it: this much for each factor of e, and at most that much.
FEWER, MOST_FOR_FEWER = 0.5, 1.5
# That is for a memory which has this share of the prompt's own words. A likeness alone stays a coincidence.
LEAST_SHARE = 0.15
OPENED_FILE = 1
# Documents are long and many, so some section is always near.
DOCUMENT = -1
# A prompt of a few words is near to much by chance, unless one of them is what the memory is about.
FEW_WORDS, NOT_ITS_SUBJECT = 3, -3
# A memory that an earlier prompt came near to gains up to this much, and half of that a prompt later.
FROM_EARLIER, FORGOTTEN = 1, 0.2
MOST_GAINED = MOST_FOR_FEWER + OPENED_FILE + FROM_EARLIER
COUNTS = """
    SELECT (SELECT count(*) FROM (SELECT FROM memories_memory WHERE {readable} LIMIT 2000) AS anywhere), (
        SELECT count(*) FROM (
            SELECT FROM memories_memory WHERE {readable} AND repo = %(repo)s AND source = '' LIMIT 2000
        ) AS written
    )
""".format(readable="workspace_id = %(workspace)s AND domain_id = ANY(%(domains)s::uuid[])")

# What people say to an agent about any work at all. A prompt of nothing else has no subject to search for.
EVERYDAY = frozenset(
    terms("""
    ok okay yes yeah yep no nope sure right fine good great nice cool perfect thanks thank please pls sorry
    hmm oh hey hi hello wait stop go ahead continue proceed keep going carry next back last first second
    third previous one ones other another else both rest thing things stuff something anything everything
    nothing way idea option approach still now already yet really actually maybe well instead too like want
    need let lets get got make made do don't doesn't didn't isn't can't won't it's that's what's i'm let's
    dont doesnt didnt isnt cant wont im try retry use see look show tell say explain describe summarize
    summary mean think know understand read write check double verify confirm review fix change edit update
    add remove delete drop rename move revert undo redo apply handle finish start clean cleanup tidy
    simplify improve refactor shorter longer simpler clearer better faster slow run rerun work working
    broken break fail failure error issue problem bug wrong happen pass done left ready ship commit push
    pull merge rebase open pr branch main master diff message test lint build doc docs comment log output
    debug code file function line case edge
    """)
)


@dataclass(frozen=True)
class Offer:
    matches: list[Match] = field(default_factory=list)
    # The best match, if the agent has it already.
    reminder: Match | None = None
    # For the run's next prompt: what each memory that came near gains, by its id.
    near: dict[str, float] = field(default_factory=dict)


def in_place_of(memory: Memory, repo: str) -> Memory | None:
    """Itself if it may be offered. Of an undecided conflict it is the side that prevails, whose warning
    names the other."""
    rivals = [one.other for one in memory.open_concerns if one.reason == Reason.CONFLICT and one.other]
    for rival in rivals:
        if rival.prevails_over(memory) and _may_be_offered(rival, repo):
            return in_place_of(rival, repo)
    return memory if _may_be_offered(memory, repo) else None


def _may_be_offered(memory: Memory, repo: str) -> bool:
    if memory.status != Status.ACTIVE or (memory.kind == Kind.CONVENTION and memory.repo not in ("", repo)):
        return False
    is_flagged = any(concern.reason == Reason.FLAGGED for concern in memory.open_concerns)
    return not is_flagged and (memory.is_protected or not is_status_report(memory.title, memory.body))


def merit(memory: Memory) -> tuple[Any, ...]:
    """For choosing among memories that fit equally."""
    return memory.pinned, memory.is_protected, memory.people_helped, memory.trust, memory.written_at


def subjects(text: str) -> set[str]:
    return set(terms(text)) - EVERYDAY


def for_text(text: str, known: Known) -> Offer:
    """For a prompt or a failure: the few memories that really fit, or none."""
    context, wanted = known.context, subjects(text)
    if not wanted:
        return Offer(near=context.near)
    ranked, commits = _ranked(text, known)
    found = _offerable([one for one in ranked if one.evidence + MOST_GAINED >= 1], known.repo)
    near = {pk: gain / 2 for pk, gain in context.near.items() if gain / 2 > FORGOTTEN}
    near |= {str(one.memory.pk): min(1 + one.evidence, FROM_EARLIER) for one in found if one.evidence > -1}
    # Chosen before what the agent has is taken out, so that asking again does not bring the second best.
    lacking = {one.memory: 1 - one.evidence - _gain(one.memory, text, wanted, known) for one in found}
    close = [one for one in lacking if 0 < lacking[one] <= MOST_FOR_FEWER and not one.source]
    here = [one for one in close if one.repo == known.repo != ""]
    if written_here := [one for one in here if len(_shared(one, wanted)) >= LEAST_SHARE * len(wanted)]:
        gain = _for_being_few(known.repo)
        lacking |= {one: lacking[one] - gain for one in written_here}
    best = _best([one for one in found if lacking[one.memory] <= 0])
    best += _of_commits(commits, best, text, wanted, known)
    fitting = [one for one in _with_later(best, found) if not known.is_its_own(one.memory)]
    news = [replace(one, confidence=Confidence.SURE) for one in fitting if not known.has(one.memory)]
    reminder = fitting[0] if fitting and known.has(fitting[0].memory) else None
    return Offer(news, reminder, near)


def _ranked(text: str, known: Known) -> tuple[list[Match], list[Match]]:
    """The other memories, and this repository's commits. Ranked together, they crowd each other out."""
    query, asker = Query(text), Location(known.repo, known.context.opened)
    of_commits = Memory.objects.filter(repo=known.repo, status=Status.ACTIVE, source__regex=OF_A_COMMIT)
    commits = Filters.filtered(of_commits)
    others = Filters.with_status(Status.ACTIVE, Status.SUPERSEDED, also=f"AND m.source !~ '{OF_A_COMMIT}'")
    ranked = rank_current(query, LOOKED_AT, asker=asker, among=others, enough=MOST_OFFERED)
    near = rank_current(query, COMMITS_LOOKED_AT, asker=asker, among=commits) if commits.domains else []
    return ranked, _offerable(near, known.repo)


def _of_commits(
    near: list[Match], best: list[Match], text: str, wanted: set[str], known: Known
) -> list[Match]:
    """They take the places that are left. Beside what was written on purpose, one must fit clearly better."""
    room = MOST_OFFERED - len(best)
    chosen = commit_offers.choose(near, wanted, lambda memory: _gain(memory, text, wanted, known), room)
    if written := [one.score for one in best if not one.memory.source]:
        return [one for one in chosen if one.score > max(written) + CLOSE_SECOND][:1]
    return chosen


def _offerable(found: list[Match], repo: str) -> list[Match]:
    offered: dict[Memory, Match] = {}
    for match in found:
        # What was called irrelevant for such words is not brought back by the run's context.
        if match.parts.get("irrelevant", 0) < -IRRELEVANT / 2:
            continue
        if memory := in_place_of(match.memory, repo):
            offered.setdefault(memory, replace(match, memory=memory))
    return list(offered.values())


def _gain(memory: Memory, text: str, wanted: set[str], known: Known) -> float:
    """What the run, and the kind of prompt and of memory, say for a match or against it."""
    is_elsewhere = bool(known.repo and memory.repo) and memory.repo != known.repo
    gain = DOCUMENT * is_document(memory) + OTHER_REPO * is_elsewhere
    from_run = known.context.near.get(str(memory.pk), 0) + OPENED_FILE * _is_about_opened(memory, known)
    is_short = len(wanted) <= FEW_WORDS
    shared = _shared(memory, wanted) if from_run or is_short else set()
    if from_run and shared:
        return gain + from_run
    is_subject = shared & {*terms(" ".join([memory.title, *memory.tags])), *identifiers(text)}
    return gain + NOT_ITS_SUBJECT * (is_short and not is_subject)


def _shared(memory: Memory, wanted: set[str]) -> set[str]:
    return wanted.intersection(terms(" ".join(memory.wording)))


def _for_being_few(repo: str) -> float:
    values = {"workspace": scope.workspace_id(), "domains": sql.array(scope.current().domains), "repo": repo}
    ((anywhere, written),) = sql.rows(COUNTS, values)
    return min(FEWER * math.log((anywhere + 4) / (written + 4)), MOST_FOR_FEWER)


def _is_about_opened(memory: Memory, known: Known) -> bool:
    paths = {path.strip("/") for path in memory.paths} if memory.repo in ("", known.repo) else set()
    globs = list(filter(is_glob, paths))
    return any(covering(paths, globs, path) for path in known.context.opened)


def _best(fitting: list[Match]) -> list[Match]:
    """What someone wrote on purpose comes first. Beside it, an import must fit clearly better."""
    written, imported = (
        [one for one in fitting if bool(one.memory.source) == kind] for kind in (False, True)
    )
    if written:
        imported = [one for one in imported[:1] if one.score > written[0].score + CLOSE_SECOND]
    best = [one for some in (written, imported) for one in some if one.score >= some[0].score - CLOSE_SECOND]
    documents = [one for one in best if is_document(one.memory)]
    return [one for one in best if one not in documents[1:]][:MOST_OFFERED]


def _with_later(best: list[Match], found: list[Match]) -> list[Match]:
    """A memory comes with the later one on its subject, in the order that the search gave the two."""
    chosen: dict[Memory, Match] = {}
    for match in best:
        pair = {match.memory, *match.memory.later_memories}
        chosen |= {one.memory: one for one in (*[one for one in found if one.memory in pair][:2], match)}
    return list(chosen.values())
