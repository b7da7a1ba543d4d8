import contextlib
import os
import signal
import socket

import psutil
import psycopg
import pytest

from config.ops.services import postgres
from tests.ops.services.observing import child, descendants, living, refusal, sql
from tests.support.server import Server, wait_for


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Shared, so that each test also starts from what the one before left."""
    return tmp_path_factory.mktemp("stopping")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "SIGTERM"])
def test_a_signal_stops_everything_quietly(folder, number):
    with Server(folder) as server:
        processes = descendants(server)

        server.process.send_signal(number)

        assert server.process.wait(120) == 0
        assert living(processes) == []
        assert not server.home.sockets.exists()
        assert server.output().endswith("Ctrl-C stops it.\n\nStopping Teamlore ...\n")


def test_the_children_follow_a_killed_supervisor(folder):
    with Server(folder) as server:
        processes = descendants(server)

        server.process.kill()

        wait_for(lambda: not living(processes))


def test_it_starts_again_with_its_data_after_a_kill_that_leaves_stuck_orphans_and_a_reused_pid(folder):
    with Server(folder) as server, psycopg.connect(server.home.database_url()) as session:
        sql(server.home.database_url(), "CREATE TABLE survivor AS SELECT 'kept' AS word")
        key = server.home.secret_key()
        # Whoever closes a connection first keeps its port for a minute.
        with socket.create_connection(("127.0.0.1", server.port)) as link:
            link.sendall(b"GET /healthz HTTP/1.0\r\n\r\n")
            link.makefile("rb").read()
        processes = descendants(server)
        stuck = [psutil.Process(session.info.backend_pid), child(server, "web").children()[0]]
        try:
            _kill_all_but(stuck, server, processes)
            _pretend_that_the_pid_is_in_use(server.home.path / "postgres/data/postmaster.pid")

            server.start()

            assert living(processes) == []
        finally:
            for process in living(processes):
                process.kill()
        assert sql(server.home.database_url(), "SELECT word FROM survivor") == [("kept",)]
        assert server.home.secret_key() == key


def test_a_database_of_another_major_version_is_refused(folder):
    server = Server(folder)
    with postgres.standalone(server.home):
        version = server.home.path / "postgres/data/PG_VERSION"
    original = version.read_text()
    version.write_text("12\n")
    try:
        assert "made by PostgreSQL 12" in refusal(server.run(*server.arguments))
    finally:
        version.write_text(original)


def test_a_command_with_no_server_beside_it_says_so(tmp_path):
    assert "Teamlore is not running" in refusal(Server(tmp_path).run("clearsessions"))


@pytest.mark.parametrize("command", ["serve", "check"])
def test_a_data_folder_that_cannot_be_made_is_refused(tmp_path, command):
    (tmp_path / "home").touch()

    assert "cannot be used (" in refusal(Server(tmp_path).run(command))


def _kill_all_but(stuck, server, processes):
    # All are frozen first, so that none gets to tidy up after the others.
    for process in (psutil.Process(server.process.pid), *processes):
        with contextlib.suppress(psutil.NoSuchProcess):
            process.suspend()
    for process in living(set(processes) - set(stuck)):
        process.kill()
    server.process.kill()
    server.process.wait()
    assert living(stuck) == stuck


def _pretend_that_the_pid_is_in_use(pid_file):
    pid_file.write_text(f"{os.getpid()}\n" + pid_file.read_text().partition("\n")[2])
