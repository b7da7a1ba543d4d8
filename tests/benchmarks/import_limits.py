"""An import of 100 MB on a real server: `python -m tests.benchmarks.import_limits [csv] [--preview]`."""

import json
import random
import sys
import tempfile
import time

from tests.fuzzing import watching, wire
from tests.fuzzing.wire import MEGABYTE
from tests.support.remote import Remote
from tests.support.server import Server

SUBJECTS = ["The worker", "The gateway", "The importer", "The scheduler", "The cache", "The mailer"]
HABITS = ["retries a failed call", "restarts", "reads its settings", "drops its queue", "logs a warning"]
SENTENCES = 100


def sample_file(kind):
    chance, data = random.Random(0), bytearray(b"title,body\n" if kind == "csv" else b"")
    for number in range(10**6):
        sentences = (
            f"{chance.choice(SUBJECTS)} {chance.choice(HABITS)} after {chance.randrange(999)} seconds."
            for _ in range(SENTENCES)
        )
        row = {"title": f"Sample lesson {number}", "body": " ".join(sentences)}
        line = ",".join(row.values()) if kind == "csv" else json.dumps(row)
        if len(data) + len(line) >= 100 * MEGABYTE:
            break
        data += f"{line}\n".encode()
    return data, number


def measure(server, sender, kind, is_preview):
    data, rows = sample_file(kind)
    path = f"/api/v1/imports?name=sample.{kind}&preview={str(is_preview).lower()}"
    with watching.watch(watching.processes(server.process.pid, "celery")) as worker:
        with watching.watch(watching.processes(server.process.pid, "gunicorn")) as web:
            job = json.loads(wire.post(server.port, path, data, key=sender.key).text)
        print(f"{len(data) / MEGABYTE:.0f} MB, {rows:,} rows. The request: {web}", flush=True)
        while job["busy"]:
            state, began = job["state"], time.monotonic()
            while job["state"] == state:
                time.sleep(1)
                job = sender.api("GET", f"imports/{job['id']}")
            print(f"{state}: {time.monotonic() - began:.0f} s", flush=True)
    print(f"The worker: {worker}\n{job['state']} {job['error']} {job['counts']}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Server(folder) as running:
        owner = Remote.provision(running, "sample", "sample@example.com")
        measure(running, owner, "csv" if "csv" in sys.argv else "jsonl", "--preview" in sys.argv)
