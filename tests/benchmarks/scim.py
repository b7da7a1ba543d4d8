"""Times requests against a directory of 5,000 members: pytest tests/benchmarks/scim.py -s"""

import time
from statistics import median

import pytest
from django.conf import settings
from django.db import connection

from tests.scim.provider import entries

pytest_plugins = ["tests.scim.conftest"]

SIZE = 5000


def timed(label, request, arguments=range(5)):
    spans, answers = [], []
    for argument in arguments:
        start = time.perf_counter()
        answers.append(request(argument))
        spans.append(time.perf_counter() - start)
    print(f"{label:44}{median(spans[-100:]) * 1000:8.0f} ms")
    return answers


@pytest.mark.committed
def test_measure(team, provider, monkeypatch):
    monkeypatch.setitem(settings.DATABASES["default"], "CONN_MAX_AGE", None)

    def create(number):
        address = f"hire{number}@acme.example"
        return provider.add_user(
            address, externalId=f"e{number}", emails=[{"value": address, "type": "work"}]
        )

    def change(op, ids):
        provider.patch(f"Groups/{group_id}", {"op": op, "path": "members", "value": entries(*ids)})

    ids = timed("Create a user (the last 100)", create, range(SIZE))
    connection.cursor().execute("ANALYZE")
    timed("Find by userName", lambda n: provider.find("Users", f'userName eq "hire{n}@acme.example"'))
    timed("Find by externalId", lambda n: provider.find("Users", f'externalId eq "e{n}"'))
    timed("List the last 100", lambda _: provider.list("Users", startIndex=SIZE - 99, count=100))
    (group_id,) = timed("Create a group of everyone", lambda _: provider.add_group("All", *ids), [0])
    timed("Find it without members", lambda _: provider.list("Groups", excludedAttributes="members"))
    timed("Read it whole", lambda _: provider.listed_in(group_id))
    timed("Remove one member", lambda n: change("remove", [ids[n]]))
    timed("Add one member", lambda n: change("add", [ids[n]]))
    timed("Remove 100 members", lambda n: change("remove", ids[100 * n : 100 * n + 100]), [1, 2, 3])
    timed("Deactivate a member of it", lambda n: provider.set(ids[n], "active", False))
    timed("Reactivate them", lambda n: provider.set(ids[n], "active", True))
    timed("The settings page", lambda _: team.owner.visit("scim"))
    assert len(provider.members_of("All")) == SIZE - 300
