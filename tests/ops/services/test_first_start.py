"""A true first start, with its downloads, by a user who is not root."""

import os
import pwd
import socket
import tempfile
from pathlib import Path

from tests.ops.services.observing import child
from tests.support.server import Server

# The interpreter and the checkout may be in root's private folder, so the right to read is kept.
KEEP_READING = ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]


def test_an_ordinary_user_gets_the_servers_fetched_and_can_serve_other_machines():
    with tempfile.TemporaryDirectory(prefix="with spaces ") as folder:
        cache = Path(folder, "cache")
        environment = {"HOME": folder, "TEAMLORE_CACHE": str(cache), "HF_HUB_OFFLINE": "1"}
        server = Server(folder, env=environment, arguments=["--host", "0.0.0.0"])
        uid = _give_up_root(server, folder)

        with server:
            assert "Fetching PostgreSQL and pgvector" in server.output()
            assert "Fetching Valkey" in server.output()
            assert child(server, "postgres").uids().real == uid
            assert child(server, "postgres").cmdline()[0].startswith(str(cache))
            assert "0.0.0.0" not in server.home.url()
            assert server.status(headers={"Host": socket.gethostname()}) == 200
            assert server.status(headers={"Host": "stranger.example"}) == 400


def _give_up_root(server, folder):
    if os.geteuid() != 0:
        return os.geteuid()
    user = pwd.getpwnam("daemon")
    os.chown(folder, user.pw_uid, user.pw_gid)
    identity = [f"--reuid={user.pw_uid}", f"--regid={user.pw_gid}", "--clear-groups"]
    server.command = ["setpriv", *identity, *KEEP_READING, *server.command]
    return user.pw_uid
