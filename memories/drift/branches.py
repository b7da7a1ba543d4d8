"""Memories that were written on a side branch, about work that has not reached the main one."""

import re
from datetime import timedelta
from functools import reduce
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone

from memories.client.branches import MOST_FILES, MOST_MARKS
from memories.client.repos import repo_name
from memories.drift import mentions, paths
from memories.drift.mentions import Style
from memories.drift.models import BranchWork
from memories.drift.resolve import BUILT
from memories.drift.survey import Finding, Survey, memories_of
from memories.drift.sync import as_list, moment, object_id
from memories.drift.tree import entries_at
from memories.models import Memory, Status
from memories.repositories.models import Repository
from memories.review.models import Reason
from memories.teamwork.models import Presence
from memories.validation.reader import Reader
from workspaces.errors import Invalid

State = BranchWork.State
# A branch without a commit for so long is abandoned.
IDLE = timedelta(days=30)
# By then what the writer had not committed yet has been.
UNCOMMITTED = timedelta(days=3)
OWN_BRANCH = re.compile(r"\b(?:this|my) (?:branch|PR|MR|pull request|merge request)\b", re.IGNORECASE)
MARK = re.compile(r"[0-9a-f]{6}")
# In GitHub's words and in GitLab's.
ACTIONS = {
    "merge": State.MERGED,
    "closed": State.CLOSED,
    "close": State.CLOSED,
    "reopened": State.OPEN,
    "reopen": State.OPEN,
}
FATES = {State.DELETED: "was deleted without being merged", State.CLOSED: "was closed without being merged"}


def finding(surveyed: Survey) -> Finding | None:
    memory, repository = surveyed.memory, surveyed.repository
    if (
        repository is None
        or memory.source
        or not repository.branch
        or memory.branch in ("", repository.branch)
    ):
        return None
    work = _work(surveyed, repository)
    if work is None or work.state == State.MERGED or not (work.is_subject or _is_awaited(work, repository)):
        return None
    fate = FATES.get(State(work.state), "")
    if not fate and work.active_at < timezone.now() - IDLE:
        fate = f"has had no new commit for {IDLE.days} days"
    branch = memory.branch.replace("`", "'")
    detail = (
        f"It is about work on the branch `{branch}`, which {fate or f'has not reached {repository.branch}'}."
    )
    return Finding(Reason.UNMERGED, [bool(fate)], detail, {}, is_escalated=bool(fate))


def _work(surveyed: Survey, repository: Repository) -> BranchWork | None:
    memory = surveyed.memory
    work = getattr(memory, "branch_work", None)
    if work is None and memory.created_at > timezone.now() - IDLE:
        work = BranchWork(memory=memory, domain_id=memory.domain_id, active_at=memory.created_at)
    if work and work.evidence_from != memory.evidence_from:
        work.evidence_from, work.is_subject, work.trace = memory.evidence_from, False, {}
        work.expected = _blobs(repository, _edited_by_its_run(surveyed) | _unheard_of(surveyed, repository))
        work.save()
    return work


def _edited_by_its_run(surveyed: Survey) -> set[str]:
    memory = surveyed.memory
    if memory.run_id is None:
        return set()
    edits = Presence.objects.filter(run_id=memory.run_id).values_list("touched", flat=True)
    return {path for touched in edits for path in touched} & set(surveyed.named.values())


def _unheard_of(surveyed: Survey, repository: Repository) -> set[str]:
    """Files that it names in full, and that the main branch has never had."""
    if not repository.listed_commit:
        return set()
    found: dict[str, bool] = {}
    for mention in mentions.in_memory(surveyed.memory):
        path, parts = mention.spelling, mention.spelling.split("/")
        is_file = (
            len(parts) > 1 and "." in parts[-1][1:] and paths.is_showable(path) and BUILT.isdisjoint(parts)
        )
        if is_file and path not in {one.spelling for one in surveyed.named}:
            found[path] = found.get(path) or mention.style is Style.DECLARED
    tops = {path: path.partition("/")[0] + "/" for path in found}
    known = (
        set(entries_at(repository, {*found, *tops.values()}).values_list("path", flat=True))
        if found
        else set()
    )
    return {
        path
        for path, is_declared in found.items()
        if path not in known and (is_declared or tops[path] in known)
    }


def _blobs(repository: Repository, wanted: set[str]) -> dict[str, str]:
    """What tells whether main has changed them. A webhook gives a date, and no blob."""
    entries = entries_at(repository, wanted) if wanted else []
    return dict.fromkeys(wanted, "") | {
        one.path: f"{one.blob or one.pushed_at} {one.gone_in}" for one in entries
    }


def _is_awaited(work: BranchWork, repository: Repository) -> bool:
    return bool(work.expected) and _blobs(repository, set(work.expected)) == work.expected


def questions(repository: Repository, only: Memory | None = None) -> list[dict[str, Any]]:
    works = _unsettled(repository).filter(Q(memory=only) if only else Q())
    works = works.select_related("memory").prefetch_related("memory__name_anchors")
    return [_question(work, work.memory) for work in works]


