"""Finds the main branch and its newest published commit, whatever happens to be checked out."""

from __future__ import annotations

from dataclasses import dataclass

from .ci import Build, current_build
from .errors import Failure
from .git import Git
from .repos import MAIN_BRANCHES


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
    usual = _usual(git, build)
    branch = chosen or declared or usual or recorded or _only_branch(git)
    is_other = recorded not in ("", branch)
    replaces = is_other and (branch == declared or (branch == usual and _is_gone(git, recorded)))
    if recorded and not replaces and not chosen:
        branch = recorded
    if not branch:
        raise Failure("It is not clear which branch is the main one. Name it with --branch.")
    is_detached = not git.ask("symbolic-ref", "--quiet", "HEAD")
    if build and build.branch == branch:
        return Mainline(branch, head, replaces)
    # With nothing else to go by, whoever names the branch vouches for a detached HEAD.
    return Mainline(
        branch, _tip(git, branch) or (head if chosen and is_detached and not build else ""), replaces
    )


def has_unpushed(git: Git, mainline: Mainline) -> bool:
    local = git.commit(f"refs/heads/{mainline.branch}")
    return bool(local) and not git.is_ancestor(local, mainline.commit)


def _tip(git: Git, branch: str) -> str:
    """The remote's comes first: a commit that was not pushed is not the team's yet."""
    return git.commit(f"refs/remotes/{git.remote}/{branch}") or git.commit(f"refs/heads/{branch}")


def _usual(git: Git, build: Build | None) -> str:
    remote = f"refs/remotes/{git.remote}/"
    pointed_at = git.ask("symbolic-ref", "--quiet", f"{remote}HEAD").removeprefix(remote)
    for name in (pointed_at, *MAIN_BRANCHES):
        if name and (_tip(git, name) or (build and build.branch == name)):
            return name
    return ""


def _only_branch(git: Git) -> str:
    """Only where nothing was fetched: a clone of a single branch may well be of a side branch."""
    refs = git.run("for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes").split()
    return refs[0].removeprefix("refs/heads/") if len(refs) == 1 and refs[0].startswith("refs/heads/") else ""


def _is_gone(git: Git, branch: str) -> bool:
    """A main branch that was renamed exists no longer, unlike one that this clone merely lacks."""
    tips = git.tips_at_remote(branch)
    return not _tip(git, branch) if tips is None else branch not in tips
