"""Have your own agent read fixes and reviews, and propose memories for a person to accept."""

from __future__ import annotations

import argparse
import hashlib
import json
import sys
from collections.abc import Collection, Iterator
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

from . import headless, home, identity, importing
from .checkout import Checkout
from .errors import Failure
from .git import Git, without_credentials
from .harvesting import sessions, sources
from .harvesting.sources import Source
from .notes.bundles import Bundle
from .notes.files import HARVEST
from .server import Server
from .terminal import confirm, say

USUAL_LIMIT, MOST_SOURCES = 20, 500
MOST_PROPOSALS, MOST_PATHS = 3, 10
LIMITS = {"title": 200, "body": 4_000, "why": 2_000}
KINDS = ("gotcha", "fix", "decision", "convention", "fact")
LABELS = {"commit": "Fix commits", "pull": "Reviews of merged pull requests", "session": "Your past sessions"}
TASK = f"""A team keeps memories about this repository for its coding agents. Below is a fix with its diff, a
pull request's review, or the transcript of an agent's session. Say what it teaches that the next person who
works on this code needs and could not see from the code: a trap, a cause, a constraint, a decision and its
reason, or a rule that a reviewer insisted on. Read the code, and propose only what is still true of it.
Most sources teach nothing that lasts. Then propose nothing.

Answer with {{"memories": [{{"title": ..., "body": ..., "why": ..., "kind": ..., "paths": [...]}}]}},
with at most {MOST_PROPOSALS} memories.

title is what to know, in one line, not a report of what was done. body is two to five sentences that stand
alone. why is the evidence: what went wrong, or what the reviewer said. kind is one of {", ".join(KINDS)}.
paths are the files that it is about. Copy no secret and no person's name, and no more code than a name."""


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
        help="the most fixes, reviews and sessions to read (default: %(default)s)",
    )
    parser.add_argument(
        "--transcripts", action="store_true", help="also read your own past agent sessions in this repository"
    )
    parser.add_argument(
        "--repo", default="", help="the repository, as owner/name (default: taken from the git remote origin)"
    )
    parser.add_argument("--dry-run", action="store_true", help="list what would be read, and stop")
    parser.add_argument("--yes", action="store_true", help="do not ask before starting")


class Progress:
    """Each answer was paid for, so it is kept on this machine from the moment that it comes."""

    def __init__(self, server: Server, address: str) -> None:
        owner = hashlib.sha256(ascii([server.url, server.workspace, address]).encode()).hexdigest()[:24]
        self.file: Path = home.folder() / "harvests" / f"{owner}.json"
        kept = home.load(self.file)
        self.unsent: dict[str, list[Any]] = kept.get("unsent", {})
        self.done: set[str] = set(kept.get("done", []))

    def add(self, name: str, proposals: list[Any]) -> None:
        self.unsent[name] = proposals
        self.done.add(name)
        self.save()

    def save(self) -> None:
        home.save(self.file, {"unsent": self.unsent, "done": sorted(self.done)})


def run(options: argparse.Namespace) -> dict[str, Any]:
    if not 0 < options.limit <= MOST_SOURCES:
        raise Failure(f"--limit takes a number from 1 to {MOST_SOURCES}.")
    git = Git(options.folder)
    checkout = Checkout(git.folder)
    server, address = Server.configured(checkout), without_credentials(options.repo) or git.address
    server.checkout = {} if options.repo else identity.describe(checkout)
    tip, progress = importing.main_tip(server, git, address), Progress(server, address)
    on_server = set(server.get("imports/sources", repo=address).get("harvested", []))
    progress.unsent = {name: some for name, some in progress.unsent.items() if name not in on_server}
    chosen = _choose(git, tip, address, progress.done | on_server, options)
    answer: dict[str, Any] = {"found": len(chosen), "read": 0, "proposed": 0, "errors": [], "preview": None}
    if chosen:
        with headless.find(options).reading(git, tip) as agent:
            _announce(agent, chosen, tip)
            is_asked = not options.yes and sys.stdin and sys.stdin.isatty()
            if options.dry_run or (is_asked and not confirm("Go on?")):
                return answer
            _read_all(agent, chosen, git.files(tip), progress, answer)
    if progress.unsent and not options.dry_run:
        contents = {name: json.dumps(some).encode() for name, some in progress.unsent.items()}
        job = importing.send(server, Bundle("Harvest", address, HARVEST, contents), preview="true")
        if job and job["error"]:
            raise Failure(f"{job['error']} The proposals are kept here, and go with the next `lore harvest`.")
        answer["preview"], progress.unsent = job, {}
        progress.save()
    return answer


