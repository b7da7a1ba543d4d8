"""Times the metrics pages over a million events: pytest tests/benchmarks/insights.py -s

They are 900,000 searches, 90,000 reactions and 10,000 memories over 90 days, from 100 people in 40
repositories. It rolls them up, and prints the median of five loads of each page.
"""

import time
from statistics import median

import pytest
from django.conf import settings

from memories.insights import rollup
from tests.insights import filling
from workspaces.actions.domains import create_domain
from workspaces.tenancy import scope

PAGES = ["overview", "usage", "sharing", "trust", "gaps", "metric_rows"]
CASES = {
    "30 days": {},
    "90 days": {"period": "90d"},
    "90 days, a client": {"period": "90d", "client": "client-1"},
    "90 days, a domain": {"period": "90d", "domain": "support"},
}


def timed(request):
    spans = []
    for _ in range(5):
        start = time.perf_counter()
        assert request().status_code == 200
        spans.append(time.perf_counter() - start)
    return f"{median(spans) * 1000:17.0f} ms"


def prepare(team):
    create_domain(name="Support", actor=team.owner.actor)
    create_domain(name="Secret", is_restricted=True, actor=team.owner.actor)
    team.workspace.created_at = team.workspace.created_at.replace(year=2000)
    team.workspace.save()
    with team.scope():
        filling.fill()
        start = time.perf_counter()
        while rollup.roll_some():
            pass
        print(f"\nRolling up took {time.perf_counter() - start:.0f} s")
        scope.database().cursor().execute("VACUUM ANALYZE")


def report(reader):
    reader.browser.cookies["teamlore_zone"] = "Asia/Kathmandu"
    print(f"{'':20}" + "".join(f"{case:>20}" for case in CASES))
    for page in PAGES:
        times = (
            timed(lambda page=page, query=query: reader.visit(page, **query)) for query in CASES.values()
        )
        print(f"{page:20}" + "".join(times))
    print(f"{'GET /api/v1/metrics':20}" + timed(lambda: reader.api("GET", "metrics")))
    print(f"{'memories (baseline)':20}" + timed(lambda: reader.visit("memories")))


@pytest.mark.committed
def test_measure(team, monkeypatch):
    for database in settings.DATABASES.values():
        monkeypatch.setitem(database, "CONN_MAX_AGE", None)
    prepare(team)
    report(team.member)

    totals = team.member.ok("GET", "metrics?period=365d")["totals"]
    # One lesson in twenty is in a domain that the reader cannot open.
    assert totals["learned"] == filling.MEMORIES * 19 // 20
