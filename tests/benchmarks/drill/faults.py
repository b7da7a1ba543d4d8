"""What goes wrong. A fault is over when its function returns, or at the time that it returns."""

import contextlib
import errno
import re
import shutil
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import psutil
import psycopg
import redis

from tests.benchmarks.drill import lost_machine, stages
from tests.ops.services.observing import child, descendants, sql
from tests.support.server import wait_for

HANG_SECONDS = 25


@dataclass(frozen=True)
class Fault:
    name: str
    title: str
    strike: Callable
    stage: Callable = stages.ordinary
    # Whether every request should succeed all the same.
    is_unfelt: bool = False


def kill(*names):
    def strike(stage, clients):
        stages.kill_all([wait_for(partial(child, stage.server, name)) for name in names])

    return strike


def kill_a_backend(stage, clients):
    """As the kernel does when memory runs out. PostgreSQL then ends every session and recovers."""
    backends = child(stage.server, "postgres").children()
    stages.kill_all([next(one for one in backends if "teamlore teamlore" in " ".join(one.cmdline()))])


def kill_the_supervisor_too(stage, clients):
    server = stage.server
    stages.kill_all([psutil.Process(server.process.pid), *descendants(server)])
    server.process.wait()
    killed_at = time.monotonic()
    server.start()  # As systemd would.
    return killed_at


def wipe_the_broker(stage, clients):
    with _worker_held(stage) as broker:
        broker.flushall()


def wipe_the_broker_at_the_end(stage, clients):
    """No later write asks for the work again: a task already taken, or a sweep, must find it."""
    with _worker_held(stage) as broker:
        clients.finish()
        broker.flushall()


@contextlib.contextmanager
def _worker_held(stage):
    """Until tasks wait in the broker."""
    worker = child(stage.server, "worker")
    with redis.Redis(unix_socket_path=str(stage.server.home.broker_socket)) as broker:
        worker.suspend()
        try:
            wait_for(lambda: broker.llen("celery"))
            yield broker
        finally:
            worker.resume()


def fill_the_disk(stage, clients):
    with _full(stage):
        wait_for(lambda: sum("disk is full" in one.detail for one in clients.attempts) >= 10)


def fill_the_disk_until_a_panic(stage, clients):
    with _full(stage):
        # Uses up the write-ahead log's ready-made files, as more writes would in time.
        with contextlib.suppress(psycopg.OperationalError):
            for _ in range(stages.DISK_MEGABYTES):
                sql(
                    stage.server.home.database_url(),
                    "SELECT pg_logical_emit_message(true, '', repeat('x', 2000000))",
                )
        wait_for(lambda: re.search("PostgreSQL ended.* is full", stage.server.output()))
        kill("web", "worker", "scheduler", "valkey")(stage, clients)
        time.sleep(5)


def hang_the_encoder(stage, clients):
    stage.endpoint.faults = ["hang"] * 10_000
    time.sleep(HANG_SECONDS)
    # The calls that hang go on hanging.
    stage.endpoint.faults = []


@contextlib.contextmanager
def _full(stage):
    disk = stage.server.home.path
    assert disk.is_mount(), "Only the drill's own small disk may be filled."
    ballast, is_over = disk / "ballast", threading.Event()

    def keep_full():
        with ballast.open("wb", buffering=0) as file:
            while not is_over.is_set():
                try:
                    file.write(bytes(2**20))
                except OSError as error:
                    assert error.errno == errno.ENOSPC  # noqa: PT017
                    is_over.wait(0.01)

    (filler := threading.Thread(target=keep_full)).start()
    try:
        wait_for(lambda: shutil.disk_usage(disk).free == 0)
        yield
    finally:
        is_over.set()
        filler.join()
        ballast.unlink()


FAULTS = [
    Fault("none", "None", lambda stage, clients: None, is_unfelt=True),
    Fault("web", "`kill -9` of the web server", kill("web")),
    Fault("worker", "`kill -9` of the worker", kill("worker"), is_unfelt=True),
    Fault("postgres", "`kill -9` of PostgreSQL", kill("postgres")),
    Fault("backend", "`kill -9` of one PostgreSQL backend", kill_a_backend),
    Fault("broker", "`kill -9` of the broker", kill("valkey"), is_unfelt=True),
    Fault("wipe", "The broker wiped", wipe_the_broker, is_unfelt=True),
    Fault("last-wipe", "The broker wiped after the last write", wipe_the_broker_at_the_end, is_unfelt=True),
    Fault(
        "children",
        "`kill -9` of all but the supervisor",
        lambda stage, clients: stages.kill_all(descendants(stage.server)),
    ),
    Fault("everything", "`kill -9` of everything", kill_the_supervisor_too),
    Fault("disk", "A full disk", fill_the_disk, stages.on_a_small_disk),
    Fault(
        "panic",
        "A full disk, PostgreSQL panics, the rest is killed",
        fill_the_disk_until_a_panic,
        stages.on_a_small_disk,
    ),
    Fault(
        "encoder",
        f"The remote encoder hangs for {HANG_SECONDS} s",
        hang_the_encoder,
        stages.with_a_remote_encoder,
        is_unfelt=True,
    ),
    Fault("machine", "The data folder deleted, and restored from S3", lost_machine.strike, stages.with_s3),
]
