"""Fix commits with their diffs, and the review threads of merged pull requests."""

from __future__ import annotations

import json
import re
import shutil
import subprocess
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple
from urllib.parse import quote

from ..errors import Failure
from ..git import Git
from ..notes import history, messages
from ..notes.files import HARVEST
from ..repos import repo_address
from ..sources import is_code

LONGEST_DIFF, LONGEST_TEXT, LONGEST_REVIEW = 24_000, 4_000, 40_000
MOST_FILES = 20
FORGE_PATIENCE = 60
# Pages of a hundred pull requests, the latest first.
MOST_PAGES = 5
IS_FIX = re.compile(r"\b(?:(?:bug|hot)?fix(?:e[sd])?|revert|regression|crash|work ?around)\b", re.I)


class Source(NamedTuple):
    # The same for everyone and for good, so that nobody reads it twice.
    name: str
    title: str
    data: dict[str, Any]
    evidence: dict[str, str]


def fixes(git: Git, tip: str, address: str, done: Collection[str]) -> Iterator[Source]:
    files = git.files(tip)
    for commit in history.in_force(history.log(git, tip), set()):
        name, subject = f"{HARVEST}commit-{commit.id[:12]}", commit.message.partition("\n")[0]
        is_fix = IS_FIX.search(subject) and not (
            messages.CHORE.match(subject) or messages.MERGE.match(subject)
        )
        if name in done or not is_fix:
            continue
        code = [one.path for one in git.changes(commit.parent, commit.id) if is_code(one.path)]
        if len(code) > MOST_FILES or not any(path in files for path in code):
            continue
        options = ("-p", "--no-ext-diff", "--no-textconv", "--no-color")
        if diff := git.ask(
            "--literal-pathspecs", "diff-tree", *options, commit.parent, commit.id, "--", *code
        ):
            data = {"commit_message": commit.message[:LONGEST_TEXT], "diff": diff[:LONGEST_DIFF]}
            evidence = {"commit": commit.id, "evidence_url": history.link(address, commit.id)}
            yield Source(name, f"{commit.id[:7]} {subject}", data, evidence)


class Forge:
    """Through the forge's own command, which holds the login. Only GET requests are made."""

    def __init__(self, program: str, host: str, name: str) -> None:
        self.program, self.host, self.name = program, host, name

    @staticmethod
    def signed_in(address: str) -> Forge | None:
        name, _, host = repo_address(address).partition("@")
        for command, kind in {"gh": GitHub, "glab": GitLab}.items():
            if host and (program := shutil.which(command)):
                forge = kind(program, host, name)
                if forge._run("auth", "status") is not None:
                    return forge
        return None

    def reviews(self, done: Collection[str]) -> Iterator[Source]:
        for page in range(1, MOST_PAGES + 1):
            listed, merged = self._merged(page)
            for number, title, text, url in merged:
                name = f"{HARVEST}pull-{int(number)}"
                if name not in done and (threads := _fitting(self._threads(int(number)))):
                    data = {
                        "pull_request": title,
                        "description": (text or "")[:LONGEST_TEXT],
                        "threads": threads,
                    }
                    yield Source(name, f"#{number} {title}", data, {"evidence_url": url})
            if listed < 100:
                return

    def _merged(self, page: int) -> tuple[int, list[tuple[int, str, str, str]]]:
        raise NotImplementedError

    def _threads(self, number: int) -> list[dict[str, Any]]:
        raise NotImplementedError

    def _get(self, route: str) -> list[Any]:
        try:
            found = json.loads(self._run("api", route) or "")
        except ValueError:
            found = None
        if not isinstance(found, list):
            raise Failure(f"{self.host} did not answer for {self.name}. Check that your login can read it.")
        return found

    def _run(self, *arguments: str) -> str | None:
        command = [self.program, *arguments, "--hostname", self.host]
        try:
            done = subprocess.run(
                command, stdin=subprocess.DEVNULL, capture_output=True, timeout=FORGE_PATIENCE
            )
        except (OSError, subprocess.TimeoutExpired):
            return None
        return None if done.returncode else done.stdout.decode(errors="replace")


class GitHub(Forge):
    def _merged(self, page: int) -> tuple[int, list[tuple[int, str, str, str]]]:
        closed = self._get(f"repos/{quote(self.name)}/pulls?state=closed&per_page=100&page={page}")
        merged = [one for one in closed if one["merged_at"] and (one["user"] or {}).get("type") != "Bot"]
        return len(closed), [(one["number"], one["title"], one["body"], one["html_url"]) for one in merged]

    def _threads(self, number: int) -> list[dict[str, Any]]:
        threads: dict[int, dict[str, Any]] = {}
        for one in self._get(f"repos/{quote(self.name)}/pulls/{number}/comments?per_page=100"):
            first = {"path": one["path"], "code": (one.get("diff_hunk") or "")[-1_000:], "comments": []}
            threads.setdefault(one.get("in_reply_to_id") or one["id"], first)["comments"].append(one["body"])
        return list(threads.values())


class GitLab(Forge):
    @property
    def _requests(self) -> str:
        return f"projects/{quote(self.name, safe='')}/merge_requests"

    def _merged(self, page: int) -> tuple[int, list[tuple[int, str, str, str]]]:
        merged = self._get(f"{self._requests}?state=merged&per_page=100&page={page}")
        return len(merged), [(one["iid"], one["title"], one["description"], one["web_url"]) for one in merged]

    def _threads(self, number: int) -> list[dict[str, Any]]:
        discussions = self._get(f"{self._requests}/{number}/discussions?per_page=100")
        said = ([note for note in one["notes"] if not note["system"]] for one in discussions)
        return [
            {
                "path": (notes[0].get("position") or {}).get("new_path"),
                "comments": [one["body"] for one in notes],
            }
            for notes in said
            if notes
        ]


def _fitting(threads: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Those with the most replies first, as far as there is room."""
    kept, room = [], LONGEST_REVIEW
    for thread in sorted(threads, key=lambda one: -len(one["comments"])):
        thread["comments"] = [comment[:LONGEST_TEXT] for comment in thread["comments"]]
        if (size := len(json.dumps(thread))) <= room:
            kept.append(thread)
            room -= size
    return kept
