"""A real server for tests: the whole of `teamlore serve`."""

import http.client
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

from config.home import Home
from tests import quick

ROOT = Path(__file__).resolve().parents[2]
READY = "Teamlore is ready"
# Generous, because a first start downloads; it only keeps a broken test from hanging for ever.
PATIENCE_SECONDS = 300


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "Waited in vain."
        time.sleep(0.05)
    return result


class Server:
    """`teamlore serve` on a data folder inside `folder`. It can be stopped and started again."""

    def __init__(self, folder, env=None, arguments=()):
        quick.needs("a server of its own")
        self.home = Home(Path(folder, "home"))
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.arguments = ["serve", "--port", str(self.port), *arguments]
        self.environment = _clean_environment() | {"TEAMLORE_HOME": str(self.home.path)} | (env or {})
        self.command = [sys.executable, "-m", "config"]
        self.process = None
        self._log = Path(folder, "serve.log")

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.stop()

    def start(self):
        self._log.parent.mkdir(parents=True, exist_ok=True)
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(**self._call(self.arguments), stdout=log, stderr=log)
        try:
            wait_for(self._is_ready, PATIENCE_SECONDS)
        except BaseException:
            self.stop()
            print(self.output())
            raise
        return self

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(PATIENCE_SECONDS)
        finally:
            self.process.kill()

    def output(self):
        """What the latest start has printed so far."""
        return self._log.read_text(errors="replace")

    def run(self, *arguments):
        """A `teamlore` command with the server's settings."""
        return subprocess.run(
            **self._call(arguments), capture_output=True, text=True, timeout=PATIENCE_SECONDS
        )

    def status(self, path="/readyz", headers=None):
        """The HTTP status of a GET, or None if nothing answers."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request("GET", path, headers=headers or {})
            return connection.getresponse().status
        except OSError:
            return None
        finally:
            connection.close()

    def _is_ready(self):
        assert self.process.poll() is None, f"The server ended:\n{self.output()}"
        return READY in self.output() and self.status() == 200

    def _call(self, arguments):
        return {"args": [*self.command, *arguments], "cwd": ROOT, "env": self.environment}


def _clean_environment():
    """Neither the test run's settings nor the developer's reach the server; downloads are shared."""
    dropped = ("DJANGO_SETTINGS_MODULE", "DATABASE_URL", "CELERY_", "TEAMLORE_")
    return {
        name: value
        for name, value in os.environ.items()
        if name == "TEAMLORE_CACHE" or not name.startswith(dropped)
    }
