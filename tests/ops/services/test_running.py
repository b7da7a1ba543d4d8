"""One server, on as awkward a data folder and locale as a user might have."""

import os
import pwd
import socket
import stat
from urllib.parse import urlsplit

import psycopg
import pytest

from tests.ops.services.observing import MARKS, child, descendants, living, refusal, sql
from tests.support.server import Server, wait_for


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("serving") / "Zoë's data, 100% hers" / ("long " * 40) / ("path" * 40)
    with Server(folder, env={"LC_ALL": "en_GB.ISO-8859-1", "PYTHONUTF8": "1", "PGPORT": "1"}) as server:
        yield server


def test_it_prints_its_address_and_a_link_that_opens(server):
    [link] = [line.strip() for line in server.output().splitlines() if line.startswith(f"  {server.url}/")]

    assert f"Teamlore is ready at {server.url}\n" in server.output()
    assert "[notice]" not in server.output()
    assert server.status(urlsplit(link).path) == 200


def test_it_listens_on_loopback_and_nowhere_else(server):
    listening = {
        tuple(connection.laddr)
        for process in descendants(server)
        for connection in process.net_connections()
        if connection.status == "LISTEN"
    }

    assert listening == {("127.0.0.1", server.port)}


def test_nothing_that_it_keeps_is_open_to_other_users(server):
    paths = [server.home.path, server.home.sockets, *server.home.path.iterdir()]

    assert server.home.path / "secret-key" in paths
    assert [path for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077] == []


def test_started_as_root_its_servers_run_as_an_account_that_nothing_else_shares(server):
    expected = "teamlore" if os.geteuid() == 0 else pwd.getpwuid(os.geteuid()).pw_name

    assert {one.username() for one in descendants(server) if one.name() == "postgres"} == {expected}
    assert server.home.sockets.owner() == expected


def test_the_database_is_unicode_whatever_the_locale(server):
    found = sql(server.home.database_url(), "SELECT current_setting('server_encoding'), lower('КОМАНДА')")

    assert found == [("UTF8", "команда")]


def test_a_command_beside_it_reaches_its_database_broker_and_worker_and_knows_its_address(server):
    script = (
        "from django.conf import settings; from django.db import connection; from config.celery import app;"
        "connection.ensure_connection();"
        "print(settings.SITE_URL, any(app.control.ping(limit=1, timeout=3) for _ in range(20)))"
    )

    result = server.run("shell", "--no-imports", "-c", script)

    assert result.stdout.split() == [server.url, "True"], result.stderr


def test_a_second_start_on_its_data_folder_is_refused_and_harms_nothing(server):
    before = [child(server, name) for name in MARKS]

    assert "already running on the data folder" in refusal(server.run("serve", "--port", "0"))
    assert living(before) == before
    assert (server.status(), server.home.url()) == (200, server.url)


def test_another_start_on_its_port_is_refused(server, tmp_path):
    result = Server(tmp_path).run("serve", "--port", str(server.port))

    assert f"Port {server.port} is already in use" in refusal(result)


def test_a_request_line_of_8000_bytes_is_served(server):
    assert server.status("/healthz?q=" + "x" * 8000) == 200


def test_no_log_holds_what_users_sent(server):
    url = server.home.database_url()
    with pytest.raises(psycopg.DataError, match="confidential"):
        sql(url, "SELECT 'confidential'::uuid")
    with pytest.raises(psycopg.IntegrityError, match="confidential"):
        sql(
            url,
            "CREATE TEMP TABLE t (x text UNIQUE); INSERT INTO t VALUES ('confidential'), ('confidential')",
        )
    server.status("/healthz?q=confidential")
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(b"GET /healthz?q=confidential NONSENSE\r\n\r\n")
        assert b"malformed" in connection.makefile("rb").read()

    logs = (server.home.path / "logs/postgres.log").read_text() + server.output()
    assert "ready to accept connections" in logs
    assert "confidential" not in logs


@pytest.mark.parametrize("name", MARKS)
def test_a_killed_child_is_replaced_and_what_it_forked_is_gone(server, name):
    victim = child(server, name)
    forked = victim.children(recursive=True)

    victim.kill()

    wait_for(lambda: child(server, name) not in (None, victim))
    wait_for(lambda: server.status() == 200)
    assert living(forked) == []