def _question(work: BranchWork, memory: Memory) -> dict[str, Any]:
    text = " ".join(memory.wording)
    names_it = not memory.branch.isalpha() and memory.branch in text
    return {
        "id": memory.short_id,
        "branch": memory.branch,
        "commit": memory.commit,
        "until": int((memory.created_at + UNCOMMITTED).timestamp()),
        "speaks_of_branch": names_it or bool(OWN_BRANCH.search(text)),
        "paths": sorted({one.spelling for one in mentions.in_memory(memory) if not one.is_one_word}),
        "names": [
            {"kind": one.kind, "name": one.name, "state": one.state} for one in memory.name_anchors.all()
        ],
        "trace": work.trace,
    }


def record(repository: Repository, answers: Any) -> None:
    by_id = {Reader(answer).line("id", 12): answer for answer in as_list(answers, "branches")}
    affected = []
    for work in _unsettled(repository).select_related("memory"):
        before = (work.state, work.is_subject, work.expected, work.active_at)
        if answer := by_id.get(work.memory.short_id):
            _take(work, answer, repository)
            work.save()
        is_idle = work.active_at < timezone.now() - IDLE
        if is_idle or before != (work.state, work.is_subject, work.expected, work.active_at):
            affected.append(work.memory_id)
    Memory.objects.filter(pk__in=affected).update(is_anchored=False)


def _take(work: BranchWork, answer: dict[str, Any], repository: Repository) -> None:
    state = Reader(answer).choice("state", State.values, required=True)
    if answer.get("active_at") and (active_at := moment(answer["active_at"], "active_at")) > work.active_at:
        work.active_at = active_at
    if answer.get("trace"):
        work.trace, work.is_subject = _trace(answer["trace"]), True
    elif answer.get("is_unrelated") is True and work.memory.created_at < timezone.now() - UNCOMMITTED:
        work.expected = {}
    if edited := _showable(answer.get("edited"), "edited"):
        work.expected = _blobs(repository, {*work.expected, *edited})
    # A clone cannot see that a request was closed.
    if (work.state, state) != (State.CLOSED, State.OPEN):
        work.state = state


def _trace(sent: Any) -> dict[str, Any]:
    fields = Reader(sent).arguments
    marks = as_list(fields.get("marks"), "marks")
    if not all(isinstance(mark, str) and MARK.fullmatch(mark) for mark in marks):
        raise Invalid("Each of marks is six hexadecimal digits.", field="marks")
    return {
        "base": object_id(fields.get("base"), "base"),
        "tip": object_id(fields.get("tip"), "tip"),
        "files": _showable(fields.get("files"), "files"),
        "marks": marks[:MOST_MARKS],
        "was_pushed": fields.get("was_pushed") is True,
    }


def _showable(listed: Any, field: str) -> list[str]:
    return list(filter(paths.is_showable, as_list(listed, field)))[:MOST_FILES]


def read_request(repository: Repository, payload: Any) -> tuple[str, State] | None:
    """The branch of a request into the main one, and what has just become of it."""

    def at(path: str) -> Any:
        return reduce(
            lambda part, key: part.get(key) if isinstance(part, dict) else None, path.split("."), payload
        )

    if at("pull_request"):
        source, target = at("pull_request.head.ref"), at("pull_request.base.ref")
        action = "merge" if at("action") == "closed" and at("pull_request.merged") is True else at("action")
        # A stranger's fork has branches of its own, whatever they are called.
        is_own = at("pull_request.head.repo.full_name") == at("repository.full_name")
    else:
        source, target = at("object_attributes.source_branch"), at("object_attributes.target_branch")
        action = at("object_attributes.action")
        is_own = at("object_attributes.source_project_id") == at("object_attributes.target_project_id")
    named = at("repository.full_name") or at("project.path_with_namespace")
    # An organisation's webhook reports all of its repositories.
    is_own &= repository.answers_to(repo_name(str(named)))
    if (
        is_own
        and target == repository.branch
        and isinstance(source, str)
        and source.isprintable()
        and str(action) in ACTIONS
    ):
        return source, ACTIONS[action]
    return None


def hear_of_request(repository: Repository, branch: str, state: State) -> None:
    """A forge's word that the branch's pull request into the main branch was merged, closed or reopened."""
    works = _unsettled(repository).filter(memory__branch=branch)
    Memory.objects.filter(pk__in=works.values("memory")).update(is_anchored=False)
    works.update(state=state, active_at=timezone.now())


def _unsettled(repository: Repository) -> QuerySet[BranchWork]:
    is_warned = Q(memory__concerns__reason=Reason.UNMERGED, memory__concerns__closed_at=None)
    matters = BranchWork.objects.filter(is_warned | Q(memory__created_at__gte=timezone.now() - IDLE))
    active = memories_of(repository).filter(status=Status.ACTIVE)
    return BranchWork.objects.filter(pk__in=matters.values("pk"), memory__in=active).exclude(
        state=State.MERGED
    )
