"""What a refusal costs a real server: `python -m tests.benchmarks.refusals`.

It sends oversized, deeply nested and compressed bodies, with and without a key. Memory is the most by which
a web process grew.
"""

import gzip
import io
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor

from tests.fuzzing import watching, wire
from tests.fuzzing.wire import MEGABYTE
from tests.support.remote import Remote
from tests.support.server import Server

IMPORT = "/api/v1/imports?name=a.zip"
LIMITS = {"/mcp": 1, "/api/v1/search": 1, "/api/v1/memories/bulk": 20, IMPORT: 100}
GZIPPED = {"Content-Encoding": "gzip"}


def oversized(key):
    body = memoryview(b" " * 300 * MEGABYTE)
    for path, limit in LIMITS.items():
        for chunked in (False, True):
            for sent_key in (key, "wrong"):
                name = f"300 MB where {limit} are allowed, {path.partition('?')[0]}"
                name += ", chunked" * chunked + ", wrong key" * (sent_key != key)
                yield name, {"path": path, "body": body, "key": sent_key, "chunked": chunked}


def inflated(key):
    bomb = io.BytesIO()
    with zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.md", b" " * 300 * MEGABYTE)
    lists = b"[" + b"[]," * 6_000_000 + b"[]]"
    more_lists = gzip.compress(b"[" + b"[]," * 20_000_000 + b"[]]")
    blanks = gzip.compress(b" " * 300 * MEGABYTE)
    cases = {
        "Nested a million deep": {"path": "/mcp", "body": b"[" * 1_000_000},
        "6 million lists in 17 MB": {"path": "/api/v1/memories/bulk", "body": lists},
        "20 million lists, gzipped": {"path": "/api/v1/sync", "body": more_lists, "headers": GZIPPED},
        "300 MB, gzipped": {"path": "/api/v1/sync", "body": blanks, "headers": GZIPPED},
        "300 MB, zipped": {"path": IMPORT, "body": bomb.getvalue()},
    }
    return [(name, request | {"key": key}) for name, request in cases.items()]


def measure(port, key, server_pid):
    web = watching.processes(server_pid, "gunicorn")
    for name, request in [*oversized(key), *inflated(key)]:
        with watching.watch(web) as cost:
            answer = wire.post(port, **request)
        print(f"{answer.status} {cost}  {name}", flush=True)
    body = memoryview(b" " * 300 * MEGABYTE)
    with watching.watch(web) as cost, ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(lambda _: wire.post(port, IMPORT, body, chunked=True), range(16)))
    print(f"{answers[0].status} {cost}  16 chunked imports at once, without a key")


def measure_rate(port, key, server_pid):
    answers = (wire.post(port, "/api/v1/search", b"{}", key=key) for _ in range(3_000))
    next(answer for answer in answers if answer.status == 429)
    with watching.watch(watching.processes(server_pid, "gunicorn")) as cost:
        statuses = {wire.post(port, "/api/v1/search", b"{}", key=key).status for _ in range(100)}
    print(f"{' '.join(map(str, statuses))} {cost}  100 requests over the rate limit")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Server(folder, {"TEAMLORE_RATE_LIMIT": "100"}) as server:
        sender = Remote.provision(server, "sample", "sample@example.com")
        measure(server.port, sender.key, server.process.pid)
        measure_rate(server.port, sender.key, server.process.pid)
