"""Large imports and exports, without the encoder: `pytest -s tests/benchmarks/import_size.py`."""

import json
import time

import psutil
import pytest

from memories.models import Memory, Revision
from memories.transfer import tasks
from tests.transfer.files import counts, finish, post
from workspaces.tenancy import scope

pytest_plugins = ["tests.transfer.conftest"]


pytestmark = pytest.mark.committed

IMPORTED = 10_000
EXPORTED = 100_000


def lesson(number):
    return {"title": f"Sample lesson {number}", "body": f"Service {number} retries twice. " * 12}


def copies(model, **own):
    """SQL that multiplies a table's one row, far quicker than learning would."""
    table, columns = model._meta.db_table, [field.column for field in model._meta.concrete_fields]
    names, values = (", ".join(given.get(name, f'"{name}"') for name in columns) for given in ({}, own))
    return f"INSERT INTO {table} ({names}) SELECT {values} FROM {table}, generate_series(2, {EXPORTED}) n"


def test_import(team, rivals, no_encoder, monkeypatch):
    began = time.monotonic()
    for start in range(0, IMPORTED, 500):
        rivals.owner.ok("POST", "memories/bulk", {"memories": [lesson(start + n) for n in range(500)]})
    print(f"\nThe bulk route: {IMPORTED / (time.monotonic() - began):.0f} memories a second")
    advance, steps = tasks._advance, []

    def timed(job, deadline):
        began = time.monotonic()
        advance(job, deadline)
        steps.append(time.monotonic() - began)

    monkeypatch.setattr(tasks, "_advance", timed)
    data = "".join(json.dumps(lesson(number)) + "\n" for number in range(IMPORTED)).encode()
    for outcome in ("added", "unchanged"):
        began = time.monotonic()
        assert counts(finish(team.owner, post(team.owner, data, name="a.jsonl").json())) == {
            outcome: IMPORTED
        }
        print(f"Import, {outcome}: {IMPORTED / (time.monotonic() - began):.0f} memories a second")
    print(f"The longest step: {max(steps):.1f} s")


def test_export(team, no_encoder):
    team.owner.learn(**lesson(0))
    with team.scope(), scope.writing(), scope.database().cursor() as cursor:
        numbered = {
            "short_id": "'m' || n",
            "fingerprint": "n",
            "created_at": "created_at + n * interval '1s'",
        }
        cursor.execute(copies(Memory, id="md5(n::text)::uuid", **numbered))
        cursor.execute(copies(Revision, id="gen_random_uuid()", memory_id="md5(n::text)::uuid"))
        cursor.execute("ANALYZE")
    memory = psutil.Process().memory_info
    for form in ("jsonl", "csv", "markdown"):
        began, before, most, size = time.monotonic(), memory().rss, 0, 0
        for piece in team.owner.api("GET", f"export?format={form}"):
            size, most = size + len(piece), max(most, memory().rss - before)
        took = time.monotonic() - began
        print(f"\nExport as {form}: {size >> 20} MB in {took:.0f} s, with {most >> 20} MB more memory")
