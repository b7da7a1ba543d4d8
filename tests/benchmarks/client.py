"""What a read with nothing to say and a prompt cost, beside a bare start of the same Python.

Run `python -m tests.benchmarks.client [MEMORIES [ROUNDS]]`. It starts a server of its own.
"""

import json
import os
import random
import re
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from pydoc_data.topics import topics

import django

from tests.client.dialects import Claude
from tests.client.listeners import listening, say_nothing, trickle
from tests.support.server import Server


def lessons(count):
    """Of unrelated words, so that the search for conflicts is soon over."""
    words = sorted({word.lower() for text in topics.values() for word in re.findall(r"[A-Za-z]{5,12}", text)})
    sample = random.Random(1).sample
    for _ in range(count):
        yield {"title": " ".join(sample(words, 7)), "body": " ".join(sample(words, 40)), "kind": "fix"}


def timed(machine, command, given):
    began = time.perf_counter()
    done = machine.run("sh", "-c", command, given=given)
    return (time.perf_counter() - began) * 1000, bool(done.stdout)


def measure(machine, member, titles):
    """In turns, so that a busy moment slows all alike. Each has the bare start that it is compared with."""
    bare, site = "python3 -I -S -c pass", f"{sys.executable} -c pass"
    lores = {"downloaded": ("lore", bare), "installed": (Path(sys.executable).with_name("lore"), site)}
    agent, samples = Claude(machine), defaultdict(list)
    for title in titles:
        for name, (lore, python) in lores.items():
            agent.start()
            read = {"tool_name": "Read", "tool_input": {"file_path": str(machine.checkout / "src/other.py")}}
            events = {
                "read": agent.event("PostToolUse", **read),
                "prompt": agent.event("UserPromptSubmit", prompt=f"Find out why: {title}", prompt_id=name),
            }
            samples[name, "bare Python"].append(timed(machine, f"{python}; exit 0", ""))
            for kind, event in events.items():
                samples[name, kind].append(timed(machine, f"{lore} hook claude; exit 0", json.dumps(event)))
            agent = Claude(machine)
        samples["downloaded", "the request alone"].append(request_alone(member, title))
    return samples


def request_alone(member, title):
    from memories.client.server import Server as Caller

    event = {"client": "claude", "session": "alone", "event": "prompt", "text": f"Find out why: {title}"}
    began = time.perf_counter()
    answer = Caller(member.server.url, member.key).post("hooks", event)
    return (time.perf_counter() - began) * 1000, bool(answer["context"])


def at_worst(machine):
    """The longest of five hooks, for each way in which a server can be away."""

    def longest(url):
        event = json.dumps(Claude(machine.log_in(url, "lore_key")).event("UserPromptSubmit", prompt="Hello"))
        return max(timed(machine, "lore hook claude", event)[0] for _ in range(5))

    with listening(say_nothing) as silent, listening(trickle) as trickling:
        times = {"silent": longest(silent.url), "trickling": longest(trickling.url)}
    return times | {"down": longest(silent.url)}


def main(count=40, rounds=40):
    from tests.client.machine import Machine
    from tests.support.remote import Remote

    with tempfile.TemporaryDirectory() as folder, Server(folder, {"TEAMLORE_RATE_LIMIT": "0"}) as server:
        member = Remote.provision(server, "sample", "developer@example.com")
        machine = Machine(Path(folder, "machine")).log_in(server.url, member.key)
        stored = [
            one | {"repo": machine.repo, "paths": [f"src/{n}.py"]} for n, one in enumerate(lessons(count))
        ]
        for start in range(0, count, 500):
            member.api("POST", "memories/bulk", {"memories": stored[start : start + 500]})
        member.wait_until_indexed()
        samples = measure(machine, member, [lesson["title"] for lesson in stored[:rounds]])
        away = at_worst(machine)
    print(f"{count} memories, load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    for (lore, kind), pairs in samples.items():
        times, answers = zip(*pairs, strict=True)
        median, bare = (
            statistics.median(times),
            statistics.median(ms for ms, _ in samples[lore, "bare Python"]),
        )
        spread = f"median {median:4.0f} ms, {median / bare:.1f} bare starts, least {min(times):4.0f} ms"
        print(f"{f'{lore}: {kind}':<30} {spread}, context in {sum(answers)} of {len(answers)}")
    for name, longest in away.items():
        print(f"{'With the server ' + name:<28} at most {longest:4.0f} ms")


if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tests.settings")
    django.setup()
    main(*map(int, sys.argv[1:]))
