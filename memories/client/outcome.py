"""Report whether a run's work passed or failed, for the comparison with and without memory."""

from __future__ import annotations

import argparse
import os
from typing import Any

from .checkout import Checkout
from .errors import Failure
from .server import BRIEFLY, Server

# Where CI services name the branch, or that of a pull request. Their checkouts are often on none.
CI_BRANCHES = (
    *("GITHUB_HEAD_REF", "GITHUB_REF_NAME", "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", "CI_COMMIT_BRANCH"),
    *("BITBUCKET_BRANCH", "CIRCLE_BRANCH", "CHANGE_BRANCH", "BRANCH_NAME"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "outcome", type=str.lower, choices=["pass", "fail"], help="whether the work passed or failed"
    )
    parser.add_argument("--run", help="the run's id (default: the run of the agent that calls this, if any)")
    parser.add_argument("--repo", help="the repository, as owner/name (default: this checkout's)")
    parser.add_argument(
        "--branch", help="the branch whose runs get the outcome (default: this checkout's, or CI's)"
    )


def run(options: argparse.Namespace) -> dict[str, Any]:
    if options.run and (options.repo or options.branch):
        raise Failure("Give either --run, or --repo and --branch.")
    checkout = Checkout()
    server = Server.configured(checkout, BRIEFLY).calling_from(checkout)
    is_about_a_run = options.run or (server.session and not (options.repo or options.branch))
    subject = {"run": options.run} if is_about_a_run else _branch(options, checkout)
    return server.post("outcomes", {"outcome": options.outcome, **subject})


def describe(answer: dict[str, Any]) -> str:
    count = len(answer["runs"])
    noted = [f"Recorded {answer['outcome']} for {count} run{'s' * (count > 1)}."] if count else []
    return "\n".join([*noted, *answer["notices"]])


def _branch(options: argparse.Namespace, checkout: Checkout) -> dict[str, str]:
    here = checkout.position()
    in_ci = next(filter(None, map(os.environ.get, CI_BRANCHES)), "")
    repo, branch = options.repo or here.get("repo"), options.branch or here.get("branch") or in_ci
    if not (repo and branch):
        raise Failure("This folder is not a checkout of a branch. Give --run, or --repo and --branch.")
    return {"repo": repo, "branch": branch}
