"""The data folder is deleted amid writes, and Teamlore is restored into an empty one from S3."""

import shutil
import time

import httpx2
import psutil

from tests.benchmarks.drill.audit import count
from tests.benchmarks.drill.stages import kill_all
from tests.ops.services.observing import descendants
from tests.support.server import wait_for

# What the scheduler does each minute.
LOOK_AFTER = "from config.ops.backups.tasks import look_after; look_after.delay()"
# What an owner does with the button.
REOPEN = """
from workspaces.actions.workspaces import reopen_workspace
from workspaces.models import Membership
from workspaces.tenancy.actors import Actor
reopen_workspace(actor=Actor.member(Membership.objects.get(role="owner")))
"""
SUCCEEDED = "SELECT count(*) FROM backups_remoteattempt WHERE is_finished AND failure = '' AND "


def strike(stage, clients):
    server, remote = stage.server, clients.remote
    _have_the_worker_send(stage, "kind = 'check'")
    password = stage.run("backup_password").strip()
    doomed = remote.learn("It is erased after the last backup")

    began = time.monotonic()
    stage.run("backup", "--remote")
    stage.run("backup", plain := server.home.path.with_name("plain.zip"))
    markers = [lesson.mark.encode() for lesson in clients.acknowledged_before(began)]
    markers += [server.home.secret_key().encode(), b"teamlore-backup", b"memories_memory"]
    export = httpx2.get(f"{server.url}/api/v1/export", headers=remote.headers, timeout=120).content
    remote.api("DELETE", f"memories/{doomed}")
    _have_the_worker_send(stage, f"kind = 'revocations' AND at > to_timestamp({time.time()})")

    kill_all([psutil.Process(server.process.pid), *descendants(server)])
    server.process.wait()
    shutil.rmtree(server.home.path)
    lost_at = time.monotonic()
    clients.excuse_since(began)

    server.environment["TEAMLORE_BACKUP_PASSWORD"] = password
    stage.run("restore", "--remote")
    server.start()
    stage.run("shell", "-c", REOPEN)
    assert server.status(f"/api/v1/memories/{doomed}", remote.headers) == 404, "An erased memory is back."

    assert stage.storage.find(markers) == [], "The storage holds something in clear."
    stage.storage.put("plain", {"backup.zip": plain.read_bytes(), "export.jsonl": export})
    assert stage.storage.find(markers) == markers, "The search misses markers that are there."
    stage.notes.append(
        f"None of {len(markers)} markers was in the storage; with a plain backup and export put there, all "
        f"were found. The {len(clients.excused)} writes since the last backup began are not counted."
    )
    return lost_at


def _have_the_worker_send(stage, condition):
    def is_sent():
        stage.run("shell", "-c", LOOK_AFTER)
        return count(stage.server, SUCCEEDED + condition)

    wait_for(is_sent, 120)
