"""What a CI service says about the checkout, which is usually on no branch at all."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass
from pathlib import Path

# For each service, the variables with the commit, the branch, and a sign of a pull request.
SERVICES = (
    ("GITHUB_SHA", "GITHUB_REF", "GITHUB_HEAD_REF"),
    ("CI_COMMIT_SHA", "CI_COMMIT_BRANCH", "CI_MERGE_REQUEST_IID"),
    ("BITBUCKET_COMMIT", "BITBUCKET_BRANCH", "BITBUCKET_PR_ID"),
    ("BUILD_SOURCEVERSION", "BUILD_SOURCEBRANCH", "SYSTEM_PULLREQUEST_PULLREQUESTID"),
    ("CIRCLE_SHA1", "CIRCLE_BRANCH", "CIRCLE_PR_NUMBER"),
    ("GIT_COMMIT", "BRANCH_NAME", "CHANGE_ID"),
)


@dataclass(frozen=True)
class Build:
    # Empty for a pull request or a tag.
    branch: str
    default_branch: str


def current_build(head: str) -> Build | None:
    """None outside CI, and where the job has checked out something else than it was started for."""
    for names in SERVICES:
        commit, ref, request = (os.environ.get(name, "") for name in names)
        if commit == head or (ref and not commit):
            branch = ref.removeprefix("refs/heads/")
            return Build("" if request or branch.startswith("refs/") else branch, _default_branch())
    return None


def _default_branch() -> str:
    try:
        event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
        return str(event["repository"]["default_branch"])
    except (KeyError, OSError, TypeError, ValueError):
        return os.environ.get("CI_DEFAULT_BRANCH", "")
