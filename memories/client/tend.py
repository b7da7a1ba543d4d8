"""Have your own agent check the review queue against the code. A person then accepts its verdicts."""

from __future__ import annotations

import argparse
import posixpath
import sys
from typing import Any

from . import headless, mainline
from .errors import Conflict, Failure
from .git import Git, without_credentials
from .server import Server
from .terminal import confirm, say

USUAL_LIMIT = 10
MOST_ITEMS = 100
MOST_EVIDENCE = 5
LONGEST_EXPLANATION = 600
# The output often ends up in the log of a CI job, which more people can read.
RESTRICTED = "(in a restricted domain, so not shown here)"
TEXT_FIELDS = ("title", "body", "why")
TASK = """A team keeps memories about this repository for its coding agents. One of them is in doubt, for the
reasons under "doubts". Read the code, and say whether "memory" is true of the code as it is now.

Answer with {"verdict": ..., "explanation": ..., "evidence": [{"path": ..., "line": ...}]}.

verdict is one of:
- "holds": it is true and useful as it stands. If there is an "other" memory, both are.
- "correct": it is still useful once corrected. Add "title", "body", "why" or "paths", whichever must
  change, each in full. Change as little as will do.
- "obsolete": what it is about is gone, or it is wrong and nothing of it is worth keeping.
- "replaced": "other" is true, and says what this one should say.
- "replaces": this one is true, and "other" is not.
- "unsure": the code does not settle it.

explanation is one or two sentences for a person, with no code or secrets copied into it.
evidence is one to five lines that you have read and that show it. For something that is gone, give the
place where it would be, or what does its job now."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", nargs="?", default=".", help="the checkout's folder (default: the current folder)"
    )
    headless.add_arguments(parser)
    parser.add_argument(
        "--limit",
        type=int,
        default=USUAL_LIMIT,
        metavar="N",
        help="the most memories to check (default: %(default)s)",
    )
    parser.add_argument(
        "--repo", default="", help="the repository, as owner/name (default: taken from the git remote origin)"
    )
    parser.add_argument(
        "--again", action="store_true", help="also check memories that already have a verdict"
    )
    parser.add_argument("--dry-run", action="store_true", help="list what would be checked, and stop")
    parser.add_argument("--yes", action="store_true", help="do not ask before starting")


def run(options: argparse.Namespace) -> dict[str, Any]:
    if not 0 < options.limit <= MOST_ITEMS:
        raise Failure(f"--limit takes a number from 1 to {MOST_ITEMS}.")
    server, git = Server.configured(), Git(options.folder)
    address = without_credentials(options.repo) or git.address
    if not address:
        raise Failure(
            "This checkout has no remote called origin. Name its repository with --repo owner/name."
        )
    chores = server.get("chores", repo=address, limit=str(options.limit), again=str(options.again).lower())
    items, answer = chores["items"], {"repo": chores["repo"], "items": [], "left": chores["count"]}
    if not items:
        return answer
    commit = _commit(git, chores)
    with headless.find(options).reading(git, commit) as agent:
        say(f"{agent.title} checks {len(items)} of {chores['count']} items of {chores['repo']}.")
        say(f"For each, this runs on your account, read-only, in a copy of {commit[:7]}:")
        say(f"  {agent.command_line}")
        for item in items:
            title = RESTRICTED if item.get("restricted") else item["memory"]["title"]
            say(f"[{item['memory']['id']}] {title}")
        is_asked = not options.yes and sys.stdin and sys.stdin.isatty()
        if options.dry_run or (is_asked and not confirm("Go on?")):
            return answer
        for place, item in enumerate(items, 1):
            say(f"Checking {place} of {len(items)}.")
            result = _tend(server, agent, commit, item)
            answer["items"].append(_without_text(result) if item.get("restricted") else result)
    answer["left"] -= sum(not item["error"] for item in answer["items"])
    return answer


def exit_code(answer: dict[str, Any]) -> int:
    return int(any(item["error"] for item in answer["items"]))


def describe(answer: dict[str, Any]) -> str:
    lines = []
    for item in answer["items"]:
        if item["error"]:
            lines.append(f"[{item['id']}] no verdict: {item['error']}")
        else:
            lines.append(f"[{item['id']}] {item['verdict']}: {item['explanation']}")
            lines += [f"  {one}" for one in [*item["evidence"], item["url"]]]
    if any(not item["error"] for item in answer["items"]):
        lines.append("No memory has changed. Accept or overrule each verdict in Review.")
    if answer["left"]:
        lines.append(f"Items without a verdict: {answer['left']}.")
    return "\n".join(lines) or f"Nothing of {answer['repo']} waits for a verdict."


def _commit(git: Git, chores: dict[str, Any]) -> str:
    """The main branch's: memories are about that, and not about the work in hand."""
    main = mainline.find(git, recorded=chores["branch"], chosen="")
    if main.commit and (not chores["commit"] or git.is_ancestor(chores["commit"], main.commit)):
        return main.commit
    # A shallow clone lacks the synced commit even when it is ahead of it.
    if main.commit == (git.tips_at_remote(main.branch) or {}).get(main.branch):
        return main.commit
    raise Failure(f"This checkout is behind {main.branch} as Teamlore knows it. Run `git fetch` first.")


def _tend(server: Server, agent: headless.Agent, commit: str, item: dict[str, Any]) -> dict[str, Any]:
    about = {"id": item["memory"]["id"], "error": ""}
    try:
        said = agent.ask(TASK, {name: item[name] for name in ("memory", "doubts", "other") if item[name]})
    except headless.NoAnswer as failure:
        return {**about, "error": str(failure)}
    # Only these fields go on, and only about this item, whatever else the agent was talked into saying.
    assessment = {
        name: said[name] for name in ("verdict", *TEXT_FIELDS, "paths") if said.get(name) is not None
    }
    assessment |= {
        "explanation": str(said.get("explanation") or "")[:LONGEST_EXPLANATION],
        "evidence": _evidence(agent, said.get("evidence")),
        "commit": commit,
        "seen": item["seen"],
    }
    try:
        return {**about, **server.post(f"memories/{about['id']}/assessment", assessment)}
    except Failure as refusal:
        # A lost server or key would fail for the next item too, after the agent had been paid for it.
        if type(refusal) not in (Failure, Conflict):
            raise
        return {**about, "error": str(refusal)}


def _without_text(result: dict[str, Any]) -> dict[str, Any]:
    """An error may quote what the agent said."""
    if result["error"]:
        return {**result, "error": RESTRICTED}
    return {**result, "explanation": RESTRICTED, "evidence": []}


def _evidence(agent: headless.Agent, given: Any) -> list[str]:
    """Those of the places that exist."""
    places = []
    for one in given if isinstance(given, list) else [given]:
        written = (
            f"{one.get('path') or one.get('file')}:{one.get('line')}" if isinstance(one, dict) else str(one)
        )
        path, _, line = written.replace("\\", "/").rpartition(":")
        line = line.partition("-")[0]
        if (
            line.isdecimal()
            and len(line) < 9
            and (found := agent.locate(posixpath.normpath(path), int(line)))
        ):
            places.append(f"{found}:{int(line)}")
    return list(dict.fromkeys(places))[:MOST_EVIDENCE]
