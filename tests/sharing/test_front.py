"""The real nginx and gunicorn of `teamlore serve`. A thread that a client held would make these hang."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest

from tests.fuzzing import wire
from tests.ops.services.observing import child
from tests.support.remote import Remote
from tests.support.server import wait_for

CROWD = 200
HEAD = "HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\n"
STALLS = {
    "headers": "GET /healthz HTTP/1.1\r\nHost: localhost\r\nX-Slow: ",
    "a small body": f"POST /api/v1/search {HEAD}Content-Length: 500\r\n\r\n{{{{",
    "an upload": f"POST /api/v1/imports?name=a.csv {HEAD}Content-Length: 5000000\r\n\r\ntitle,body\n",
    "chunks": f"POST /api/v1/memories/bulk {HEAD}Transfer-Encoding: chunked\r\n\r\nff\r\n",
    "reading": f"GET /static/drf_spectacular_sidecar/swagger-ui-dist/swagger-ui-bundle.js {HEAD}\r\n",
}
BULK = {"memories": [{"title": "Sample", "body": "Sent in bulk."}]}


@pytest.fixture(scope="module")
def member(server):
    return Remote.provision(server, "behind-the-front", "sample@example.com")


@contextmanager
def paused(process):
    process.suspend()
    try:
        yield
    finally:
        process.resume()


def heavy_process(server):
    web = child(server, "web")
    (found,) = wait_for(lambda: [one for one in web.children() if one.nice() > web.nice()])
    return found


@pytest.mark.parametrize("kind", STALLS)
def test_clients_that_stall_hold_up_nobody(server, member, kind):
    with ExitStack() as stack:
        for _ in range(CROWD):
            link = stack.enter_context(socket.socket())
            link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2_048)
            link.connect(("127.0.0.1", server.port))
            link.sendall(STALLS[kind].format(key=member.key).encode())

        assert server.status("/healthz") == 200
        assert member.api("POST", "memories/bulk", BULK)["ids"]


def test_bulk_work_has_a_process_of_its_own_which_hooks_do_not_need(server, member):
    event = {"client": "claude", "session": "sample", "event": "start"}
    with ThreadPoolExecutor(1) as pool:
        with paused(heavy_process(server)):
            bulk = pool.submit(member.api, "POST", "memories/bulk", BULK)
            assert all(member.api("POST", "hooks", event)["run"] for _ in range(10))
            assert member.api("GET", "imports") == {"results": [], "next": None}
            assert not bulk.done()
        assert bulk.result()["ids"]


def test_the_worker_gives_way_to_the_web_server(server):
    assert child(server, "worker").nice() > child(server, "web").nice()


def test_a_killed_heavy_process_is_replaced_and_its_caller_told_to_come_back(server, member):
    heavy = heavy_process(server)
    slow = json.dumps({"memories": [{"title": f"No. {n}", "body": "Some words. " * 300} for n in range(500)]})
    before = heavy.cpu_times().user
    with ThreadPoolExecutor(1) as pool:
        answer = pool.submit(wire.post, server.port, "/api/v1/memories/bulk", slow.encode(), key=member.key)
        wait_for(lambda: heavy.cpu_times().user > before + 0.05)
        heavy.kill()

    assert (answer.result().status, "again" in answer.result().text) == (503, True)
    assert member.api("POST", "memories/bulk", BULK)["ids"]


def test_a_client_cannot_ask_the_fronts_questions(server):
    assert server.status("/api/v1/status", {"Teamlore-Question": "too-large"}) == 401
    assert server.status("/.front/away") == 404


def test_a_load_balancers_check_needs_no_host(server):
    with socket.create_connection(("127.0.0.1", server.port)) as link:
        link.sendall(b"GET /healthz HTTP/1.0\r\n\r\n")
        assert link.recv(100).startswith(b"HTTP/1.1 200")


def test_new_memories_go_before_a_backlog_in_any_workspace(server, member):
    busy = Remote.provision(server, "with-a-backlog", "sample@example.com")
    rows = "".join(f"Sample {n},{'A long text keeps the encoder busy. ' * 80}\n" for n in range(500))
    sent = wire.post(server.port, "/api/v1/imports?name=a.csv", f"title,body\n{rows}".encode(), key=busy.key)
    job = f"imports/{json.loads(sent.text)['id']}"
    wait_for(lambda: not busy.api("GET", job)["busy"])

    for writer in (busy, member):
        older = writer.learn("The gateway's timeout is 30 seconds")
        writer.learn("The gateway's timeout is 90 seconds")
        wait_for(lambda: writer.api("GET", f"memories/{older}")["warnings"])  # noqa: B023

    assert busy.api("GET", "status")["indexing"] > 250
    busy.api("POST", f"{job}/undo")
    wait_for(lambda: busy.api("GET", "status")["memories"] == 2)
