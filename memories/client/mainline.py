"""The main branch: which it is, its newest published commit, and what it renamed."""

from __future__ import annotations

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from .errors import Failure
from .git import SUBMODULE, Git
from .repos import MAIN_BRANCHES

# For each service, the variables with the commit, the branch, and a sign of a pull request.
SERVICES = (
    ("GITHUB_SHA", "GITHUB_REF", "GITHUB_HEAD_REF"),
    ("CI_COMMIT_SHA", "CI_COMMIT_BRANCH", "CI_MERGE_REQUEST_IID"),
    ("BITBUCKET_COMMIT", "BITBUCKET_BRANCH", "BITBUCKET_PR_ID"),
    ("BUILD_SOURCEVERSION", "BUILD_SOURCEBRANCH", "SYSTEM_PULLREQUEST_PULLREQUESTID"),
    ("CIRCLE_SHA1", "CIRCLE_BRANCH", "CIRCLE_PR_NUMBER"),
    ("GIT_COMMIT", "BRANCH_NAME", "CHANGE_ID"),
)

Pairs = list[tuple[str, str]]

# Git gives up looking for edited renames in a commit with more candidates than this.
DETECTION = ("-r", "-z", "--raw", "--no-abbrev", "-M", "-l5000", "--diff-filter=R")
RENAME = re.compile(r":\d+ (\d+) (\w+) \w+ R\d*\0([^\0]+)\0([^\0]+)\0")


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


@dataclass(frozen=True)
class Mainline:
    branch: str
    # Empty if this clone does not have the branch.
    commit: str
    # Whether it takes the place of another branch that the server has on record.
    replaces_branch: bool


def find(git: Git, *, recorded: str, chosen: str) -> Mainline:
    head = git.commit("HEAD")
    if not head and not git.ask("for-each-ref", "--count=1"):
        raise Failure("This repository has no commits yet.")
    build = current_build(head)
    declared = build.default_branch if build else ""
    likely = usual(git, build)
    branch = chosen or declared or likely or recorded or _only_branch(git)
    is_other = recorded not in ("", branch)
    replaces = is_other and (branch == declared or (branch == likely and _is_gone(git, recorded)))
    if recorded and not replaces and not chosen:
        branch = recorded
    if not branch:
        raise Failure("It is not clear which branch is the main one. Name it with --branch.")
    is_detached = not git.ask("symbolic-ref", "--quiet", "HEAD")
    if build and build.branch == branch:
        return Mainline(branch, head, replaces)
    # With nothing else to go by, whoever names the branch vouches for a detached HEAD.
    return Mainline(
        branch, tip(git, branch) or (head if chosen and is_detached and not build else ""), replaces
    )


def has_unpushed(git: Git, mainline: Mainline) -> bool:
    local = git.commit(f"refs/heads/{mainline.branch}")
    return bool(local) and not git.is_ancestor(local, mainline.commit)


def tip(git: Git, branch: str) -> str:
    """The remote's comes first: a commit that was not pushed is not the team's yet."""
    return git.commit(f"refs/remotes/{git.remote}/{branch}") or git.commit(f"refs/heads/{branch}")


def usual(git: Git, build: Build | None) -> str:
    remote = f"refs/remotes/{git.remote}/"
    pointed_at = git.ask("symbolic-ref", "--quiet", f"{remote}HEAD").removeprefix(remote)
    for name in (pointed_at, *MAIN_BRANCHES):
        if name and (tip(git, name) or (build and build.branch == name)):
            return name
    return ""


def _only_branch(git: Git) -> str:
    """Only where nothing was fetched: a clone of a single branch may well be of a side branch."""
    refs = git.run("for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes").split()
    return refs[0].removeprefix("refs/heads/") if len(refs) == 1 and refs[0].startswith("refs/heads/") else ""


def _is_gone(git: Git, branch: str) -> bool:
    """A main branch that was renamed exists no longer, unlike one that this clone merely lacks."""
    tips = git.tips_at_remote(branch)
    return not tip(git, branch) if tips is None else branch not in tips


def renames(git: Git, base: str, commit: str, files: dict[str, str]) -> dict[str, str]:
    """From each path that is gone to the one in `files` that it has become.

    It goes commit by commit: a file renamed and then rewritten looks deleted from end to end.
    """
    commits = git.run("rev-list", "--reverse", "--topo-order", "--no-merges", commit, f"^{base}")
    return follow(_detect(git, "--stdin", given=commits), _detect(git, base, commit), files)


def follow(steps: Pairs, end_to_end: Pairs, files: dict[str, str]) -> dict[str, str]:
    """`end_to_end` adds what was renamed in a merge, or in commits that a force push dropped."""
    followed: dict[str, str] = {}
    for old, new in reversed(steps):
        followed[old] = followed.get(new, new)
    return {old: new for old, new in [*end_to_end, *followed.items()] if old not in files and new in files}


def _detect(git: Git, *arguments: str, given: str = "") -> Pairs:
    found = RENAME.findall(git.run("diff-tree", *DETECTION, *arguments, given=given))
    # Git pairs any empty file with any other.
    empty = git.run("hash-object", "--stdin").strip()
    return [
        (f"{old}/", f"{new}/") if mode == SUBMODULE else (old, new)
        for mode, blob, old, new in found
        if blob != empty or old.rpartition("/")[0] == new.rpartition("/")[0]
    ]
