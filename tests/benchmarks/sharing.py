"""What one workspace's load costs another: `python -m tests.benchmarks.sharing CORPUS.jsonl [LOAD...]`.

Each line of the corpus has a `title` and a `text`. A real server gets a quiet workspace with 60 of them,
whose prompt hook is timed over HTTP while it is idle, and then under each load of another workspace.
Meanwhile the quiet one records memories, and waits until each is encoded and judged. The local rushes run the
real `lore hook`, whose 1.5 s include its own start. Stalled exports need an earlier load to fill them.
"""

import argparse
import http.client
import itertools
import json
import os
import socket
import subprocess
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from statistics import median, quantiles
from threading import Event

from memories.client.hook import DEADLINE
from tests.ops.services.observing import sql
from tests.support.remote import Remote
from tests.support.server import Server, wait_for

QUIET, STALLED, AGENTS, RUSHES = 60, 200, 16, 8
SECONDS = 15
# Of a hook's time, what `lore` needs for itself on an idle machine.
OWN_START = 0.15
CHECKOUT = """
    git init -q && git remote add origin https://example.com/sample/shop.git &&
    git -c user.name=Sample -c user.email=sample@example.com commit -q --allow-empty -m Sample
"""
DROP_BACKLOG = """
    UPDATE memories_memory SET is_judged = true, is_anchored = true,
        encoded_with = (SELECT max(encoded_with) FROM memories_memory)
    WHERE NOT is_judged
"""


def call(who, method, path, body=b""):
    """Waits when it is told to, as `lore` does."""
    while True:
        connection = http.client.HTTPConnection("127.0.0.1", who.server.port, timeout=600)
        connection.request(method, f"/api/v1/{path}", body, who.headers)
        answer = connection.getresponse()
        text = answer.read()
        connection.close()
        if answer.status != 429:
            assert answer.status < 300, text
            return json.loads(text)
        time.sleep(int(answer.headers["Retry-After"]))


def finished(who, job):
    while job["busy"]:
        time.sleep(0.2)
        job = call(who, "GET", f"imports/{job['id']}")
    assert not job["error"], job
    return job


