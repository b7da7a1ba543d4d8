"""What `lore init` makes of a real repository, with a server of its own and no model.

python -m tests.benchmarks.first_day fixes CLONE...
    Runs it 200 commits back on the main line, and gives each later fix's subject to the prompt hook.
python -m tests.benchmarks.first_day sample CLONE...
    Prints 50 of the memories that their commits give, drawn at random.
python -m tests.benchmarks.first_day size
    The peak memory of reading a generated history of 100,000 commits.
"""

import os
import random
import re
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

import django

from memories.client.git import Git
from memories.client.notes import history
from tests.benchmarks.replay import FOLLOW_UPS, OFFERED, share
from tests.support.server import Server

BACK = 200
FIX = re.compile(r"\bfix", re.IGNORECASE)


def start_of(git):
    return git.run("rev-list", "--first-parent", f"--skip={BACK}", "--max-count=1", "HEAD").strip()


def initialise(machine, git, start):
    objects = Path(git.folder, git.run("rev-parse", "--git-path", "objects").strip()).resolve()
    (machine.checkout / ".git/objects/info/alternates").write_text(f"{objects}\n")
    # A mirror may lack some large files.
    machine.run("git", "checkout", "--force", "-B", "main", start)
    machine.git("update-ref", "refs/remotes/origin/main", start)
    machine.git("config", "url./nowhere/.insteadOf", "https://")
    began = time.monotonic()
    answer = machine.answer("init", "--yes")
    took, commits = time.monotonic() - began, int(git.run("rev-list", "--count", start))
    made = [one["memories"] for one in answer["import"]["files"] if one["format"] == "Commit"]
    print(f"{commits:,} commits, {took:.0f} s to a brief of {answer['brief']['tokens']} tokens")
    print(f"Memories: {answer['import']['counts']['added']}, of which {sum(made)} from commits")


def replay(member, repo, git, start):
    def offered(text):
        event = {
            "client": "claude",
            "session": str(uuid.uuid4()),
            "repo": repo,
            "event": "prompt",
            "text": text,
        }
        return OFFERED.findall(member.api("POST", "hooks", event)["context"])

    later = [one for one in history.log(git, f"{start}..HEAD") if not one.message.startswith("Merge ")]
    fixes = [(one, subject) for one in later if FIX.search(subject := one.message.partition("\n")[0])]
    spoke = named = 0
    for commit, subject in fixes:
        changed = {one.path for one in git.changes(commit.parent, commit.id)}
        memories = [member.api("GET", f"memories/{one}") for one in offered(subject)]
        spoke += bool(memories)
        named += any(path in one["paths"] or path in one["body"] for one in memories for path in changed)
    print(f"Fixes offered a memory that names a file which they changed: {share(named, len(fixes))}")
    print(f"Of those that got any offer: {share(named, spoke)}")
    print(f"Silent on follow-ups: {share(sum(not offered(one) for one in FOLLOW_UPS), len(FOLLOW_UPS))}")
    print(f"In the queue: {len(member.api('GET', 'review')['results'])}", flush=True)


def fixes(*clones):
    from tests.client.machine import Machine
    from tests.support.remote import Remote

    with tempfile.TemporaryDirectory() as folder, Server(folder, {"TEAMLORE_RATE_LIMIT": "0"}) as server:
        for number, git in enumerate(map(Git, clones)):
            print(f"\n{git.folder}")
            member = Remote.provision(server, f"sample-{number}", "developer@example.com")
            machine = Machine(Path(folder, str(number))).log_in(server.url, member.key, f"sample-{number}")
            initialise(machine, git, start_of(git))
            member.wait_until_indexed()
            replay(member, machine.repo, git, start_of(git))


def sample(*clones):
    found = [one for git in map(Git, clones) for one in history.read(git, start_of(git), "")[0].values()]
    for number, one in enumerate(random.SystemRandom().sample(found, 50), 1):
        print(f"## {number}. {one['title']}\n\n{one['body']}\n\nFiles: {', '.join(one['paths'])}\n")


def size():
    why = "It failed because the lock was taken twice, so the worker must never hold it while it waits. " * 4
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "init", "--quiet", "--bare", "--initial-branch=main", folder], check=True)
        with subprocess.Popen(["git", "-C", folder, "fast-import", "--quiet"], stdin=subprocess.PIPE) as git:
            for number in range(100_000):
                message = f"Fix part {number}\n\n{why if number % 25 == 0 else 'Tidy the names. ' * 20}"
                text = "".join(f"value_{number}_{line} = compute({line})\n" for line in range(10))
                path = f"src/{number % 100}/part_{number % 19_997}.py"
                commit = f"commit refs/heads/main\ncommitter Dev <dev@example.com> {10**9 + number} +0000\n"
                change = f"data {len(message)}\n{message}\nM 644 inline {path}\ndata {len(text)}\n{text}\n"
                git.stdin.write((commit + change).encode())
        script = f"""
from resource import *
from memories.client.notes.history import Git, read
print(len(read(Git({folder!r}), "main", "")[0]), "memories")
print("MB in lore, and in git:", *(getrusage(who).ru_maxrss >> 10 for who in (RUSAGE_SELF, RUSAGE_CHILDREN)))
"""
        began = time.monotonic()
        subprocess.run([sys.executable, "-S", "-c", script], check=True)
        print(f"{time.monotonic() - began:.0f} s")


if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tests.settings")
    django.setup()
    {"fixes": fixes, "sample": sample, "size": size}[sys.argv[1]](*sys.argv[2:])
