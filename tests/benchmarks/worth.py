"""Times the comparison over 50,000 runs: pytest tests/benchmarks/worth.py -s"""

import pytest
from django.conf import settings

from tests.benchmarks.insights import timed
from tests.insights.holding_out import PRICES, fill
from workspaces.tenancy import scope

RUNS = 50_000


@pytest.mark.committed
def test_measure(team, monkeypatch):
    for database in settings.DATABASES.values():
        monkeypatch.setitem(database, "CONN_MAX_AGE", None)
    fill(team, RUNS, team.teammate, days=80)
    team.owner.ok("PUT", "prices", {"models": PRICES, "per_memory": 2})
    with team.scope():
        scope.database().cursor().execute("VACUUM ANALYZE")
    reader = team.member
    requests = {
        "the comparison": lambda: reader.visit("worth"),
        "of one repository": lambda: reader.visit("worth", repo="acme/repo-1"),
        "the runs behind it": lambda: reader.visit("worth_runs"),
        "GET /api/v1/worth": lambda: reader.api("GET", "worth"),
        "memories (baseline)": lambda: reader.visit("memories"),
    }
    print("".join(f"\n{name:20}{timed(request)}" for name, request in requests.items()))

    assert sum(arm["runs"] for arm in reader.ok("GET", "worth")["arms"].values()) == RUNS
