"""Drift on real git histories, with the real `lore sync` and a server of its own.

python -m tests.benchmarks.histories names CLONE OLD NEW [CLONE OLD NEW ...]
    Each line of prose in CLAUDE.md and AGENTS.md at OLD is a memory. `git grep` says whose name has gone.
    NOTES, in the environment, is a regular expression for other files.
python -m tests.benchmarks.histories replay CLONE OLD NEW MEMORIES.jsonl [EVERY]
    Imports the notes and docs, learns each memory at its `commit`, and prints what is warned of at NEW.
python -m tests.benchmarks.histories speed
    Times syncs of a generated repository. Run it in two checkouts to compare them.
"""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import pytest

from tests.support.remote import Remote
from tests.support.server import ROOT, Server

FILES, MEMORIES = 100_000, 3_000
NOTES = os.environ.get("NOTES", r".*(?:CLAUDE|AGENTS)\.md")
PROSE = ["*.md", "*.mdx", "*.mdc", "*.txt", "*.rst", "*.lock", "*-lock.*", "*.snap"]
IDENTIFIER = re.compile(
    r"(?<![\w/@-])(?:--[a-z][\w-]+|\w*(?:[a-z][A-Z]|[A-Za-z0-9]_[A-Za-z])\w*)(?![\w/-]|\.\w{1,5}\b(?!\())"
)
FENCE = re.compile(r"^ *```.*?^ *```", re.MULTILINE | re.DOTALL)
SCRIPT = re.compile(r"\b(?:(?:npm|pnpm|yarn|bun)(?: --filter \S+)?(?: run)?|just|make) ([a-z][\w:-]*)")


class History:
    """A clone whose main branch is put at one commit after another."""

    def __init__(self, member, source, folder):
        self.member, self.folder = member, Path(folder)
        self.repo = f"sample/{self.folder.name}"
        if source:
            subprocess.run(
                ["git", "clone", "--quiet", "--shared", "--no-checkout", source, folder], check=True
            )
            self.git("remote", "remove", "origin")
        else:
            subprocess.run(["git", "init", "--quiet", folder], check=True)

    def git(self, *arguments, given=None):
        command = ["git", "-C", self.folder, *arguments]
        return subprocess.run(command, input=given, capture_output=True, text=True, errors="replace").stdout

    def lore(self, *arguments):
        server = {
            "LORE_URL": self.member.server.url,
            "LORE_KEY": self.member.key,
            "HOME": str(self.folder.parent),
        }
        command = [sys.executable, "-m", "memories.client", *arguments, "--repo", self.repo]
        environment = {"PATH": os.environ["PATH"], "PYTHONPATH": str(ROOT)} | server
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True)
        assert "Traceback" not in done.stderr, done.stderr
        return done.stdout + done.stderr

    def sync(self, commit, *options):
        self.git("update-ref", "refs/heads/main", commit)
        began = time.perf_counter()
        said = self.lore("sync", "--branch=main", *options)
        assert "Synced" in said, said
        print(*re.findall(r"Memories still being checked.*\n?", said), end="")
        return time.perf_counter() - began

    def learn(self, memories):
        memories = [one | {"repo": self.repo} for one in memories]
        for start in range(0, len(memories), 500):
            self.member.api("POST", "memories/bulk", {"memories": memories[start : start + 500]})

    def listed(self, route):
        page = self.member.api("GET", f"{route}?limit=500")
        while True:
            yield from (one for one in page["results"] if one["repo"] == self.repo)
            if not page["next"]:
                return
            page = self.member.api("GET", page["next"].partition("/api/v1/")[2])

    def has(self, commit, kind, name):
        if kind == "word":
            return bool(self.git("grep", "-lwF", "-e", name, commit, "--", *(f":!{one}" for one in PROSE)))
        in_manifest = self.git("grep", "-lF", "-e", f'"{name}":', commit, "--", "*package.json")
        if kind == "package":
            lists = ["*pyproject.toml", "*Cargo.toml", "*pnpm-workspace.yaml"]
            return bool(
                in_manifest
                or self.git("grep", "-lE", "-e", rf"""^\s*["']?{name}["':=<>~[ ]""", commit, "--", *lists)
            )
        if kind == "script":
            return bool(in_manifest)
        return bool(
            self.git("grep", "-lE", "-e", rf"^@?{name}( [^:]*)?:", commit, "--", "*ustfile", "*Makefile")
        )


def named_in(line, dependencies):
    """By rules of its own, so that the product is not its own judge."""
    yield from (("word", name) for name in IDENTIFIER.findall(line))
    for found in SCRIPT.finditer(line):
        yield "target" if found[0].startswith(("just", "make")) else "script", found[1]
    yield from (("package", span) for span in re.findall(r"`(@[\w-]+/[\w-]+|[a-z][\w-]+)`", line))
    yield from (
        ("package", word) for word in re.findall(r"@?\w[\w/-]+", line.lower()) if word in dependencies
    )


