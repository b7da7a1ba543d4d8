"""What one workspace may hold of the web threads and of the worker's queue."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from uuid import uuid4

import pytest
from django.core.signals import request_finished
from django.db import connections
from django.test.utils import CaptureQueriesContext

from memories import tasks
from memories.client import server as client
from memories.transfer import actions, export
from tests.client.listeners import listening
from tests.support import broker
from tests.transfer import files
from workspaces.tenancy import background, scope, sharing
from workspaces.tenancy.queues import BACKLOG_PRIORITY

BULK = {"memories": [{"title": "Sample", "body": "Sent in bulk."}]}


def rows(count, name="Sample"):
    return "".join(json.dumps({"title": f"{name} {n}", "body": f"Text {n}."}) + "\n" for n in range(count))


def apart(call, *arguments):
    try:
        return call(*arguments)
    finally:
        connections.close_all()


def queued():
    return [(one.headers["task"], one.properties["priority"]) for one in broker.queued()]


@pytest.mark.committed
def test_a_workspace_over_its_heavy_requests_is_told_to_wait_and_no_other_is(team, rivals, monkeypatch):
    monkeypatch.setattr(export, "SENT_WHOLE", 0)
    monkeypatch.setattr(sharing, "HEAVY_AT_ONCE", 1)
    member, rival = team.member, rivals.member
    with ThreadPoolExecutor(1) as reader:
        unread = reader.submit(member.api, "GET", "export").result()

        refused = member.api("POST", "memories/bulk", BULK)
        assert (refused.status_code, refused["Retry-After"]) == (429, "2")
        assert member.visit("export").status_code == 429
        assert member.ok("GET", "memories")["results"] == []
        assert rival.api("POST", "memories/bulk", BULK).status_code == 201

        reader.submit(apart, unread.getvalue).result()
    assert member.api("POST", "memories/bulk", BULK).status_code == 201


@pytest.mark.committed
def test_only_a_few_threads_wait_long_for_a_workspaces_lock(team, no_encoder):
    member = team.member
    path = f"memories/{member.learn('A sample')}"
    with ThreadPoolExecutor(6) as pool:
        with team.scope(), scope.changing():
            edits = [pool.submit(apart, member.api, "PATCH", path, {"tags": [f"t{n}"]}) for n in range(6)]
            ended = as_completed(edits, timeout=60)
            assert [next(ended).result().status_code for _ in range(3)] == [429] * 3
        assert [one.result().status_code for one in ended] == [200] * 3


def test_lore_waits_its_turn_unless_someone_is_waiting_for_lore(monkeypatch):
    def answer(request):
        is_full = len(request.server.heard) < 4
        request.wfile.write(
            b"HTTP/1.0 429 Busy\r\nRetry-After: 2\r\n\r\n" if is_full else b"HTTP/1.0 200 OK\r\n\r\n"
        )
        request.wfile.write(b'{"detail": "Sample"}')

    pauses = []
    monkeypatch.setattr(client.time, "sleep", pauses.append)
    with listening(answer) as server:
        with pytest.raises(client.Unreachable):
            client.Server(server.url, timeout=client.BRIEFLY).post("sync", {})
        assert client.Server(server.url).post("sync", {}) == {"detail": "Sample"}
    assert pauses == [2, 2]


@pytest.mark.committed
def test_however_much_a_workspace_starts_it_has_one_place_in_each_line(team, no_encoder, monkeypatch):
    monkeypatch.setattr(actions, "AT_ONCE", 0)
    queued()
    for n in range(10):
        assert files.post(team.member, rows(2, n).encode(), name=f"{n}.jsonl").status_code == 202
        team.member.learn(f"Sample {n}")

    waiting = queued()
    assert ("memories.tasks.process_fresh", 0) in waiting
    assert [one for one in waiting if one[1] == BACKLOG_PRIORITY] == [
        ("memories.transfer.tasks.go_on", BACKLOG_PRIORITY),
        ("memories.tasks.process", BACKLOG_PRIORITY),
    ]


@pytest.mark.committed
def test_a_turn_that_was_asked_for_twice_does_not_go_on_twice(team):
    queued()
    with team.scope():
        background.in_region(tasks.process)
        tasks.process.apply([str(team.workspace.pk)], task_id="an earlier one")
        background.in_region(tasks.process)
    assert len(queued()) == 1


def test_the_worker_goes_on_beside_a_step_that_hangs_and_does_not_start_it_twice(monkeypatch):
    monkeypatch.setattr(background, "TURN", 0)
    may_end, started = threading.Event(), []
    for _ in range(2):
        background.aside("hanging", lambda: started.append(1) or may_end.wait(60))
    may_end.set()
    assert started == [1]


def test_undoing_an_import_takes_no_more_queries_for_more_rows(team):
    def queries(count):
        job = files.send(team.member, {f"{count}.jsonl": rows(count, count)})
        with CaptureQueriesContext(connections["region"]) as seen:
            assert files.undo(team.member, job)["state"] == "undone"
        assert files.listed(team.member) == {}
        return len(seen)

    assert queries(80) == queries(4)


def test_a_workspaces_quick_requests_wait_for_each_other_and_not_for_anothers(rf, monkeypatch):
    monkeypatch.setattr(sharing, "QUICK_SECONDS", 60)
    busy, quiet = uuid4(), uuid4()
    with ExitStack() as stack:
        threads = [stack.enter_context(ThreadPoolExecutor(1)) for _ in range(4)]
        for thread in threads[:2]:
            thread.submit(sharing.admit, rf.get("/"), busy).result()
        third = threads[2].submit(sharing.admit, rf.get("/"), busy)
        threads[3].submit(sharing.admit, rf.get("/"), quiet).result(30)
        assert not third.done()

        for thread in threads:
            thread.submit(request_finished.send, None)
        third.result(30)
