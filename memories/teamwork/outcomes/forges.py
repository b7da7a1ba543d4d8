"""Reads what GitHub and GitLab say of checks and of pull or merge requests."""

from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any

from memories.client.repos import repo_name
from memories.drift.sync import as_list, moment, object_id
from memories.repositories.models import Repository
from memories.repositories.names import known_repo
from memories.teamwork.holdouts import is_for_one_task
from memories.teamwork.models import Signal, Source
from memories.teamwork.outcomes.actions import RUN_OF, record_signal
from memories.validation.reader import Reader

# Whatever else a check can end as, such as cancelled or skipped, says nothing about the work.
RESULTS = {"success": True} | dict.fromkeys(
    ["failure", "failed", "error", "timed_out", "startup_failure"], False
)
GITLAB_ACTIONS = {"merge": True, "close": False, "reopen": None}
# These run beside a branch's own pipeline. Any other is that pipeline, or a repeat of it by hand or by API.
SEPARATE_PIPELINES = ("merge_request_event", "parent_pipeline")
MOST_BRANCHES = 10


def receive(repository: Repository, event: str, payload: Any) -> str:
    """Returns why it is of no use, or nothing if it is."""
    project = _part(payload, "project") or _part(payload, "repository")
    named = _name_of(project)
    if named and not repository.answers_to(named):
        return f"This webhook is for {repository.name}, and the event was in {named}."
    own = named if named.endswith(f"/{repository.name}") else repository.name
    signals = list(READERS[event](payload))
    for signal in signals:
        # A stranger's fork has branches of its own, whatever they are called.
        signal.repo = own if signal.repo in ("", named) else known_repo(signal.repo)
    mainline = _text(project, "default_branch")
    useful = [one for one in signals if one.branch != mainline and is_for_one_task(one.repo, one.branch)]
    for signal in useful:
        record_signal(signal)
    if not signals:
        return "Only finished checks count, and requests that were merged, closed or reopened."
    return "" if useful else "Only a branch other than the main one gives runs an outcome."


def _check_suite(payload: Any) -> Iterator[Signal]:
    suite = _part(payload, "check_suite")
    if _text(payload, "action") == "completed" and _text(suite, "conclusion") in RESULTS:
        signal = _check(suite, "conclusion", "head_sha", "updated_at")
        signal.branch, signal.name = _text(suite, "head_branch"), f"suite {_text(suite, 'id')}"
        yield signal


def _workflow_run(payload: Any) -> Iterator[Signal]:
    """Each attempt is told here, and only this says which workflow a suite was a run of."""
    run = _part(payload, "workflow_run")
    if _text(payload, "action") == "completed" and _text(run, "conclusion") in RESULTS:
        signal = _check(run, "conclusion", "head_sha", "updated_at")
        signal.repo, signal.branch = _name_of(_part(run, "head_repository")), _text(run, "head_branch")
        workflow = f"workflow {_text(run, 'workflow_id')} on {_text(run, 'event')}"
        signal.name = f"suite {_text(run, 'check_suite_id')}{RUN_OF}{workflow}"
        yield signal


def _status(payload: Any) -> Iterator[Signal]:
    """It lists the branches that hold the commit, which need not be their newest."""
    for branch in as_list(payload.get("branches"), "branches")[:MOST_BRANCHES]:
        if _text(payload, "state") in RESULTS and _part(branch, "commit").get("sha") == payload.get("sha"):
            signal = _check(payload, "state", "sha", "updated_at")
            signal.branch, signal.name = _text(branch, "name"), f"status {_text(payload, 'context')}"
            yield signal


def _pipeline(payload: Any) -> Iterator[Signal]:
    pipeline, request = _part(payload, "object_attributes"), _part(payload, "merge_request")
    is_from_fork = request.get("source_project_id") != request.get("target_project_id")
    if _text(pipeline, "status") in RESULTS and not pipeline.get("tag") and not is_from_fork:
        signal = _check(pipeline, "status", "sha", "finished_at")
        signal.branch = _text(request, "source_branch") or _text(pipeline, "ref")
        source = _text(pipeline, "source")
        signal.name = f"pipeline {source if source in SEPARATE_PIPELINES else 'push'}"
        yield signal


def _pull_request(payload: Any) -> Iterator[Signal]:
    request, action = _part(payload, "pull_request"), _text(payload, "action")
    head = _part(request, "head")
    if action in ("closed", "reopened") and (repo := _name_of(_part(head, "repo"))):
        passed = request.get("merged") is True if action == "closed" else None
        at = _time(request, "closed_at" if action == "closed" else "updated_at")
        yield _request(repo, _text(head, "ref"), _text(request, "number"), passed, at)


def _merge_request(payload: Any) -> Iterator[Signal]:
    request = _part(payload, "object_attributes")
    if (action := _text(request, "action")) in GITLAB_ACTIONS:
        repo, branch = _name_of(_part(request, "source")), _text(request, "source_branch")
        yield _request(
            repo, branch, _text(request, "iid"), GITLAB_ACTIONS[action], _time(request, "updated_at")
        )


def _check(check: Any, result: str, commit: str, finished: str) -> Signal:
    return Signal(
        source=Source.CHECKS,
        commit=object_id(check.get(commit), commit),
        passed=RESULTS[_text(check, result)],
        begun_at=_time(check, "created_at"),
        happened_at=_time(check, finished if check.get(finished) else "created_at"),
    )


def _request(repo: str, branch: str, number: str, passed: bool | None, at: datetime) -> Signal:
    return Signal(
        repo=repo, branch=branch, source=Source.MERGE, name=number, passed=passed, begun_at=at, happened_at=at
    )


def _part(whole: Any, field: str) -> dict[str, Any]:
    part = Reader(whole).arguments.get(field)
    return part if isinstance(part, dict) else {}


def _text(whole: Any, field: str) -> str:
    return Reader(whole).line(field, 500)


def _name_of(project: Any) -> str:
    return repo_name(_text(project, "path_with_namespace") or _text(project, "full_name"))


def _time(whole: Any, field: str) -> datetime:
    """GitLab also writes 2030-01-31 12:00:00 UTC."""
    return moment(_text(whole, field).replace(" UTC", "Z").replace(" +", "+").replace(" -", "-"), field)


READERS: dict[str, Callable[[Any], Iterator[Signal]]] = {
    "check_suite": _check_suite,
    "workflow_run": _workflow_run,
    "status": _status,
    "pull_request": _pull_request,
    "Pipeline Hook": _pipeline,
    "Merge Request Hook": _merge_request,
}
