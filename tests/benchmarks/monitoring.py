"""What monitoring costs: python -m tests.benchmarks.monitoring 2>/dev/null"""

import os
import statistics
import tempfile
import time

import django
import httpx2

from tests.ops.services.observing import child, sql
from tests.support.remote import Remote
from tests.support.server import Server

pytest_plugins = ["tests.ops.monitoring.conftest"]

MEMORIES = 100_000
COPIES = f"""
    INSERT INTO memories_memory
    SELECT copy.* FROM memories_memory AS one, generate_series(2, {MEMORIES}) AS n, jsonb_populate_record(
        one, jsonb_build_object('id', gen_random_uuid(), 'short_id', n::text, 'fingerprint', n::text)
    ) AS copy
"""


def median_ms(call, times):
    def once():
        began = time.perf_counter()
        call()
        return (time.perf_counter() - began) * 1000

    return statistics.median(once() for _ in range(times))


def measure_a_server(server):
    remote, database = Remote.provision(server, "sample", "owner@example.com"), server.home.database_url()
    remote.learn("The gateway restarts at noon", "Drain its connections first. " * 20)
    remote.wait_until_indexed()
    with httpx2.Client(base_url=server.url, timeout=60) as http:

        def scrape():
            http.get("/metrics", headers={"Authorization": "Bearer sample"}).raise_for_status()

        def search():
            http.post("/api/v1/search", json={"query": "gateway"}, headers=remote.headers).raise_for_status()

        yield "A search, one memory", median_ms(search, 200)
        yield "A scrape, one memory", median_ms(scrape, 30)
        (worker := child(server, "worker")).suspend()
        try:
            sql(database, f"{COPIES}; ANALYZE memories_memory")
            yield f"A scrape, {MEMORIES:,} memories", median_ms(scrape, 30)
            sql(database, "UPDATE memories_memory SET encoded_with = ''; ANALYZE memories_memory")
            yield "A scrape while all of them wait to be indexed", median_ms(scrape, 30)
        finally:
            worker.resume()


def measure_the_middleware():
    os.environ.update(
        DJANGO_SETTINGS_MODULE="tests.settings", TEAMLORE_LOG_FORMAT="json", TEAMLORE_LOG_LEVEL="info"
    )
    django.setup()
    from django.http import HttpRequest, HttpResponse

    from config.ops.monitoring.middleware import observe

    def bare(request):
        return HttpResponse()

    observed = observe(bare)
    added = median_ms(lambda: observed(HttpRequest()), 5000) - median_ms(lambda: bare(HttpRequest()), 5000)
    yield "A request's id, log line and counters", added


def main():
    env = {"TEAMLORE_RATE_LIMIT": "0", "TEAMLORE_METRICS_TOKEN": "sample"}
    with tempfile.TemporaryDirectory() as folder, Server(folder, env=env) as server:
        rows = list(measure_a_server(server))
    for what, milliseconds in (*rows, *measure_the_middleware()):
        print(f"| {what} | {milliseconds:.2f} ms |")


if __name__ == "__main__":
    main()
