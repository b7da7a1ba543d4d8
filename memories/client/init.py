"""Set up this checkout: sign in, connect your agents, sync, and import what the team already knows."""

from __future__ import annotations

import argparse
import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from . import brief, connect, importing, login, logins, search, sync
from .checkout import Checkout
from .errors import Failure, LoggedOut, Unreachable
from .git import Git, without_credentials
from .notes import find
from .server import BRIEFLY, Server
from .settings.agents import AGENTS
from .terminal import confirm, say

# For each agent, its programs, and the folder that it keeps in a home.
SIGNS = {
    "claude": (["claude"], ".claude"),
    "cursor": (["cursor", "cursor-agent"], ".cursor"),
    "codex": (["codex"], ".codex"),
    "gemini": (["gemini"], ".gemini"),
    "vscode": (["code", "code-insiders"], ".vscode"),
}
QUERY_WORDS = 7


def add_arguments(parser: argparse.ArgumentParser) -> None:
    login.add_arguments(parser)
    parser.add_argument(
        "--repo", default="", help="the repository, as owner/name (default: taken from the git remote origin)"
    )
    parser.add_argument("--yes", "-y", action="store_true", help="answer yes to every question")


def run(options: argparse.Namespace) -> dict[str, Any]:
    try:
        git = Git(".")
    except Failure as failure:
        raise Failure(f"Run this in a checkout of your repository. {failure}") from None
    repo = without_credentials(options.repo)
    if not (repo or git.address):
        raise Failure(
            "This checkout has no remote called origin. Name its repository with --repo owner/name."
        )
    named = [f"--repo={repo}"] if repo else []
    _sign_in(options)
    answer: dict[str, Any] = {"connect": None, "sync": None, "import": None, "search": None, "problems": []}
    with _step("Connecting your agents", answer):
        answer["connect"] = _connect(options)
    with _step("Syncing the main branch", answer):
        answer["sync"] = _run(sync, *named)
        say(sync.describe(answer["sync"]))
    with _step("Reading the instructions, the docs and the history", answer):
        answer["import"] = _import(git, repo, options)
    answer["brief"] = _run(brief, *named)
    if query := _sample_query(answer["brief"]["repo"]):
        answer["search"] = {"query": query, **_run(search, *named, "--limit=2", "--", query)}
    return answer


def describe(answer: dict[str, Any]) -> str:
    parts = ["\n== An agent that starts here is told", brief.describe(answer["brief"])]
    if found := answer["search"]:
        parts += [f"== lore search {shlex.quote(found['query'])}", search.describe(found)]
    steps = [
        *(f"Not done: {problem}" for problem in answer["problems"]),
        *(answer["connect"]["notices"][:-1] if answer["connect"] else []),
        "Run `lore sync --notes` in CI to keep all of this current.",
        "`lore harvest` has your own agent propose more memories from fixes and reviews.",
    ]
    return "\n\n".join([*parts, "== Next", "\n".join(steps)])


def exit_code(answer: dict[str, Any]) -> int:
    return int(bool(answer["problems"]))


def _run(command: ModuleType, *arguments: str) -> dict[str, Any]:
    parser = argparse.ArgumentParser()
    command.add_arguments(parser)
    return command.run(parser.parse_args(arguments))


@contextmanager
def _step(heading: str, answer: dict[str, Any]) -> Iterator[None]:
    """One that is refused leaves the others worth doing."""
    say(f"\n== {heading}")
    try:
        yield
    except (LoggedOut, Unreachable):
        raise
    except Failure as failure:
        say(str(failure))
        answer["problems"].append(f"{heading}. {failure}")


def _sign_in(options: argparse.Namespace) -> None:
    checkout = Checkout()
    sought = login.sought_for(options.address, checkout) if options.address else None
    workspace = options.workspace or (sought.workspace if sought else "")

    def is_signed_in() -> bool:
        with suppress(LoggedOut):
            current = logins.current(checkout)
            if (sought and sought.url != current.url) or (
                workspace and current.workspace not in ("", workspace)
            ):
                return False
            known_as = Server(*current, timeout=BRIEFLY).get("hooks").get("workspace")
            say(f"Signed in to {known_as} at {current.url}.")
            return True
        return False

    if is_signed_in():
        return
    wanted = logins.wanted(checkout)
    if wanted and (
        (sought and sought.url != wanted.url) or (workspace and wanted.workspace not in ("", workspace))
    ):
        place = " ".join(filter(None, [wanted.url, wanted.workspace]))
        raise Failure(f"{logins.POINTER} or LORE_URL names another Teamlore here: {place}. Remove it first.")
    if options.yes and not (options.address or sys.stderr.isatty()):
        raise LoggedOut("Signing in needs a terminal. Set LORE_URL and LORE_KEY, or run `lore login` first.")
    granted = login.run(options)
    say(f"Signed in to {granted['workspace']} at {granted['url']} as {granted['email']}.")


def _connect(options: argparse.Namespace) -> dict[str, Any] | None:
    found = [
        name
        for name, (programs, folder) in SIGNS.items()
        if any(map(shutil.which, programs)) or (Path.home() / folder).is_dir()
    ]
    if not found:
        say(f"None was found. Once you have one: lore connect {'|'.join(AGENTS)}")
        return None
    # Connecting again would put a team that chose the full toolset back to the usual one.
    new = [name for name in found if not connect.is_up_to_date(name, Checkout().root)]
    titles = ", ".join(AGENTS[name].title for name in new or found)
    if not new:
        say(f"Connected already: {titles}.")
    elif options.yes or confirm(f"Connect {titles}, in files of this checkout that hold no key?"):
        connected = _run(connect, *new)
        say(connect.describe({**connected, "notices": []}))
        return connected
    return None


def _import(git: Git, repo: str, options: argparse.Namespace) -> importing.Job | None:
    server = Server.configured()
    [(bundle, _)] = find.of_paths(server, [Path(git.folder).resolve()], repo)
    importing.add_history(bundle, server, git)
    bundle.left_out = []
    job = importing.send(server, bundle, preview="true")
    if job and job["state"] == "preview" and not importing.has_effect(job):
        importing.act(server, job["id"], "discard")
        job = None
    if not job:
        say("There is nothing new.")
        return None
    if not (options.yes and importing.may_start(job)):
        say(importing.report(job))
    if job["state"] == "preview" and importing.may_start(job) and (options.yes or confirm("Import these?")):
        job = importing.act(server, job["id"], "start")
        say(importing.report(job if options.yes else {**job, "files": []}))
    if job["error"]:
        raise Failure(job["error"])
    return job


def _sample_query(repo: str) -> str:
    """Some words of one of the repository's memories."""
    for memory in Server.configured().get("memories", repo=repo, limit="1")["results"] if repo else []:
        subject = re.split(": | › ", memory["title"])[-1]
        return " ".join(re.findall(r"\w[\w.-]*", subject)[:QUERY_WORDS])
    return ""
