"""The web server, the worker and the scheduler as `teamlore serve` runs them, and one fault of the drill."""

import json
import os
import subprocess
import sys
from dataclasses import replace

import httpx2
import pytest

from tests.benchmarks.drill import drill
from tests.benchmarks.drill.audit import audit, broken
from tests.benchmarks.drill.clients import Lesson
from tests.benchmarks.drill.curator import Promise
from tests.benchmarks.drill.faults import FAULTS
from tests.benchmarks.drill.stages import Stage
from tests.ops.monitoring.samples import total
from tests.ops.services.observing import child, sql
from tests.support.server import Server, wait_for


@pytest.fixture(scope="module")
def stage(tmp_path_factory, encoder):
    env = {"TEAMLORE_RATE_LIMIT": "0", "TEAMLORE_METRICS_TOKEN": "sample", "WEB_CONCURRENCY": "2"}
    with Server(tmp_path_factory.mktemp("monitored"), env=env) as server:
        yield Stage(server)


@pytest.fixture(scope="module")
def remote(stage):
    return stage.new_workspace("monitored")


def scrape(server):
    response = httpx2.get(f"{server.url}/metrics", headers={"Authorization": "Bearer sample"}, timeout=60)
    return response.raise_for_status().text


def logged(server, **wanted):
    entries = [json.loads(line) for line in server.output().split("\n")[:-1] if line.startswith("{")]
    return [entry for entry in entries if wanted.items() <= entry.items()]


def test_a_requests_id_goes_on_to_the_task_that_it_starts(stage, remote):
    headers = remote.headers | {"X-Request-ID": "sample-1"}
    lesson = {"title": "Zanzibar", "body": "The gateway restarts at noon."}

    httpx2.post(f"{stage.server.url}/api/v1/memories", json=lesson, headers=headers, timeout=60)

    [task, *_] = wait_for(lambda: logged(stage.server, message="task", request_id="sample-1"))
    [request] = logged(stage.server, message="request", request_id="sample-1")
    assert (task["task"], task["workspace"]) == ("memories.tasks.process_fresh", request["workspace"])
    wait_for(lambda: total(scrape(stage.server), "tasks_total", task=task["task"], outcome="done"))


def test_requests_are_summed_over_the_web_servers_processes(stage):
    processes = child(stage.server, "web").children()
    for resting in processes:
        resting.suspend()
        try:
            assert [stage.server.status("/static/icon.svg") for _ in range(3)] == [200] * 3
        finally:
            resting.resume()

    wait_for(lambda: total(scrape(stage.server), "http_requests_total", route="static") == 3 * len(processes))
    page = scrape(stage.server)
    assert total(page, "broker_up") == total(page, "database_up") == 1
    assert total(page, "queue_length", queue="celery") is not None


def test_nodes_that_share_a_folder_add_up_even_with_the_same_process_id(tmp_path):
    def on(host, statement):
        same_id = f"import os, socket; os.getpid = lambda: 7; socket.gethostname = lambda: {host!r}"
        program = f"{same_id}; from config.ops.monitoring.metrics import *; {statement}"
        env = os.environ | {"PROMETHEUS_MULTIPROC_DIR": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", program], env=env, text=True)

    for host in ("one", "two"):
        on(host, "TASKS.labels('sweep', 'done').inc()")

    assert len([*tmp_path.iterdir()]) == 2
    assert on("three", "print(*(one.value for family in families() for one in family.samples))") == "2.0\n"


def test_nothing_is_lost_when_postgresql_is_killed_under_writes(stage, remote):
    [fault] = [one for one in FAULTS if one.name == "postgres"]

    result = drill.run(fault, stage, remote, writes_around=8)

    assert result.problems == []
    assert result.acknowledged >= 16
    assert "503" in {one.outcome for one in result.failures}
    assert logged(stage.server, logger="config.ops.services.processes")
    assert replace(result, fault=replace(fault, is_unfelt=True)).problems


def test_the_drills_audit_sees_each_kind_of_harm(stage, remote):
    lost, doubled, bare = (Lesson(mark, f"It concerns {mark}.", "") for mark in ("walrus", "quartz", "tulip"))
    acknowledged = {lost: "none", **{one: remote.learn(one.title, one.body) for one in (doubled, bare)}}
    remote.learn(doubled.title, "The same write again, taken for another.")
    remote.wait_until_indexed()
    its_id = f"SELECT id FROM memories_memory WHERE title = '{bare.title}'"
    sql(stage.server.home.database_url(), f"DELETE FROM memories_vector WHERE memory_id IN ({its_id})")

    assert audit(remote, acknowledged) == {"lost": 1, "doubled": 1, "unsearchable": 2}
    none, twice, once = (Promise("rows", f"SELECT {count}") for count in (0, 2, 1))
    assert broken(stage.server, [none, twice, once], seconds=0) == ([none], [twice])


def test_after_its_welcome_it_writes_only_json(stage):
    child(stage.server, "web").children()[0].kill()
    wait_for(lambda: logged(stage.server, logger="gunicorn.error"))

    later = stage.server.output().partition("Ctrl-C stops it.\n")[2]
    assert [line for line in later.splitlines() if not line.startswith('{"time"')] == []
    assert "anzibar" not in later