def names(member, folder, *spans):
    for source, old, new in zip(spans[::3], spans[1::3], spans[2::3], strict=True):
        history = History(member, source, Path(folder, f"from-{old}"))
        files = re.findall(rf"^100\d+ .*\t({NOTES})$", history.git("ls-tree", "-r", old), re.MULTILINE)
        lines = {
            line.strip()
            for file in files
            for line in FENCE.sub("", history.git("show", f"{old}:{file}")).splitlines()
        }
        lines = sorted(line for line in lines if re.search(r"\w\w", line))
        history.learn({"title": f"Line {place}", "body": line} for place, line in enumerate(lines))
        history.sync(old)
        history.sync(new)
        manifests = history.git("grep", "-h", "", old, "--", "*package.json")
        dependencies = set(re.findall(r'"([^"]+)": "(?:[~^]?\d|catalog:|workspace:)', manifests)) - {
            "version"
        }
        named = {name for line in lines for name in named_in(line, dependencies)}
        lost = {name for name in named if history.has(old, *name) and not history.has(new, *name)}
        counts = Counter()
        for memory in history.listed("memories"):
            line = lines[int(memory["title"].split()[1])]
            told = [one["detail"] for one in memory["warnings"] if one["reason"] == "name_gone"]
            gone = lost.intersection(named_in(line, dependencies))
            counts[bool(gone), bool(told)] += 1
            if bool(gone) != bool(told):
                print("  warned:" if told else "  missed:", line[:110], told or gone)
        for is_gone, label in ((True, "whose name has gone"), (False, "others")):
            total = counts[is_gone, True] + counts[is_gone, False]
            print(f"{history.repo}: {counts[is_gone, True]} of {total} {label} are warned", flush=True)


def replay(member, folder, source, old, new, written, every="10"):
    history = History(member, source, Path(folder, "replay"))
    memories = {one["commit"]: one for one in map(json.loads, Path(written).read_text().splitlines())}
    history.git("checkout", "--quiet", "--force", "-B", "main", old)
    history.sync(old)
    print(history.lore("import", ".", "docs").splitlines()[:3])
    commits = history.git("rev-list", "--reverse", "--first-parent", f"{old}..{new}").split()
    for place, commit in enumerate(commits, 1):
        if commit in memories or place % int(every) == 0 or commit == commits[-1]:
            history.sync(commit, "--notes")
        if memory := memories.get(commit):
            text = {name: memory[name] for name in ("title", "body", "why")}
            history.learn([text | {"paths": memory["files"], "commit": commit, "branch": "main"}])
    member.wait_until_indexed()
    queued = {one["id"] for one in history.listed("review")}
    everything = list(history.listed("memories"))
    for memory in everything:
        if memory["id"] in queued or (memory["warnings"] and not memory["source"]):
            print(
                "queued" if memory["id"] in queued else "warned",
                memory["id"],
                memory["source"],
                memory["title"],
            )
            print(*(f"    {one['reason']}: {one['detail'][:200]}" for one in memory["warnings"]), sep="\n")
    print(f"{len(everything)} memories, {len(queued)} in the queue")
    if kept := os.environ.get("REPLAY_OUTPUT"):
        Path(kept).write_text(json.dumps(everything))


@pytest.mark.committed
def measure_speed(team, no_encoder, live_server, tmp_path):
    """With no worker beside it, whose encoding would be most of what is timed."""
    history, choose = (
        History(Remote(live_server, team.member.secret), None, tmp_path / "large"),
        random.Random(1),
    )
    paths = [f"services/area_{one % 16}/part_{one % 997}/module_{one}.py" for one in range(FILES)]

    def text(one, verb="load"):
        body = "".join(
            f"    total = add_line(total, order.lines[{one + line}])  # Line {line}.\n" for line in range(40)
        )
        return f"def {verb}_order_{one}(order):\n{body}"

    def commit(changes, parent=""):
        head = "commit refs/heads/next\ncommitter Dev <dev@example.com> 1700000000 +0000\ndata 0\n"
        history.git(
            "fast-import", "--quiet", given=head + (f"from {parent}\n" if parent else "") + "".join(changes)
        )
        return history.git("rev-parse", "next").strip()

    def written(one, verb="load"):
        return f"M 100644 inline {paths[one]}\ndata {len(text(one, verb))}\n{text(one, verb)}\n"

    def about(numbers):
        said = "`load_order_{0}()` in {1} needs SHOP_{0}_URL. It calls `add_line`; test it with `make check`."
        return [{"title": f"Order {one}", "body": said.format(one, paths[one])} for one in numbers]

    tip, named = commit(map(written, range(len(paths)))), choose.sample(range(len(paths)), MEMORIES)
    history.learn(about(named[1:]))
    print(f"First sync: {history.sync(tip):.1f} s", flush=True)
    history.sync(tip)
    others = sorted(set(range(len(paths))) - set(named))
    tip = commit([written(one, "read") for one in others[:5]], tip)
    print(f"A small commit: {history.sync(tip):.1f} s", flush=True)
    history.learn(about(named[:1]))
    tip = commit([written(one, "read") for one in named[1:6]], tip)
    print(f"A new memory, and five names renamed: {history.sync(tip):.1f} s", flush=True)
    tip = commit(["R services/area_3 services/moved\n"], tip)
    print(f"A sixteenth of the files moved: {history.sync(tip):.1f} s", flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "speed":
        sys.exit(pytest.main([__file__, "-qs", "-o", "python_functions=measure_*"]))
    measure = {"names": names, "replay": replay}[sys.argv[1]]
    with tempfile.TemporaryDirectory() as scratch, Server(scratch, {"TEAMLORE_RATE_LIMIT": "0"}) as server:
        measure(Remote.provision(server, "sample", "developer@example.com"), scratch, *sys.argv[2:])
