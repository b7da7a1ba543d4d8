"""Moves a workspace between two embedded regions: once at rest, and back under load with the worker killed.

python -m tests.benchmarks.relocation [MEMORIES]
"""

import itertools
import json
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx2
import psutil
import psycopg

from tests.support.remote import Remote
from tests.support.server import Server, wait_for

ENVIRONMENT = {"TEAMLORE_REGIONS": "eu,us", "TEAMLORE_RATE_LIMIT": "0"}
SLUG = "measured"
SYSTEMS = ["payments", "search", "checkout", "catalogue", "warehouse", "mailer", "accounts", "shipping"]
PARTS = ["worker", "cache", "database", "gateway", "importer"]
HABITS = ["restarts when memory runs out", "logs in UTC", "retries three times", "is slow after a cold start"]
TITLES = [" ".join(words) for words in itertools.product(SYSTEMS, PARTS, HABITS)]
KILLED_WHILE = ["copying", "checking", "indexing", "erasing"]
WRITERS = READERS = 2
PATIENCE_SECONDS = 900
WRITTEN = "SELECT ARRAY(SELECT title FROM memories_memory WHERE title LIKE 'Written %%')"
MOVE = """
    SELECT stage, rows_done, rows, round(extract(epoch FROM opened_at - closed_at), 1)::float8
    FROM relocation_move ORDER BY number DESC LIMIT 1
"""


def main(size):
    with tempfile.TemporaryDirectory() as folder, Server(folder, env=ENVIRONMENT) as server:
        owner = Remote.provision(server, SLUG, "owner@example.com")
        inside(server, f"load({size})")
        print(json.dumps({"at rest": at_rest(server, owner)}), flush=True)
        print(json.dumps({"under load": under_load(server, owner)}))


def at_rest(server, owner):
    before = answers(owner)
    result = server.run("move", "--workspace", SLUG, "--region", "us")
    assert result.returncode == 0, result.stderr
    same = sum(one == other for one, other in zip(before, answers(owner), strict=True))
    return figures(server, "eu") | {
        "searches with the same hits in the same order": f"{same} of {len(before)}"
    }


def under_load(server, owner):
    traffic, kills = Traffic(owner), []
    with ThreadPoolExecutor(WRITERS + READERS) as pool:
        running = [pool.submit(work) for work in [traffic.write] * WRITERS + [traffic.read] * READERS]
        try:
            inside(server, "start('eu')")
            while (move := ask(server.home, MOVE))[0] not in ("done", "undone"):
                stage, rows_done, *_ = move
                if stage in KILLED_WHILE and stage not in kills and (rows_done or stage == "indexing"):
                    worker_of(server).kill()
                    kills.append(stage)
                time.sleep(0.02)
        finally:
            traffic.is_over.set()
        for one in running:
            one.result()
    stored = Counter(ask(server.home.region("eu"), WRITTEN)[0])
    return (
        figures(server, "us")
        | traffic.counts
        | {
            "killed while": kills,
            "writes lost": len(traffic.acknowledged - set(stored)),
            "writes doubled, or stored though refused": stored.total()
            - len(traffic.acknowledged & set(stored)),
        }
    )


class Traffic:
    def __init__(self, owner):
        self.owner, self.is_over, self.numbers = owner, threading.Event(), itertools.count()
        self.acknowledged, self._outcomes = set(), []

    @property
    def counts(self):
        names = ["reads", "reads failed", "writes", "writes told to wait", "writes failed"]
        return {name: self._outcomes.count(name) for name in names}

    def write(self):
        while not self.is_over.wait(0.5):
            title = f"Written {next(self.numbers)}"
            response = self._post("memories", {"title": title, "body": title})
            if response.is_success:
                self.acknowledged.add(title)
            is_told = response.status_code == 503 and "Retry-After" in response.headers
            self._outcomes.append(
                "writes" if response.is_success else "writes told to wait" if is_told else "writes failed"
            )

    def read(self):
        while not self.is_over.wait(0.1):
            response = self._post("search", {"query": random.choice(TITLES)})
            self._outcomes.append(
                "reads" if response.is_success and response.json()["results"] else "reads failed"
            )

    def _post(self, route, body):
        url = f"{self.owner.server.url}/api/v1/{route}"
        return httpx2.post(url, json=body, headers=self.owner.headers, timeout=120)


def answers(owner):
    found = (owner.api("POST", "search", {"query": title})["results"] for title in TITLES[::2])
    return [[hit["id"] for hit in hits] for hits in found]


def figures(server, source):
    stage, _, rows, seconds = ask(server.home, MOVE)
    (left,) = ask(server.home.region(source), "SELECT count(*) FROM memories_memory")
    return {"stage": stage, "rows": rows, "seconds closed": seconds, "memories left in the source": left}


def ask(home, sql):
    with psycopg.connect(home.database_url()) as connection:
        return connection.execute(sql, []).fetchone()


def worker_of(server):
    def find():
        children = psutil.Process(server.process.pid).children()
        return [one for one in children if one.status() != psutil.STATUS_ZOMBIE and "worker" in one.cmdline()]

    return wait_for(find, PATIENCE_SECONDS)[0]


def inside(server, call):
    result = server.run("shell", "-c", f"from tests.regions.relocation import measuring; measuring.{call}")
    assert result.returncode == 0, result.stderr


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5_000)
