"""Import files, folders, or a checkout's instructions, rules, decisions, docs and history."""

from __future__ import annotations

import argparse
import sys
import time
import uuid
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from . import identity, mainline
from .checkout import Checkout
from .errors import Failure
from .git import Git, without_credentials
from .notes import bundles, files, find, history
from .server import Server

Job = dict[str, Any]
OUTCOMES = {
    "added": "new",
    "held": "held for a curator's approval",
    "changed": "changed",
    "proposed": "proposed as changes",
    "revived": "brought back",
    "superseded": "superseded",
    "retired": "retired",
    "flagged": "flagged as outdated",
    "left": "kept as people edited them",
    "unchanged": "unchanged",
    "refused": "refused",
    "tickets": "tickets",
}
KEPT = {
    "not_undone": "Left as they are, since someone has worked on them",
    "still_imported": "Kept, since another import says the same",
}
FILES_LISTED = 100


def add_arguments(parser: argparse.ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group()
    what.add_argument(
        "paths",
        nargs="*",
        default=[],
        metavar="PATH",
        help="files, folders or zip files to import; - reads standard input",
    )
    what.add_argument("--undo", type=uuid.UUID, metavar="ID", help="undo the import with this id")
    parser.add_argument(
        "--history", action="store_true", help="also import commits whose messages explain something"
    )
    parser.add_argument(
        "--no-docs", action="store_true", help="do not import the checkout's engineering docs"
    )
    parser.add_argument(
        "--repo", default="", help="the repository, as owner/name (default: taken from the git remote origin)"
    )
    parser.add_argument("--domain", default="", help="the domain to import into")
    parser.add_argument("--dry-run", action="store_true", help="show what would change, and change nothing")


def run(options: argparse.Namespace) -> dict[str, Any]:
    if not (options.paths or options.undo or options.history):
        raise Failure("Say what to import, as in `lore import .` or `lore import --history`.")
    server = Server.configured()
    if options.undo:
        if options.dry_run or options.history:
            raise Failure(f"--{'dry-run' if options.dry_run else 'history'} does not go with --undo.")
        return {"imports": [act(server, options.undo, "undo")], "missing": []}
    repo = without_credentials(options.repo)
    query = {"domain": options.domain, "preview": "true" if options.dry_run else "false"}
    names = [name for name in options.paths if name != "-"]
    missing = [name for name in names if not Path(name).exists()]
    paths = [_absolute(Path(name)) for name in names if name not in missing]
    zips = [path for path in paths if path.suffix.lower() == ".zip" and path.is_file()]
    jobs = [_upload(server, _zipped(path), name=path.name, repo=repo, **query) for path in zips]
    if "-" in options.paths:
        jobs += filter(None, [send(server, bundles.of_input(repo), **query)])
    left_out = []
    others, commits = [path for path in paths if path not in zips], None
    for bundle, git in (
        find.of_paths(server, others, repo, with_docs=not options.no_docs)
        if options.paths
        else [_of_history(server, repo)]
    ):
        if options.history and git:
            add_history(bundle, server, git)
            commits = bundle.commits
        left_out += bundle.left_out
        jobs += filter(None, [send(server, bundle, **query)])
    if options.history and commits is None and not (jobs or missing):
        raise Failure("--history needs a git checkout.")
    if commits is not None and not (jobs or missing):
        return {"imports": [], "missing": [], "commits": commits}
    if missing and not jobs:
        raise Failure(f"There is no such file or folder: {', '.join(missing)}.")
    if not jobs:
        remedy = files.say_left_out(left_out) or "To import a file of any name, name the file itself."
        raise Failure(f"Nothing to import was found there. {remedy}")
    for job in jobs if options.dry_run else []:
        server.post(f"imports/{job['id']}/discard", {})
    return {"imports": [job | {"dry_run": options.dry_run} for job in jobs], "missing": missing}


def describe(answer: dict[str, Any]) -> str:
    if "commits" in answer:
        return (
            f"No new commit explains something about code that is still there. Known: {answer['commits']:,}."
        )
    missing = [f"failed   {name}: There is no such file or folder." for name in answer["missing"]]
    return "\n".join([*missing, *map(report, answer["imports"])])


def exit_code(answer: dict[str, Any]) -> int:
    return int(bool(answer["missing"]) or any(map(has_faults, answer["imports"])))


def send(server: Server, bundle: bundles.Bundle, **query: str) -> Job | None:
    if not bundle:
        return None
    is_cautious = bundle.commits is not None and query.get("preview") != "true"
    query |= {"preview": "true"} if is_cautious else {}
    job = _upload(server, bundle.packed(), name=bundle.name, repo=bundle.repo, **query)
    if is_cautious and may_start(job):
        job = act(server, job["id"], "start")
    return job | {"left_out": bundle.left_out, "left_out_count": len(bundle.left_out)}


def add_history(bundle: bundles.Bundle, server: Server, git: Git) -> None:
    history.add(bundle, server, git, main_tip(server, git, bundle.repo))


def main_tip(server: Server, git: Git, repo: str) -> str:
    """A side branch's commits may never be the team's."""
    if not repo:
        raise Failure(
            "This checkout has no remote called origin. Name its repository with --repo owner/name."
        )
    recorded = server.get("sync", repo=repo)["branch"]
    tip = git.commit("HEAD")
    if recorded or mainline.usual(git, None):
        tip = mainline.find(git, recorded=recorded, chosen="").commit
    if not tip:
        raise Failure("This checkout has no commits of the main branch. Fetch it.")
    return tip


def may_start(preview: Job) -> bool:
    """With a key, each held commit would be an item for a curator. A person can start it on its page."""
    has_commits = any(files.is_commit(file["path"]) for file in preview["files"])
    return preview["state"] == "preview" and not (has_commits and preview["counts"].get("held"))


def act(server: Server, import_id: object, verb: str) -> Job:
    return _wait(server, server.post(f"imports/{import_id}/{verb}", {}))


def has_effect(job: Job) -> bool:
    return any(count for name, count in job["counts"].items() if name not in ("unchanged", "left", "refused"))


def has_faults(job: Job) -> bool:
    is_bad = (file["state"] == "failed" or file["problem_count"] for file in job["files"])
    return job["state"] == "failed" or (job["state"] != "undone" and any(is_bad))


def report(job: Job) -> str:
    if job["state"] == "undone":
        kept = (f" {words}: {job[name]:,}." for name, words in KEPT.items() if job.get(name))
        return f"Undid the import of {job['name']}.{''.join(kept)}"
    commits = [file for file in job["files"] if files.is_commit(file["path"]) and not file["problem_count"]]
    others = [file for file in job["files"] if not files.is_commit(file["path"]) or file["problem_count"]]
    lines = [line for file in others for line in _about(file, len(others) <= FILES_LISTED)]
    for state, words in {"read": "that explain something", "gone": "reverted, or whose code is gone"}.items():
        if count := sum(file["state"] == state for file in commits):
            lines.append(f"{state:<8} {count:,} {'commit' if count == 1 else 'commits'} {words}")
    lines += {f"           {notice}": None for file in commits for notice in file["notices"]}
    if job.get("left_out"):
        lines.append(files.say_left_out(job["left_out"], job["left_out_count"]))
    counts = {name: count for name, count in job["counts"].items() if count}
    tally = ", ".join(f"{count:,} {OUTCOMES.get(name, name)}" for name, count in counts.items()) or "none"
    lines.append(f"Memories{' of ' + job['repo'] if job['repo'] else ''}: {tally}.")
    if job["error"]:
        lines.append(f"It stopped. {job['error']}")
    if job.get("dry_run"):
        lines.append("This was a dry run, and nothing was changed.")
    elif job["state"] == "preview":
        lines.append(f"Nothing is stored yet. The preview is at {job['url']}")
    elif has_effect(job):
        lines += [f"See it at {job['url']}", f"To undo it: lore import --undo {job['id']}"]
    return "\n".join(lines)


def _about(file: dict[str, Any], is_short: bool) -> list[str]:
    count = file["memories"]
    said = file["reason"] or f"{count:,} {'memory' if count == 1 else 'memories'} ({file['format']})"
    details = [*file["problems"], *file["notices"]]
    if file["problem_count"] > len(file["problems"]):
        details.append(f"In all, {file['problem_count']:,} entries were left out.")
    if file.get("notice_count", 0) > len(file["notices"]):
        details.append(f"These are the first of {file['notice_count']:,} such remarks.")
    if file.get("moved_to"):
        return [f"moved    {file['path']} to {file['moved_to']}"]
    if file["state"] == "read" and not (is_short or details):
        return []
    head = f"{file['state']:<8} {file['path']}" + ("" if file["state"] == "gone" else f": {said}")
    return [head, *(f"           {line}" for line in details)]


def _of_history(server: Server, repo: str) -> tuple[bundles.Bundle, Git]:
    git = Git(".")
    server.checkout = {} if repo else identity.describe(Checkout(git.folder))
    return bundles.Bundle("History", repo or git.address), git


def _absolute(path: Path) -> Path:
    """A file that is named keeps its name, though it be a link."""
    return path.resolve() if path.is_dir() else path.absolute().parent.resolve() / path.name


def _zipped(path: Path) -> bytes:
    try:
        if path.stat().st_size > bundles.LARGEST:
            raise Failure(f"{path.name}: {bundles.TOO_LARGE}")
        return path.read_bytes()
    except OSError as error:
        raise Failure(f"{path.name} cannot be read: {error.strerror}.") from None


def _upload(server: Server, packed: bytes, **query: str) -> Job:
    path = f"api/v1/imports?{urlencode(query, errors='replace')}"
    return _wait(server, server.call(path, packed, {"Content-Type": "application/zip"}))


def _wait(server: Server, job: Job) -> Job:
    pause = 0.1
    while job["busy"]:
        if sys.stderr.isatty():
            progress = f"{job['state'].capitalize()}: {job['progress']:4.0%}"
            print(f"\r{progress}  ", end="", file=sys.stderr, flush=True)
        time.sleep(pause := min(2 * pause, 1))
        job = server.get(f"imports/{job['id']}")
        if sys.stderr.isatty() and not job["busy"]:
            print("\r" + " " * 20, end="\r", file=sys.stderr, flush=True)
    return job
