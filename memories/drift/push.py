"""Reads a forge's push event, and changes a tree by it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.utils import timezone

from memories.client.repos import MAIN_BRANCHES, repo_name
from memories.drift import paths
from memories.drift.sync import HISTORY_KEPT, as_list, moment, object_id
from memories.drift.tree import State, Tree, in_one_commit, settle
from memories.repositories.models import Repository
from memories.validation.drafts import NAME_LIMIT
from memories.validation.reader import REPO_LIMIT, Reader
from workspaces.errors import Invalid

# GitHub cuts its lists at these lengths without saying so. GitLab lists 20 commits and gives the count.
MOST_COMMITS = 2_048
MOST_CHANGES = 3_000

MOST_AWAITED = 50


@dataclass(frozen=True)
class Commit:
    id: str
    made_at: datetime
    added: list[str]
    modified: list[str]
    removed: list[str]


@dataclass(frozen=True)
class Push:
    repo: str
    ref: str
    default_branch: str
    before: str
    after: str
    # Oldest first.
    commits: list[Commit]
    is_cut_short: bool

    @property
    def made_at(self) -> datetime:
        return self.commits[-1].made_at if self.commits else timezone.now()


def read_push(payload: Any) -> Push:
    ref = Reader(payload).line("ref", 1_000, required=True)
    project = payload.get("project") or payload.get("repository")
    if not isinstance(project, dict):
        raise Invalid("A push event names its repository, and this one does not.", field="repository")
    about = Reader(project)
    after = object_id(payload.get("after"), "after")
    commits = [_commit(one) for one in as_list(payload.get("commits"), "commits")]
    # GitLab's "Test" button sends them newest first.
    if commits and commits[0].id == after:
        commits.reverse()
    return Push(
        repo=repo_name(about.line("path_with_namespace", REPO_LIMIT) or about.line("full_name", REPO_LIMIT)),
        ref=ref,
        default_branch=about.line("default_branch", NAME_LIMIT),
        before=object_id(payload.get("before"), "before"),
        after=after,
        commits=commits,
        is_cut_short=_is_cut_short(commits, payload.get("total_commits_count")),
    )


def _commit(commit: Any) -> Commit:
    if not isinstance(commit, dict):
        raise Invalid("Each of commits must be an object.", field="commits")
    added, modified, removed = (_files(commit, change) for change in ("added", "modified", "removed"))
    made_at = moment(commit["timestamp"], "timestamp") if commit.get("timestamp") else timezone.now()
    return Commit(object_id(commit.get("id"), "id"), made_at, added, modified, removed)


def _files(commit: dict[str, Any], change: str) -> list[str]:
    listed = as_list(commit.get(change), change)
    return [path for path in listed if paths.is_showable(path) and not paths.is_folder(path)]


def _is_cut_short(commits: list[Commit], total: Any) -> bool:
    is_any_full = any(len(one.added + one.modified + one.removed) >= MOST_CHANGES for one in commits)
    return is_any_full or len(commits) >= MOST_COMMITS or (isinstance(total, int) and total > len(commits))


# Changes a repository's tree by what a push says. Deliveries come twice, late, or not at all.


def why_not(repository: Repository, push: Push) -> str:
    """Why the push is no news of the main branch, or nothing if it is."""
    if push.repo and not repository.answers_to(push.repo):
        return f"This webhook is for {repository.name}, and the push was to {push.repo}."
    if push.ref not in [f"refs/heads/{branch}" for branch in _main_branches(repository, push)]:
        return "Only pushes to the main branch count."
    if not push.after.strip("0"):
        return "The branch was deleted."
    if push.after in repository.history and not _is_rewind(repository, push):
        return "This commit is known already."
    listed_at = repository.listed_committed_at
    if _is_late(repository, push) and listed_at and push.made_at < listed_at:
        return "A later commit is synced already."
    return ""


def apply(tree: Tree, push: Push) -> None:
    repository = tree.repository
    if _is_rewind(repository, push):
        _rewind(tree, push.after)
    is_late = _is_late(repository, push)
    overtaken = _touched_since(tree, push.made_at) if is_late else set()
    known = set(repository.history)
    for commit in push.commits:
        if commit.id not in known:
            _apply_commit(tree, commit, push.made_at, overtaken)
    _advance(repository, push, is_late)
    settle(tree, push.after)


def _main_branches(repository: Repository, push: Push) -> list[str]:
    """The forge knows best, and so a renamed branch is followed."""
    named = push.default_branch or repository.branch
    return [named] if named else list(MAIN_BRANCHES)


def _is_rewind(repository: Repository, push: Push) -> bool:
    return push.before == repository.commit != push.after and push.after in repository.history


def _is_late(repository: Repository, push: Push) -> bool:
    if push.before == repository.commit or repository.committed_at is None:
        return False
    return push.after in repository.awaited or push.made_at < repository.committed_at


def _touched_since(tree: Tree, moment: datetime) -> set[str]:
    return {path for path, state in tree.states.items() if state.pushed_at and state.pushed_at >= moment}


def _rewind(tree: Tree, commit: str) -> None:
    """A force push back to an earlier commit lists no changes, but what went since then is back."""
    history = tree.repository.history
    dropped = set(history[: history.index(commit)])
    tree.repository.history = history[history.index(commit) :]
    back = {path: state for path, state in tree.states.items() if state.gone_in in dropped}
    for path, state in back.items():
        tree.states[path] = State(state.blob, state.sketch)
    for path, state in back.items():
        if tree.has(state.moved_to) and state.moved_to not in back and not paths.is_folder(path):
            tree.remove(state.moved_to, commit, path, is_guess=True)


def _apply_commit(tree: Tree, commit: Commit, pushed_at: datetime, overtaken: set[str]) -> None:
    # A merge lists again what its branch removed, and a branch may edit a file that has moved since.
    removed = [path for path in commit.removed if tree.has(path) or path not in tree.states]
    modified = [path for path in commit.modified if tree.has(path) or path not in tree.states]
    pairs = in_one_commit(removed, commit.added)
    for path in {*commit.added, *modified} - overtaken:
        tree.states[path] = State(pushed_at=pushed_at)
    for path in set(removed) - overtaken:
        tree.remove(path, commit.id, pairs.get(path, ""), is_guess=True, pushed_at=pushed_at)


def _advance(repository: Repository, push: Push, is_late: bool) -> None:
    awaited = [commit for commit in repository.awaited if commit != push.after]
    if push.before not in repository.history:
        awaited.insert(0, push.before)
    repository.awaited = awaited[:MOST_AWAITED]
    pushed = [push.after, *(commit.id for commit in reversed(push.commits))]
    history = [*repository.history, *pushed] if is_late else [*pushed, *repository.history]
    repository.history = list(dict.fromkeys(history))[:HISTORY_KEPT]
    if not is_late:
        repository.branch = push.ref.removeprefix("refs/heads/")
        repository.commit, repository.committed_at = push.after, push.made_at
