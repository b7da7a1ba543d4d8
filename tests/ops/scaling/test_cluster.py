"""The tests share one cluster, and the last of them kills half of it."""

import collections
import contextlib
import functools
import itertools
import time

import httpx2
import psycopg
import pytest

from memories.search import hnsw
from tests.e2e.main_job import OTHERS, do_the_main_job
from tests.ops.scaling import programs
from tests.ops.scaling.cluster import RATE_LIMIT, Cluster, Node
from tests.ops.services.observing import refusal, sql
from tests.support.remote import Remote
from tests.support.server import wait_for

GRAPHS = "SELECT indisvalid FROM pg_index WHERE indexrelid::regclass::text ^@ 'graph_'"
LEFT_IN_SESSION = """
    SELECT name FROM pg_settings WHERE source = 'session' AND name NOT IN ('application_name', 'TimeZone')
    UNION ALL SELECT locktype FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'advisory'
    UNION ALL SELECT statement FROM pg_cursors
    UNION ALL SELECT statement FROM pg_prepared_statements
    UNION ALL SELECT relname FROM pg_class WHERE relnamespace = pg_my_temp_schema()
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, encoder):
    with contextlib.ExitStack() as stack:
        yield Cluster(tmp_path_factory.mktemp("cluster"), stack)


def test_a_node_with_another_secret_key_is_turned_away(cluster, tmp_path):
    node = Node(tmp_path, cluster.settings | {"TEAMLORE_SECRET_KEY": "another"}, "worker")

    assert "set up with another secret key" in refusal(node.run(*node.arguments))


def test_djangos_deploy_checks_are_clean(cluster):
    result = cluster.run("check", "--deploy", "--fail-level", "WARNING")

    assert result.returncode == 0, result.stderr


def test_through_tls_cookies_are_secure_and_browsers_are_told_to_keep_to_it(cluster):
    with cluster.visitor() as visitor:
        response = visitor.get("/accounts/login/")

    assert response.headers["Strict-Transport-Security"].startswith("max-age=31536000")
    assert "Secure" in response.headers["Set-Cookie"]


def test_a_keys_requests_are_counted_over_all_nodes(cluster):
    agent = Remote.provision(cluster, "busy", "busy@example.com")
    with httpx2.Client(headers=agent.headers, timeout=60) as client:
        while True:
            minute, nodes = time.time() // 60, itertools.islice(itertools.cycle(cluster.webs), RATE_LIMIT + 2)
            statuses = [client.get(f"{node.url}/api/v1/status").status_code for node in nodes]
            if time.time() // 60 == minute:
                break
            # The count began again on the way, so only a new key starts from nothing.
            client.headers = Remote.provision(cluster, "busy", "busy@example.com").headers

    assert collections.Counter(statuses) == {200: RATE_LIMIT, 429: 2}


def test_failed_sign_ins_are_counted_over_all_nodes_by_the_visitors_true_address(cluster):
    def is_stopped(address, number):
        with cluster.visitor(address) as visitor:
            form = {"login": f"guess-{number}@example.com", "password": "wrong"}
            form["csrfmiddlewaretoken"] = visitor.get("/accounts/login/").cookies["teamlore_csrf"]
            visitor.get("/healthz")  # With three requests an attempt, the nodes get the attempts in turn.
            made_up = {"X-Forwarded-For": f"192.0.2.{number}"}
            return "Too many failed" in visitor.post("/accounts/login/", data=form, headers=made_up).text

    assert [is_stopped("127.0.0.2", number) for number in range(12)] == [False] * 10 + [True] * 2
    assert not is_stopped("127.0.0.3", 12)


def test_the_main_job_goes_on_while_a_web_node_and_a_worker_are_killed(cluster, new_page, monkeypatch):
    def kill_one_of_each():
        wait_for(lambda: sql(cluster.direct_url, "SELECT 1 FROM memories_vector OFFSET 20 LIMIT 1"))
        cluster.webs[1].kill()
        cluster.workers[1].kill()

    monkeypatch.setenv("SSL_CERT_FILE", str(cluster.authority))
    # Chromium takes no authority from a file. The agents do check the certificate.
    pages = functools.partial(new_page, ignore_https_errors=True)

    owner, agent = do_the_main_job(
        cluster, cluster.mailbox, pages, others=OTHERS[:400], midway=kill_one_of_each
    )

    # An export reads through a cursor, and a large domain's graph is built under a lock.
    assert "member.added" in owner.request.get(f"{cluster.url}/w/shop/settings/audit/?format=csv").text()
    for start in range(400, hnsw.LARGE, 400):
        hosts = [
            {"title": f"Host {number} is spare", "body": "Idle."} for number in range(start, start + 400)
        ]
        agent.api("POST", "memories/bulk", {"memories": hosts})
    wait_for(lambda: sql(cluster.direct_url, GRAPHS) == [(True,)], seconds=300)
    assert "present state" in agent.tool("lore_search", query="refund event before its charge")

    wait_for(lambda: left_in_the_pool(cluster) == [])
    assert [line for line in cluster.output().splitlines() if '"level": "error"' in line] == []
    kept = {file.name for node in cluster.nodes for file in node.home.path.iterdir()}
    assert kept == {"run", "revocations.jsonl"}


def left_in_the_pool(cluster):
    """The pooler hands out its sessions in turn, so this comes by each of them."""
    with psycopg.connect(cluster.settings["DATABASE_URL"], autocommit=True, prepare_threshold=None) as client:
        return [row for _ in range(3 * programs.POOL_SIZE) for row in client.execute(LEFT_IN_SESSION)]
