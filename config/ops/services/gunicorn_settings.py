"""Gunicorn reads this module's names as its settings."""

import logging
import os
from typing import Any

from config.ops.services import priority

worker_class = "gthread"
# One more takes the heavy requests, which would keep a hook waiting for the interpreter's lock.
workers = 1 + (int(os.environ.get("WEB_CONCURRENCY") or min(max(os.cpu_count() or 2, 2), 4)))
threads = 8
# A busy process then leaves the next request in the socket, for one that is free.
worker_connections, keepalive = threads, 0
# Loaded before the fork, the embedding model is in memory once for all workers.
preload_app = True
graceful_timeout = 5
limit_request_line = 8190
# It would be written to the user's home directory.
control_socket_disable = True
# Which proxies to believe is for config/proxy.py to say.
forwarded_allow_ips = forwarder_headers = ""
secure_scheme_headers: dict[str, str] = {}

# There is no access log, and no warnings: those quote malformed requests.
loglevel = "error"


def when_ready(server: Any) -> None:
    # As under systemd, the sockets are another's, and must outlast this process.
    server.systemd = True


def pre_fork(server: Any, worker: Any) -> None:
    quick, heavy = server.LISTENERS
    # After a SIGHUP, the workers with the former settings are about to end.
    others = [other for other in server.WORKERS.values() if other.cfg is worker.cfg]
    worker.is_heavy = not any(other.is_heavy for other in others)
    worker.sockets = [heavy if worker.is_heavy else quick]


def post_fork(server: Any, worker: Any) -> None:
    if worker.is_heavy:
        priority.give_way()


def _without_the_address(record: logging.LogRecord) -> bool:
    """A query string holds what someone searched for, and a path may hold a token."""
    if str(record.msg).startswith("Error handling request"):
        record.msg, record.args = "Error handling a request", ()
    return True


logging.getLogger("gunicorn.error").addFilter(_without_the_address)
