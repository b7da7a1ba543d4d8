"""Gunicorn reads this module's names as its settings."""

import logging
import os

worker_class = "gthread"
workers = int(os.environ.get("WEB_CONCURRENCY") or min(max(os.cpu_count() or 2, 2), 4))
threads = 8
# Loaded before the fork, the embedding model is in memory once for all workers.
preload_app = True
graceful_timeout = 5
limit_request_line = 8190
# It would be written to the user's home directory.
control_socket_disable = True
# Which proxies to believe is for config/proxy.py to say.
forwarded_allow_ips = ""

# There is no access log, and no warnings: those quote malformed requests.
loglevel = "error"


def _without_the_address(record: logging.LogRecord) -> bool:
    """A query string holds what someone searched for, and a path may hold a token."""
    if str(record.msg).startswith("Error handling request"):
        record.msg, record.args = "Error handling a request", ()
    return True


logging.getLogger("gunicorn.error").addFilter(_without_the_address)
