"""Reads the push events of GitHub and GitLab, which differ little."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.utils import timezone

from memories.client.repos import repo_name
from memories.intake.drafts import NAME_LIMIT
from memories.intake.reader import REPO_LIMIT, Reader
from memories.review.drift import paths
from memories.review.drift.listing import as_list, moment, object_id
from workspaces.errors import Invalid

# GitHub cuts its lists at these lengths without saying so. GitLab lists 20 commits and gives the count.
MOST_COMMITS = 2_048
MOST_CHANGES = 3_000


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
    listed = (path for path in as_list(commit.get(change), change) if isinstance(path, str))
    return [path for path in listed if paths.is_showable(path) and not paths.is_folder(path)]


def _is_cut_short(commits: list[Commit], total: Any) -> bool:
    is_any_full = any(len(one.added + one.modified + one.removed) >= MOST_CHANGES for one in commits)
    return is_any_full or len(commits) >= MOST_COMMITS or (isinstance(total, int) and total > len(commits))
