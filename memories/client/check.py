"""List the memories that this branch touches or makes outdated. Nothing is changed."""

from __future__ import annotations

import argparse
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import mainline, names
from .errors import Failure
from .git import Change, Git, without_credentials
from .server import Server
from .sketch import LARGEST_FILE, is_rewrite, sketch
from .sources import Name, Presence

# Where each service gives the branch that a pull request is for.
TARGET_BRANCHES = (
    *("GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "BITBUCKET_PR_DESTINATION_BRANCH"),
    *("SYSTEM_PULLREQUEST_TARGETBRANCH", "CHANGE_TARGET"),
)
HISTORY = "Fetch the history: `fetch-depth: 0` in GitHub Actions, `GIT_DEPTH: 0` in GitLab."
# GitHub takes a megabyte of summary.
MOST_ROWS = 500


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", nargs="?", default=".", help="the checkout's folder (default: the current folder)"
    )
    parser.add_argument(
        "--base",
        default="",
        metavar="REF",
        help="the branch or commit to compare with (default: the main branch)",
    )
    parser.add_argument(
        "--repo", default="", help="the repository, as owner/name (default: taken from the git remote origin)"
    )
    parser.add_argument(
        "--fail", action="store_true", help="exit with 1 if the branch makes a memory outdated"
    )


def run(options: argparse.Namespace) -> dict[str, Any]:
    server, git = Server.configured(), Git(options.folder)
    address = without_credentials(options.repo) or git.address
    if not address:
        raise Failure(
            "This checkout has no remote called origin. Name its repository with --repo owner/name."
        )
    known = server.get("check", repo=address)
    base, head = _span(git, options.base, known["branch"])
    changes, files = git.changes(base, head), git.files(head)
    wanted = {Name(one["kind"], one["name"]) for one in known["names"]}
    changed_names = {one.path.rpartition("/")[2] for one in changes}
    change = {
        "files": list(_files(git, base, head, changes, files)),
        # They say whether a bare `index.ts` can only mean the one that has changed.
        "namesakes": [path for path in files if path.rpartition("/")[2] in changed_names],
        "names": list(_names(git, changes, files, wanted)),
    }
    answer = {**server.post_packed("check", {"repo": address, **change}), "base": base, "commit": head}
    answer["notices"] = ["Changes that are not committed were left out."] if git.uncommitted("no") else []
    answer["fails"] = options.fail and any(one["outdated"] for one in answer["memories"])
    if os.environ.get("CI") or os.environ.get("GITHUB_ACTIONS"):
        # A job's log may be public.
        answer["memories"] = [{**one, "title": ""} for one in answer["memories"]]
    if summary_file := os.environ.get("GITHUB_STEP_SUMMARY"):
        _append(Path(summary_file), summary(answer))
    return answer


def exit_code(answer: dict[str, Any]) -> int:
    return int(answer["fails"])


def describe(answer: dict[str, Any]) -> str:
    lines = [_headline(answer)]
    for memory in answer["memories"]:
        lines += ["", f"[{memory['id']}] {memory['title']}".rstrip()]
        lines += [f"  {one['reason']}: {one['detail']}" for one in memory["details"]]
        lines.append(f"  {memory['url']}")
    text = "\n".join([*lines, *answer["notices"]])
    if os.environ.get("GITHUB_ACTIONS") != "true":
        return text
    # The runner takes ##[ for a command anywhere in a line, and a file may be called anything.
    return "\n".join([text, *map(annotation, answer["memories"])]).replace("##[", "# #[")


def annotation(memory: dict[str, Any]) -> str:
    first = memory["details"][0]
    level, verb = ("warning", "outdates") if memory["outdated"] else ("notice", "touches")
    place = {"file": first["path"], "line": first["line"], "title": f"This {verb} memory {memory['id']}"}
    properties = ",".join(f"{key}={_escaped(str(value), '%:,')}" for key, value in place.items() if value)
    message = "\n".join([*(one["detail"] for one in memory["details"]), memory["url"]])
    return f"::{level} {properties}::{_escaped(message, '%')}"


def summary(answer: dict[str, Any]) -> str:
    rows = [
        f"| [{memory['id']}]({memory['url']}) | {'Outdated' if memory['outdated'] else 'Touched'} | "
        + " ".join(one["detail"] for one in memory["details"][:5]).replace("|", r"\|")
        + " |"
        for memory in answer["memories"][:MOST_ROWS]
    ]
    table = ["| Memory | Is | Because |", "|---|---|---|", *rows] if rows else []
    return "\n".join(["### Teamlore", "", _headline(answer), "", *table, ""])


def _headline(answer: dict[str, Any]) -> str:
    outdated = sum(memory["outdated"] for memory in answer["memories"])
    touched = len(answer["memories"]) - outdated
    if not answer["memories"]:
        return f"This change touches no memory of {answer['repo']}."
    noun = "memory" if outdated == 1 else "memories"
    return f"This change outdates {outdated} {noun} of {answer['repo']}, and touches {touched} more."


