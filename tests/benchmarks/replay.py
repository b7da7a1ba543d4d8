"""What hooks tell an agent in a real repository, over its docs and its team's memories.

Run `python -m tests.benchmarks.replay SET CLONE [RETRIEVAL_SET...]`. SET is a file in `replays/`, and CLONE
a clone of its repository. The retrieval sets give off-topic prompts. It starts a server of its own.
"""

import json
import os
import random
import re
import sys
import tempfile
from pathlib import Path

import django

from tests.client.dialects import Claude
from tests.support.server import Server

FOLLOW_UPS = (Path(__file__).parent / "replays/follow-ups.txt").read_text().splitlines()
OFF_TOPIC = 50
# A hit begins a line, and so does a reminder.
OFFERED = re.compile(r"^(?:Teamlore: [^\[\n]*)?\[([a-z0-9]{8})\]", re.MULTILINE)


def prepare(machine, member, replay, clone):
    """Returns the number of each memory by its id."""
    machine.git("remote", "set-url", "origin", f"https://git.example.com/{replay['repository']}.git")
    (machine.checkout / ".git/objects/info/alternates").write_text(f"{Path(clone).resolve()}/.git/objects\n")
    # A mirror may lack some large files.
    machine.run("git", "checkout", "--force", "-B", "main", replay["commit"])
    machine.git("update-ref", "refs/remotes/origin/main", replay["commit"])
    machine.git("config", "url./nowhere/.insteadOf", "https://")
    machine.lore("sync")
    machine.run("lore", "import", *replay["docs"])
    ids = {}
    for memory in replay["memories"]:
        fields = {name: memory[name] for name in ("title", "body", "why", "kind", "paths")}
        ids[member.learn(**fields, repo=replay["repository"])] = memory["n"]
    member.wait_until_indexed()
    return ids


def work(machine, task):
    """What the task's prompt brings, and what the run was told before it."""
    agent = Claude(machine)
    before = [
        agent.start(),
        *map(agent.prompt, task.get("earlier", [])),
        *map(agent.read, task.get("opened", [])),
    ]
    return agent, OFFERED.findall(agent.prompt(task["prompt"])), [OFFERED.findall(text) for text in before]


def off_topic(folders):
    for folder in folders:
        queries = Path(folder, "queries.jsonl").read_text().splitlines()
        yield (
            Path(folder).name,
            [json.loads(one)["text"] for one in random.Random(1).sample(queries, OFF_TOPIC)],
        )


def share(count, total):
    return f"{count} of {total} ({count / max(total, 1):.0%})"


def report(machine, replay, ids, folders):
    found = offers = good = imported = spoke = 0
    follow_ups, agents = FOLLOW_UPS.copy(), []
    for task in replay["tasks"]:
        agent, offered, (brief, *_) = work(machine, task)
        helpful = [one for one in offered if ids.get(one) in task["helpful"]]
        found, offers, good = found + bool(helpful), offers + len(offered), good + len(helpful)
        imported += sum(one not in ids for one in offered)
        agents.append(agent)
        if os.environ.get("LORE_DEBUG"):
            print(
                task["helpful"], [ids.get(one, "doc") for one in offered], task["prompt"][:80].split("\n")[0]
            )
    # Each follows a task's prompt, in that run.
    for place, prompt in enumerate(follow_ups):
        spoke += bool(agents[place % len(agents)].prompt(prompt))
    answerable = sum(bool(task["helpful"]) for task in replay["tasks"])
    print(f"Prompts offered a helpful memory, of those that have one: {share(found, answerable)}")
    print(f"Offers that were a helpful memory: {share(good, offers)}; sections of docs: {imported}")
    print(f"Silent on follow-ups: {share(len(follow_ups) - spoke, len(follow_ups))}")
    print(f"The brief: {len(brief)} memories, {sum(one not in ids for one in brief)} of them imported")
    for name, prompts in off_topic(folders):
        silent = sum(not Claude(machine).prompt(prompt) for prompt in prompts)
        print(f"Silent on {name}: {share(silent, len(prompts))}")


def main(replay_file, clone, *folders):
    from tests.client.machine import Machine
    from tests.support.remote import Remote

    replay = json.loads(Path(replay_file).read_text())
    with tempfile.TemporaryDirectory() as folder, Server(folder, {"TEAMLORE_RATE_LIMIT": "0"}) as server:
        member = Remote.provision(server, "sample", "developer@example.com")
        machine = Machine(Path(folder, "machine")).log_in(server.url, member.key)
        ids = prepare(machine, member, replay, clone)
        report(machine, replay, ids, folders)


if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tests.settings")
    django.setup()
    main(*sys.argv[1:])
