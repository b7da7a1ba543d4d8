"""The pages that `measure` times, and how. A request goes through all of Django, but through no socket."""

import re
import statistics
import time

import psutil
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memories.filters import ORDERS, USES
from memories.insights.figures import FIGURES
from memories.models import Memory
from tests.pages import crowd, stops
from tests.pages.scenes import sample_team

LIMIT_MS = 300
REPEATS = 3
COLUMNS = re.compile(r"SELECT [^()]{80,}? FROM")
LAST = "page=1000000"
VARIANTS = stops.VARIANTS | {
    "overview": ["period=365d", "repo=sample/service-7"],
    "memories": [
        *("q=money+in+cents", "q=money+in+cents&repo=sample/service-7", "page=2000", LAST),
        *(
            "status=any",
            "status=retired",
            "kind=fix",
            "tag=payments",
            "repo=sample/service-7",
            "domain=support",
        ),
        *("author=me", "agent=claude-code", "pinned=true", "trust=verified", "trust=new", "warning=any"),
        *("source=agent", "source=docs", "folder=src"),
        *(f"use={use}" for use in USES),
        *(f"sort={order}" for order in ORDERS),
        "sort=title&page=2000",
    ],
    "review": ["view=mine", "view=snoozed", "reason=flagged", "q=refund", LAST],
    "unused": [LAST],
    "activity": ["show=lessons", LAST],
    "runs": ["show=mine", LAST],
    "worth_runs": [LAST],
    "board": ["q=refund"],
    "audit": [
        "trail=memories",
        f"trail=memories&{LAST}",
        "trail=memories&q=m777",
        "trail=memories&since=2020-01-01",
    ],
    "metric_rows": [*(f"figure={name}" for name in FIGURES if "gaps" not in name), "figure=hits&page=200"],
    **{section: ["period=365d"] for section in ("usage", "sharing", "trust", "gaps")},
}


def run(only, *, shows_queries):
    """Prints a line for each page, and returns the names of those over the limit."""
    team, slow = _crowded_team(), []
    addresses = stops.addresses_in(team, VARIANTS)
    print("    ms    CPU  queries  page")
    for name, address in ({"baseline": "/healthz"} | addresses).items():
        if name == "baseline" or re.search(only, name):
            wall, cpu, queries = _time(team.owner.browser, address)
            print(f"{wall:6.0f} {cpu:6.0f} {len(queries):8}  {name} {address.partition('?')[2]}", flush=True)
            for query in sorted(queries, key=lambda one: -float(one["time"]))[: 3 * shows_queries]:
                print(
                    f"{'':16}{query['time']} s", " ".join(COLUMNS.sub("SELECT … FROM", query["sql"]).split())
                )
            slow += [name] * (wall >= LIMIT_MS)
    return slow


def _crowded_team():
    began = time.monotonic()
    call_command("migrate", verbosity=0)
    team = sample_team()
    with team.scope():
        is_full = Memory.objects.count() >= crowd.MEMORIES
    if not is_full:
        crowd.multiply(team)
    print(f"Filled in {time.monotonic() - began:.0f} s.")
    return team


def _time(browser, address):
    """Medians, after one request that warms up and counts the queries."""
    with CaptureQueriesContext(connection) as captured:
        assert browser.get(address).status_code == 200, address
    queries, walls, cpus = captured.captured_queries, [], []
    for _ in range(REPEATS):
        cpu, wall = _cpu_seconds(), time.perf_counter()
        browser.get(address)
        walls.append(time.perf_counter() - wall)
        cpus.append(_cpu_seconds() - cpu)
    return 1000 * statistics.median(walls), 1000 * statistics.median(cpus), queries


def _cpu_seconds():
    """Of Python and of its PostgreSQL session, whose parallel workers count once they have ended."""
    session = psutil.Process(connection.connection.info.backend_pid)
    return time.process_time() + sum(session.cpu_times()[:2]) + sum(session.parent().cpu_times()[2:4])
