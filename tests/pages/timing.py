"""The pages that `measure` times, and how. A request goes through all of Django, but through no socket."""

import re
import statistics
import time

import psutil
from django.core.management import call_command
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from memories.curation import facets
from memories.filters import ORDERS, USES
from memories.insights.figures import FIGURES
from memories.models import Memory
from tests.pages import crowd, stops
from tests.pages.scenes import sample_team

MOST_TIMES = 5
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
    "inbox": ["show=unread", "show=proposals", LAST],
    "activity": ["show=memories", "before=2100-01-01"],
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
DIALOGS = {"palette": ["find=money+in+cents"], "filter_options": [f"field={name}" for name in facets.LABELS]}


def run(only, *, shows_queries):
    """Prints a line for each page, and returns the names of those over the limit."""
    team, slow, ratios = _crowded_team(), [], []
    addresses = stops.addresses_in(team, VARIANTS, only=f"{only}|^memory$")
    addresses |= {
        f"{route}-{number}": f"{team.url(route)}?{query}"
        for route, queries in DIALOGS.items()
        for number, query in enumerate(queries)
        if re.search(only, route)
    }
    plain = team.url("memory", f"m{crowd.MEMORIES // 2}")
    over_rest = Client(headers={"Authorization": f"Bearer {team.owner.secret}"})
    _, cpu, _ = _time(over_rest, f"/api/v1/memories/m{crowd.MEMORIES // 2}")
    print(f"One memory over REST: {cpu:.0f} ms of CPU")
    baseline = _time(team.owner.browser, plain, 3 * REPEATS)[1]
    print(f"One memory's page: {baseline:.0f} ms of CPU\n    ms    CPU  times  queries  page")
    for name, address in addresses.items():
        wall, cpu, queries = _time(team.owner.browser, address)
        ratios.append(cpu / baseline)
        figures = f"{wall:6.0f} {cpu:6.0f} {ratios[-1]:6.1f} {len(queries):8}"
        print(f"{figures}  {name} {address.partition('?')[2]}", flush=True)
        for query in sorted(queries, key=lambda one: -float(one["time"]))[: 3 * shows_queries]:
            print(f"{'':16}{query['time']} s", " ".join(COLUMNS.sub("SELECT … FROM", query["sql"]).split()))
        slow += [name] * (ratios[-1] > MOST_TIMES)
    print(f"{len(ratios)} addresses: median {statistics.median(ratios):.1f} times, most {max(ratios):.1f}.")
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


def _time(browser, address, repeats=REPEATS):
    """Means, after one request that warms up and counts the queries."""
    with CaptureQueriesContext(connection) as captured:
        assert browser.get(address).status_code == 200, address
    queries, cpu, wall = captured.captured_queries, _cpu_seconds(), time.perf_counter()
    for _ in range(repeats):
        browser.get(address)
    return 1000 * (time.perf_counter() - wall) / repeats, 1000 * (_cpu_seconds() - cpu) / repeats, queries


def _cpu_seconds():
    """Of Python and of its PostgreSQL session, whose parallel workers count once they have ended."""
    session = psutil.Process(connection.connection.info.backend_pid)
    return time.process_time() + sum(session.cpu_times()[:2]) + sum(session.parent().cpu_times()[2:4])