def _escaped(text: str, signs: str) -> str:
    return re.sub(f"[\r\n{signs}]", lambda sign: f"%{ord(sign[0]):02X}", text)


def _append(file: Path, text: str) -> None:
    try:
        with file.open("a", encoding="utf-8") as opened:
            opened.write(text)
    except OSError as error:
        raise Failure(f"The job's summary cannot be written: {error}.") from None


def _span(git: Git, chosen: str, recorded: str) -> tuple[str, str]:
    """From where the branch left its base, so that what others have merged since does not count."""
    head = git.commit("HEAD")
    if not head:
        raise Failure("This repository has no commits yet.")
    target = next(filter(None, map(os.environ.get, TARGET_BRANCHES)), "").removeprefix("refs/heads/")
    # A merge request's pipeline fetches no other branch, and names the commit instead.
    base = "" if chosen else git.commit(os.environ.get("CI_MERGE_REQUEST_DIFF_BASE_SHA", ""))
    if chosen:
        base = git.commit(chosen) or git.commit(f"refs/remotes/{git.remote}/{chosen}")
    elif not base:
        chosen = target or recorded or mainline.usual(git, None) or "main"
        base = mainline.tip(git, chosen)
    if not base:
        raise Failure(
            f"This checkout lacks {chosen}. {HISTORY if git.is_shallow else 'Fetch it, or give --base.'}"
        )
    if fork := git.ask("merge-base", base, head):
        return fork, head
    raise Failure(f"This checkout has no commit that HEAD and {chosen or base[:7]} share. {HISTORY}")


def _files(
    git: Git, base: str, head: str, changes: list[Change], files: dict[str, str]
) -> Iterator[dict[str, str]]:
    moves = mainline.renames(git, base, head, files)
    edited = [one for one in changes if one.old and one.new]
    blobs = {blob for one in edited for blob in (one.old, one.new)}
    sketches = {blob: sketch(content) for blob, content in git.contents(blobs, LARGEST_FILE)}
    for one in changes:
        old, new = sketches.get(one.old), sketches.get(one.new)
        if one.path in moves:
            yield {"path": one.path, "change": "moved", "new_path": moves[one.path]}
        elif one.old and one.new:
            yield {
                "path": one.path,
                "change": "rewritten" if old and new and is_rewrite(old, new) else "modified",
            }
        else:
            yield {"path": one.path, "change": "added" if one.new else "deleted"}
    yield from _folders([one.path for one in changes if not one.new], moves, files)


def _folders(gone: list[str], moves: dict[str, str], files: dict[str, str]) -> Iterator[dict[str, str]]:
    """One that is left empty goes where most of its files went."""
    remaining = {folder for path in files for folder in _above(path)} if gone else set()
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for path in gone:
        new_folders = _above(moves.get(path, ""))
        for depth, folder in enumerate(_above(path)):
            if folder not in remaining:
                votes[folder]["".join(new_folders[depth : depth + 1])] += 1
    for folder, places in votes.items():
        [(place, count)] = places.most_common(1)
        if place and 2 * count > sum(places.values()):
            yield {"path": folder, "change": "moved", "new_path": place}
        else:
            yield {"path": folder, "change": "deleted"}


def _above(path: str) -> list[str]:
    """The nearest first."""
    return [path[: slash.end()] for slash in re.finditer("/", path)][::-1]


def _names(
    git: Git, changes: list[Change], files: dict[str, str], wanted: set[Name]
) -> Iterator[dict[str, Any]]:
    had = names.find(git, {one.path: one.old for one in changes if one.old}, wanted)
    lost = {name for name, found in had.items() if found.presence >= Presence.USED}
    lost -= names.find(git, {one.path: one.new for one in changes if one.new}, lost).keys()
    lost -= names.find(git, files, lost).keys()
    new_names = names.successors(git, files, dict.fromkeys(lost, changes))
    places = {**names.touched(git, changes, wanted)[0], **{name: had[name].witness for name in lost}}
    by_path = {one.path: one for one in changes}
    for name, path in sorted(places.items()):
        new_name = new_names.get(name, "")
        about = {"kind": name.kind, "name": name.text, "is_gone": name in lost, "new_name": new_name}
        yield {**about, "path": path, "line": _line(git, by_path[path], new_name or name.text)}


def _line(git: Git, change: Change, text: str) -> int | None:
    """The first that has the text now."""
    for _, content in git.contents(filter(None, [change.new]), names.LARGEST_FILE):
        if found := re.search(rb"(?<!\w)" + re.escape(text.encode()) + rb"(?!\w)", content):
            return content.count(b"\n", 0, found.start()) + 1
    return None
