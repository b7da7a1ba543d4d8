"""Changes a repository's tree by what a push says. Deliveries come twice, late, or not at all."""

from datetime import datetime

from memories.client.repos import MAIN_BRANCHES
from memories.models import Repository
from memories.review.drift import folders, moves, paths
from memories.review.drift.listing import HISTORY_KEPT
from memories.review.drift.payloads import Commit, Push
from memories.review.drift.tree import State, Tree

MOST_AWAITED = 50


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
    folders.settle(tree, push.after)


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
    pairs = moves.in_one_commit(removed, commit.added)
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