class Bench:
    def __init__(self, server, corpus):
        self.server = server
        rows = map(json.loads, corpus.read_text().splitlines())
        notes = [{"title": row["title"][:150], "body": row["text"][:3_000]} for row in rows]
        self.prompts, self.fresh = itertools.cycle(notes[:QUIET]), iter(notes[QUIET : 4 * QUIET])
        self.others = enumerate(itertools.cycle(notes[4 * QUIET :]))
        self.quiet, self.busy = (
            Remote.provision(server, one, "sample@example.com") for one in ("quiet", "busy")
        )
        self.quiet.api("POST", "memories/bulk", {"memories": notes[:QUIET]})
        self.quiet.wait_until_indexed()

    def rows(self, count):
        return [one | {"title": f"{one['title']} ({n})"} for n, one in itertools.islice(self.others, count)]

    def bulk(self, calls, at_once):
        bodies = [json.dumps({"memories": self.rows(500)}) for _ in range(calls)]
        with ThreadPoolExecutor(at_once) as pool:
            list(pool.map(lambda body: call(self.busy, "POST", "memories/bulk", body), bodies))

    def file(self):
        return "\n".join(map(json.dumps, self.rows(1_000)))

    def imported(self, file):
        return finished(self.busy, call(self.busy, "POST", f"imports?name={uuid.uuid4()}.jsonl", file))

    def hook_times(self, is_over):
        times = []
        while not is_over():
            event = {"client": "claude", "session": str(uuid.uuid4()), "event": "prompt"}
            body = json.dumps(event | {"text": f"How do I do this: {next(self.prompts)['title']}"})
            began = time.perf_counter()
            call(self.quiet, "POST", "hooks", body)
            times.append(time.perf_counter() - began)
            time.sleep(0.1)
        return times

    def indexing_times(self, over):
        times = []
        while not over.wait(2):
            began = time.perf_counter()
            call(self.quiet, "POST", "memories", json.dumps(next(self.fresh)))
            while call(self.quiet, "GET", "status")["indexing"]:
                time.sleep(0.2)
            times.append(time.perf_counter() - began)
        return times

    def under(self, load, *, writes=True):
        """The hooks' times, the new memories' times, and what the load says of itself."""
        over = Event()
        with ThreadPoolExecutor(2) as pool:
            hooks = pool.submit(self.hook_times, over.is_set)
            indexing = pool.submit(self.indexing_times, over) if writes else None
            try:
                remark = load()
            finally:
                over.set()
        return hooks.result(), indexing.result() if indexing else [], remark or ""

    def drop_backlog(self):
        sql(self.server.home.database_url(), DROP_BACKLOG)
        time.sleep(4)

    # The loads.

    def bulk_calls(self):
        began = time.perf_counter()
        self.bulk(14, at_once=14)
        return f"7,000 stored in {time.perf_counter() - began:.0f} s"

    def imports(self):
        files, began = [self.file() for _ in range(10)], time.perf_counter()
        with ThreadPoolExecutor(10) as pool:
            list(pool.map(self.imported, files))
        return f"10,000 rows in {time.perf_counter() - began:.0f} s"

    def backlog(self):
        self.bulk(20, at_once=1)
        waiting = "SELECT count(*) FROM memories_memory WHERE encoded_with = ''"
        ((before,),) = sql(self.server.home.database_url(), waiting)
        time.sleep(SECONDS)
        ((after,),) = sql(self.server.home.database_url(), waiting)
        return f"{(before - after) / SECONDS:.0f} encoded a second"

    def undo(self):
        file, began = self.file(), time.perf_counter()
        job = self.imported(file)
        between = time.perf_counter()
        undone = finished(self.busy, call(self.busy, "POST", f"imports/{job['id']}/undo"))
        assert (job["counts"]["added"], undone["not_undone"]) == (1_000, 0)
        return f"import {between - began:.1f} s, undo {time.perf_counter() - between:.1f} s"

    def rush(self):
        return self._rushes(self._agent_elsewhere)

    def local_rush(self, count=1):
        with tempfile.TemporaryDirectory() as folder:
            lore, checkouts = Path(folder, "lore"), [Path(folder, str(n)) for n in range(count)]
            subprocess.run(["curl", "-sSfo", lore, f"{self.server.url}/client/lore"], check=True)
            for checkout in checkouts:
                checkout.mkdir()
                subprocess.run(CHECKOUT, shell=True, cwd=checkout, check=True)
            agent = partial(self._agent, lore, itertools.cycle(checkouts))
            # The first run of all unpacks and compiles it.
            for _ in range(2):
                agent()
            return self._rushes(agent)

    def spread_rush(self):
        return self.local_rush(AGENTS)

    def _rushes(self, agent):
        self.bulk(2, at_once=1)
        missed = []
        with ThreadPoolExecutor(AGENTS) as pool:
            for _ in range(RUSHES):
                agents = [pool.submit(agent) for _ in range(AGENTS)]
                missed += [one for each in agents for one in each.result()]
                time.sleep(1)
        return f"{sum(missed)} of {len(missed)} briefs and prompts missed their time"

    def _agent_elsewhere(self):
        event = {"client": "claude", "session": str(uuid.uuid4()), "repo": "sample/shop"}
        missed = []
        for step in ({"event": "start"}, {"event": "prompt", "text": next(self.prompts)["title"] + ": how?"}):
            began = time.perf_counter()
            call(self.busy, "POST", "hooks", json.dumps(event | step))
            missed.append(time.perf_counter() - began > DEADLINE - OWN_START)
        return missed

    def _agent(self, lore, checkouts):
        event = {"session_id": str(uuid.uuid4()), "cwd": str(next(checkouts))}
        login = {"LORE_URL": self.server.url, "LORE_KEY": self.busy.key, "LORE_DEBUG": "1"}
        environment = {"PATH": os.environ["PATH"], "HOME": str(lore.parent)} | login
        prompt = {"hook_event_name": "UserPromptSubmit", "prompt": next(self.prompts)["title"] + ": how?"}
        missed = []
        for step in ({"hook_event_name": "SessionStart", "source": "startup"}, prompt):
            done = subprocess.run(
                ["sh", lore, "hook", "claude"],
                input=json.dumps(event | step),
                env=environment,
                cwd=event["cwd"],
                capture_output=True,
                text=True,
            )
            assert done.stderr == "" or "No answer came" in done.stderr, done.stderr
            # What the deadline cuts off after the answer is only housekeeping.
            missed.append(bool(done.stderr) and not done.stdout)
        return missed

    @contextmanager
    def stalled(self, kind):
        head = f"HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {self.busy.key}\r\n"
        start = {
            "headers": "GET /healthz HTTP/1.1\r\nHost: localhost\r\nX-Slow: ",
            "uploads": f"POST /api/v1/imports?name=a.csv {head}Content-Length: 5000000\r\n\r\ntitle,body\n",
            "exports": f"GET /api/v1/export {head}\r\n",
        }[kind]
        with ExitStack() as stack:
            for _ in range(STALLED):
                link = stack.enter_context(socket.socket())
                link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2_048)
                link.connect(("127.0.0.1", self.server.port))
                link.sendall(start.encode())
            yield


LOADS = {
    "undo": "An import of 1,000 rows and its undo",
    "rush": "16 agents start at once, with a backlog",
    "local_rush": "The same, with the agents on the server's cores",
    "spread_rush": "The same, each in a checkout of its own",
    "bulk_calls": "14 bulk calls at once",
    "imports": "Ten imports at once",
    "backlog": "10,000 memories loaded",
}
STALLS = ("headers", "uploads", "exports")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("loads", nargs="*", help=f"of: {', '.join([*LOADS, *STALLS])}")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Server(folder, {"TEAMLORE_RATE_LIMIT": "0"}) as server:
        bench = Bench(server, options.corpus)
        bench.under(lambda: time.sleep(2), writes=False)
        # The quickest of several, since a disturbed baseline would flatter every load.
        idle = min((bench.under(lambda: time.sleep(SECONDS), writes=False)[0] for _ in range(3)), key=_slow)

        def report(title, hooks, indexing, remark):
            ratios = (f"{1000 * of(hooks):.0f} ms, {of(hooks) / of(idle):.1f}×" for of in (median, _slow))
            slowest = f"{max(indexing):.1f} s" if indexing else ""
            print(f"| {title} | {' | '.join(ratios)} | {slowest} | {remark} |", flush=True)

        print("| Load | Hook, median | 95th percentile | Slowest new memory | The load itself |")
        report("None", idle, [], "")
        for name in options.loads or [*LOADS, *STALLS]:
            if name in LOADS:
                report(LOADS[name], *bench.under(getattr(bench, name)))
                bench.drop_backlog()
                continue
            wait_for(lambda: not bench.busy.api("GET", "status")["indexing"])
            with bench.stalled(name):
                report(
                    f"{STALLED} stalled in {name}", *bench.under(lambda: time.sleep(SECONDS), writes=False)
                )


def _slow(times):
    return quantiles(times, n=20, method="inclusive")[-1]


if __name__ == "__main__":
    main()