def describe(answer: dict[str, Any]) -> str:
    lines = [*answer["errors"], f"Sources read: {answer['read']}. Memories proposed: {answer['proposed']}."]
    job = answer["preview"]
    if job and importing.has_effect(job):
        lines.append(f"Nothing is stored yet. Accept, edit or drop each at {job['url']}")
    return "\n".join(lines) if answer["found"] or job else "There is nothing that has not been read already."


def exit_code(answer: dict[str, Any]) -> int:
    return int(bool(answer["errors"]))


def _choose(git: Git, tip: str, address: str, done: set[str], options: argparse.Namespace) -> list[Source]:
    """From each kind in turn, the latest first."""
    kinds = [sources.fixes(git, tip, git.address or address, done)]
    if forge := sources.Forge.signed_in(git.address or address):
        kinds.append(_or_without(forge.reviews(done)))
    else:
        say("Reviews are left out, since neither `gh` nor `glab` is signed in to this repository's host.")
    if options.transcripts:
        kinds.append(sessions.of_checkout(Checkout(git.folder), done))
    return list(islice(filter(None, chain.from_iterable(zip_longest(*kinds))), options.limit))


def _or_without(reviews: Iterator[Source]) -> Iterator[Source]:
    try:
        yield from reviews
    except Failure as failure:
        say(f"Reviews are left out. {failure}")


def _announce(agent: headless.Agent, chosen: list[Source], tip: str) -> None:
    for kind, label in LABELS.items():
        if some := [one for one in chosen if one.name.startswith(HARVEST + kind)]:
            say(
                "\n".join(
                    [f"{label}: {len(some)}", *(f"  {' '.join(one.title.split())[:100]}" for one in some)]
                )
            )
    tokens = sum(len(TASK) + len(json.dumps(one.data)) for one in chosen) // 4
    say(f"{agent.title} reads these, about {tokens:,} tokens, and the code that it looks up.")
    say(f"For each, this runs on your account, read-only, in a copy of {tip[:7]}:\n  {agent.command_line}")
    say("Teamlore gets only what it proposes.")


def _read_all(
    agent: headless.Agent,
    chosen: list[Source],
    paths: Collection[str],
    progress: Progress,
    answer: dict[str, Any],
) -> None:
    """Whatever stops it, what has been proposed so far is still sent."""
    try:
        for place, source in enumerate(chosen, 1):
            say(f"Reading {place} of {len(chosen)}.")
            try:
                proposals = _proposals(agent.ask(TASK, source.data), source, paths)
            except headless.NoAnswer as failure:
                answer["errors"].append(f"{source.title[:100]}: {failure}")
                continue
            progress.add(source.name, proposals)
            answer["read"] += 1
            answer["proposed"] += len(proposals)
    except (Failure, KeyboardInterrupt) as cause:
        answer["errors"].append(f"It stopped; run it again to go on. {cause}".strip())


def _proposals(said: dict[str, Any], source: Source, paths: Collection[str]) -> list[dict[str, Any]]:
    """Only these fields go on, with our own evidence, whatever else the agent was talked into saying."""
    if not isinstance(said.get("memories"), list):
        raise headless.NoAnswer("The answer has no list of memories.")
    proposals = []
    for one in [one for one in said["memories"] if isinstance(one, dict)][:MOST_PROPOSALS]:
        texts = {
            name: one[name].strip()[:most] for name, most in LIMITS.items() if isinstance(one.get(name), str)
        }
        given = map(str, one["paths"]) if isinstance(one.get("paths"), list) else ()
        spelled = (path if path in paths else path.removeprefix(f"{headless.CODE}/") for path in given)
        known = [path for path in spelled if path in paths][:MOST_PATHS]
        if texts.get("title") and texts.get("body"):
            kind = one["kind"] if one.get("kind") in KINDS else "fact"
            proposals.append({**texts, "kind": kind, "paths": known, **source.evidence})
    return proposals
