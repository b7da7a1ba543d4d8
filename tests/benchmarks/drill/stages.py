"""The servers that faults happen to. Each is the drill's own, in a temporary folder."""

import contextlib
import functools
import subprocess
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import httpx2
import numpy as np

from tests.search.endpoint import Endpoint
from tests.support.remote import Remote
from tests.support.server import Server, wait_for

DISK_MEGABYTES = 200


class CannotStage(Exception):
    pass


@dataclass
class Stage:
    server: Server
    endpoint: Endpoint | None = None

    def new_workspace(self, name):
        return Remote.provision(self.server, name, "drill@example.com")


@contextlib.contextmanager
def ordinary():
    with _folder() as folder, _serving(folder) as server:
        yield Stage(server)


@contextlib.contextmanager
def on_a_small_disk():
    """The data folder is a filesystem of its own, so that filling it harms nothing else."""
    with _folder() as folder:
        (disk := folder / "home").mkdir()
        command = ["mount", "-t", "tmpfs", "-o", f"size={DISK_MEGABYTES}m,mode=700", "tmpfs", disk]
        if subprocess.run(command, capture_output=True).returncode:
            raise CannotStage("mounting a tmpfs was refused; it takes root on Linux")
        try:
            with _serving(folder) as server:
                yield Stage(server)
        finally:
            subprocess.run(["umount", disk], check=True)


@contextlib.contextmanager
def with_a_remote_encoder():
    with _folder() as folder, Endpoint(Spelling()) as endpoint:
        env = {"TEAMLORE_ENCODER": "openai:stand-in", "TEAMLORE_ENCODER_URL": endpoint.url}
        with _serving(folder, env) as server:
            yield Stage(server, endpoint)


class Spelling:
    """Gives the stand-in endpoint its vectors, from the words' checksums."""

    def units(self, text):
        return text.lower().split()

    def encode(self, texts):
        return np.array([sum(map(_direction, text)) for text in texts], np.float32)


@functools.cache
def _direction(word):
    """Not one axis for each word: words that shared an axis would be taken for synonyms."""
    return np.random.default_rng(zlib.crc32(word.encode())).standard_normal(384)


@contextlib.contextmanager
def _folder():
    with tempfile.TemporaryDirectory(prefix="teamlore-drill-") as folder:
        yield Path(folder)


@contextlib.contextmanager
def _serving(folder, env=None):
    with Server(folder, env={"TEAMLORE_RATE_LIMIT": "0"} | (env or {})) as server:
        # On a first start the model is still being fetched.
        wait_for(lambda: httpx2.get(f"{server.url}/readyz", timeout=60).json()["search"] == "hybrid", 600)
        yield server
