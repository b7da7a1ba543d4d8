"""The servers that faults happen to. Each is the drill's own, in a temporary folder."""

import contextlib
import functools
import subprocess
import tempfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path

import httpx2
import numpy as np
import psutil

from tests.ops.services.observing import living
from tests.search.endpoint import Endpoint
from tests.sso.loopback import web_server
from tests.support.remote import Remote
from tests.support.server import Server, wait_for
from tests.support.storage import S3, seaweedfs

DISK_MEGABYTES = 200
COLLEAGUE = "colleague@example.com"
FURNISH = """
from workspaces.deliveries.actions import add_channel
from workspaces.management.commands.provision import provision
from workspaces.models import Workspace
from workspaces.tenancy.actors import Actor
provision({name!r}, {colleague!r}, None)
actor = Actor.system(Workspace.objects.get(slug={name!r}))
add_channel(name="", kind="webhook", url={url!r}, events=["review.waiting"], actor=actor)
"""


class CannotStage(Exception):
    pass


@dataclass
class Stage:
    server: Server
    endpoint: Endpoint | None = None
    storage: S3 | None = None
    # What a fault has to say besides its row.
    notes: list[str] = field(default_factory=list)

    def run(self, *arguments):
        done = self.server.run(*arguments)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    @contextlib.contextmanager
    def furnishing(self, name):
        """Gives the workspace a colleague to mention, and a webhook with a receiver."""

        def receive(environ, respond):
            environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"]))
            respond("200 OK", [])
            return [b""]

        with web_server(receive) as url:
            self.run("shell", "-c", FURNISH.format(name=name, colleague=COLLEAGUE, url=url))
            yield

    def new_workspace(self, name):
        return Remote.provision(self.server, name, "drill@example.com")


def kill_all(processes):
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    wait_for(lambda: not living(processes))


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


@contextlib.contextmanager
def with_s3():
    with _folder() as folder, seaweedfs(folder / "s3") as s3:
        env = {"TEAMLORE_BACKUP_REMOTE": s3.new_bucket("drill")}
        with _serving(folder, env) as server:
            yield Stage(server, storage=s3)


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
    usual = {"TEAMLORE_RATE_LIMIT": "0", "TEAMLORE_PRIVATE_NETWORKS": "127.0.0.1/32"}
    with Server(folder, env=usual | (env or {})) as server:
        # On a first start the model is still being fetched.
        wait_for(lambda: httpx2.get(f"{server.url}/readyz", timeout=60).json()["search"] == "hybrid", 600)
        yield server
