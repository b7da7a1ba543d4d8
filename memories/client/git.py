"""Questions to git. None of them changes the checkout."""

from __future__ import annotations

import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from .errors import Failure
from .repos import MAIN_BRANCHES, TEMPLATE, repo_address, short_name

SUBMODULE = "160000"
REMOTE_TIMEOUT = 10
CREDENTIALS = re.compile(r"(?<=://)[^/]*@|^[^/]*@(?=[^/]*:)|[?#].*")
ABBREVIATED = re.compile(r"[0-9a-f]{7,64}")
RAW = ("-r", "-z", "--raw", "--no-abbrev", "--no-renames")
# For reading a whole history. Left to itself, git maps all of its packs into memory.
FRUGAL = (
    "-c",
    "core.deltaBaseCacheLimit=32m",
    "-c",
    "core.packedGitWindowSize=8m",
    "-c",
    "core.packedGitLimit=32m",
)
STEP = re.compile(r"(\w{40,64})\0|:\d+ \d+ (\w+) (\w+) \w+\0([^\0]+)\0")


class Change(NamedTuple):
    path: str
    # Blobs. One is empty if the file came or went.
    old: str
    new: str


class Git:
    def __init__(self, folder: str, patience: float | None = None) -> None:
        self.folder, self.patience = folder, patience
        # Plumbing looks only below the current folder. A bare repository has no top, and needs none.
        if top := self.ask("rev-parse", "--show-toplevel"):
            self.folder = top
        else:
            self.run("rev-parse", "--git-dir")

    def run(self, *arguments: str, given: str = "") -> str:
        try:
            done = subprocess.run(
                self._command(arguments), input=given.encode(), capture_output=True, timeout=self.patience
            )
        except subprocess.TimeoutExpired:
            raise Failure("git takes too long.") from None
        except FileNotFoundError:
            raise Failure("git is not installed, or not on the PATH.") from None
        if done.returncode:
            raise Failure(f"git says: {done.stderr.decode(errors='replace').strip()}")
        # A path need not be UTF-8. The server leaves such paths out.
        return done.stdout.decode(errors="surrogateescape")

    def records(self, *arguments: str, given: str = "") -> Iterator[str]:
        """Its output between NULs, as it comes, however much there is."""
        with tempfile.TemporaryFile() as asked, tempfile.TemporaryFile() as complaint:
            asked.write(given.encode())
            asked.seek(0)
            command, rest = self._command([*FRUGAL, *arguments]), b""
            with subprocess.Popen(command, stdin=asked, stdout=subprocess.PIPE, stderr=complaint) as git:
                while git.stdout and (piece := git.stdout.read(2**16)):
                    *whole, rest = (rest + piece).split(b"\0")
                    yield from (record.decode(errors="replace") for record in whole)
            if git.returncode:
                complaint.seek(0)
                raise Failure(f"git says: {complaint.read().decode(errors='replace').strip()}")

    def ask(self, *arguments: str) -> str:
        """For questions to which git answers no by failing."""
        try:
            return self.run(*arguments).strip()
        except Failure:
            return ""

    def commit(self, name: str) -> str:
        """Its id, or nothing if this clone does not have it."""
        return name and self.ask("rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}")

    def commits(self, ids: Iterable[str]) -> dict[str, str]:
        """The full ids of those that this clone has. They may come from anyone, so only ids are taken."""
        asked = list(filter(ABBREVIATED.fullmatch, ids))
        answers = self.run("cat-file", "--batch-check", given="".join(f"{one}\n" for one in asked))
        return {one: line.split()[0] for one, line in zip(asked, answers.splitlines()) if " commit " in line}

    def changes(self, earlier: str, later: str) -> list[Change]:
        return _read_steps(self.run("diff-tree", *RAW, earlier, later))[""]

    def steps(self, earlier: str, later: str, most: int) -> dict[str, list[Change]]:
        """What each commit of the main line changed, newest first. A merge brings its whole branch."""
        span = [later, f"^{earlier}"] if earlier else [later]
        lines = self.run("rev-list", "--first-parent", "--parents", f"--max-count={most}", *span).splitlines()
        pairs = "".join(" ".join(line.split()[:2]) + "\n" for line in lines)
        return _read_steps(self.run("diff-tree", *RAW, "--stdin", given=pairs))

    def changes_of(self, parents: dict[str, str]) -> Iterator[tuple[str, list[Change]]]:
        """What each commit changed against the parent given for it, one commit at a time."""
        pairs = "".join(f"{commit} {parent}\n" for commit, parent in parents.items())
        records, commit, changes = self.records("diff-tree", *RAW, "--stdin", given=pairs), "", list[Change]()
        for record in records:
            if record.startswith(":"):
                old, new = (blob if blob.strip("0") else "" for blob in record.split()[2:4])
                changes.append(Change(next(records), old, new))
                continue
            if commit:
                yield commit, changes
            commit, changes = record, []
        if commit:
            yield commit, changes

    def is_ancestor(self, earlier: str, later: str) -> bool:
        return self.ask("merge-base", earlier, later) == earlier

    @property
    def is_shallow(self) -> bool:
        return self.ask("rev-parse", "--is-shallow-repository") == "true"

    def uncommitted(self, untracked: str = "all") -> list[str]:
        status = ("status", "--porcelain=v2", "-z", "--no-renames", f"--untracked-files={untracked}")
        lines = self.ask("--no-optional-locks", *status).split("\0")
        return [line.split(" ", 8 if line[0] == "1" else 1)[-1] for line in lines if line[:1] in ("1", "?")]

    @property
    def is_partial(self) -> bool:
        """It fetches each file's content when that is first read."""
        return self.ask("config", "--bool", f"remote.{self.remote}.promisor") == "true"

    @cached_property
    def remote(self) -> str:
        """The team's: in a person's fork that is `upstream`, once it has been fetched."""
        fetched = (name for name in self.own_remotes if name != "upstream" or self.main_tip(name))
        return next(fetched, next(iter(self.own_remotes), "origin"))

    @cached_property
    def own_remotes(self) -> dict[str, str]:
        """The addresses of those that are this very project, the team's first. A template's is not."""
        urls = re.findall(r"^remote\.(.+)\.url (.*)$", self.ask("config", "--get-regexp", r"^remote\."), re.M)
        found = {name: repo_address(url) for name, url in reversed(urls)}
        first = "origin" if "origin" in found else next(reversed(found), "")
        others = [name for name in found if name != first and self._is_same_project(found, first, name)]
        team = "upstream" if "upstream" in others and not self._is_teams_fork(first) else first
        ranked = sorted(filter(None, [first, *others]), key=lambda name: name != team)
        return {name: found[name] for name in ranked}

    def main_tip(self, remote: str = "") -> str:
        """As last fetched from the remote, or without one the local branch's."""
        prefix = f"refs/remotes/{remote}" if remote else "refs/heads"
        refs = [f"{prefix}/{name}" for name in ("HEAD", *MAIN_BRANCHES)]
        listed = self.ask("for-each-ref", "--format=%(refname) %(objectname)", *refs)
        tips = dict(map(str.split, listed.splitlines()))
        return next((tips[ref] for ref in refs if ref in tips), "")

    def beginning(self, tip: str) -> tuple[list[str], int | None]:
        """Its root commits, that of the main line first, and when that was authored."""
        first = self.ask("rev-list", "--max-parents=0", "--first-parent", "--format=%at", tip).split()
        if not first:
            return [], None
        roots = dict.fromkeys([first[1], *self.ask("rev-list", "--max-parents=0", tip).split()])
        return list(roots), int(first[2])

    def _is_teams_fork(self, remote: str) -> bool:
        """Its main branch has commits that upstream lacks, and by more than one person."""
        ours, theirs = self.main_tip(remote), self.main_tip("upstream")
        if not (ours and theirs):
            return False
        authors = self.ask("rev-list", "--no-merges", "--max-count=200", "--format=%aN", ours, f"^{theirs}")
        return len(set(authors.splitlines()[1::2])) > 1

    def _is_same_project(self, addresses: dict[str, str], first: str, other: str) -> bool:
        ours, theirs = self.main_tip(first) or self.main_tip(), self.main_tip(other)
        shared = self.ask("merge-base", ours, theirs) if ours and theirs else None
        if short_name(addresses[first]) == short_name(addresses[other]):
            return shared != "" or self.is_shallow
        # Under another name, a fork's main branch follows the team's, and a template's copy goes its own way.
        follows = other == "upstream" if shared is None else shared == ours
        return follows and not TEMPLATE.search(f"{other} {short_name(addresses[other])}")

    @property
    def address(self) -> str:
        """CI often puts a token into it."""
        return without_credentials(self.ask("config", f"remote.{self.remote}.url"))

    def tips_at_remote(self, *branches: str) -> dict[str, str] | None:
        """None if the remote cannot be asked quickly and without a password."""
        command = self._command(["ls-remote", "--", self.remote, *(f"refs/heads/{one}" for one in branches)])
        quiet = {**os.environ, "GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never"}
        # To a file, since ssh may hold a pipe open after git is stopped. With no terminal, ssh cannot prompt.
        with tempfile.TemporaryFile() as output:
            try:
                subprocess.run(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=subprocess.DEVNULL,
                    env=quiet,
                    start_new_session=True,
                    timeout=REMOTE_TIMEOUT,
                    check=True,
                )
            except subprocess.SubprocessError:
                return None
            output.seek(0)
            tips = re.findall(r"(\w+)\trefs/heads/(\S+)", output.read().decode(errors="replace"))
        return {branch: commit for commit, branch in tips}

    def tree(self, commit: str) -> Iterator[tuple[str, str, str]]:
        """The path, mode and blob of each file."""
        for line in self.run("ls-tree", "-r", "-z", "--full-tree", commit).split("\0")[:-1]:
            about, _, path = line.partition("\t")
            mode, _, blob = about.split()
            yield path, mode, blob

    def files(self, commit: str) -> dict[str, str]:
        """From paths to blobs. A submodule is a folder, with its commit for a blob."""
        return {path + "/" * (mode == SUBMODULE): blob for path, mode, blob in self.tree(commit)}

    def contents(
        self, blobs: Iterable[str], largest: int, *, frugal: bool = False
    ) -> Iterator[tuple[str, bytes]]:
        """Of those that this clone has and that are small enough, one at a time."""
        sizes = self.run(
            "cat-file", "--batch-check", "--buffer", given="".join(f"{blob}\n" for blob in blobs)
        )
        wanted = [blob for blob, size in re.findall(r"(\w+) blob (\d+)", sizes) if int(size) <= largest]
        with tempfile.TemporaryFile() as asked:
            asked.write("".join(f"{blob}\n" for blob in wanted).encode())
            asked.seek(0)
            # With its usual cache, git unpacks the same deltas over and over in a large tree.
            command = self._command(
                [
                    *(FRUGAL if frugal else ("-c", "core.deltaBaseCacheLimit=512m")),
                    "cat-file",
                    "--batch",
                    "--buffer",
                ]
            )
            with subprocess.Popen(command, stdin=asked, stdout=subprocess.PIPE) as git:
                while git.stdout and (header := git.stdout.readline().split()):
                    yield header[0].decode(), git.stdout.read(int(header[2]) + 1)[:-1]

    def _command(self, arguments: Iterable[str]) -> list[str]:
        return ["git", "-C", self.folder, *arguments]


def _read_steps(raw: str) -> dict[str, list[Change]]:
    steps: dict[str, list[Change]] = {"": []}
    current = ""
    for commit, old, new, path in STEP.findall(raw):
        if commit:
            current, steps[commit] = commit, []
        else:
            steps[current].append(Change(path, old if old.strip("0") else "", new if new.strip("0") else ""))
    return steps


def without_credentials(address: str) -> str:
    return CREDENTIALS.sub("", address)
