"""The processes besides PostgreSQL and nginx: Valkey, the web server, the worker and the scheduler."""

import contextlib
import http.client
import signal
import socket
import sys
from collections.abc import Iterator, Mapping, Sequence

from config.home import Home
from config.ops.services import data_folder, node, programs
from config.ops.services.account import Account
from config.ops.services.processes import Child

# Celery's advice against root is a page long, and would come with every start.
CELERY = (sys.executable, "-W", "ignore:You're running the worker with superuser", "-m", "celery")
# The checks have just been run, and would import every view into these processes.
CELERY_ENVIRONMENT = {"CELERY_SKIP_CHECKS": "1"}


def web(home: Home, environment: Mapping[str, str], sockets: Sequence[socket.socket]) -> Child:
    options = ["--config=python:config.ops.services.gunicorn_settings"]
    options += [f"--bind=fd://{each.fileno()}" for each in sockets]
    return Child(
        home=home,
        name="web",
        title="the web server",
        command=[sys.executable, "-m", "gunicorn", *options, "config.wsgi:application"],
        # Otherwise each thread keeps a heap of its own.
        environment={"MALLOC_ARENA_MAX": "2", **environment},
        descriptors=[each.fileno() for each in sockets],
        # Gunicorn has to live long enough to end its workers.
        orphan_signal=signal.SIGTERM,
    )


def worker(home: Home, environment: Mapping[str, str]) -> Child:
    # One process, so one more copy of the model at most; and it has no peers to talk to.
    options = ["--pool=solo", "--without-gossip", "--without-mingle", "--without-heartbeat"]
    return Child(
        home=home,
        name="worker",
        title="the worker",
        command=[*CELERY, "--app=config.celery:app", "--quiet", "worker", *options],
        environment={**environment, **CELERY_ENVIRONMENT},
        gives_way=True,
        stop_seconds=5,  # A task that is cut short is redone from the database.
    )


def scheduler(home: Home, environment: Mapping[str, str]) -> Child:
    if environment.get("CELERY_BROKER_URL"):
        memory = "--scheduler=config.scheduler:SharedScheduler"
    else:
        # The embedded Valkey forgets at each stop, and a nightly sweep that was missed must be made up for.
        memory = f"--schedule={home.subfolder('scheduler') / 'schedule'}"
    return Child(
        home=home,
        name="scheduler",
        title="the scheduler",
        command=[*CELERY, "--app=config.scheduler:app", "--quiet", "beat", memory],
        environment={**environment, **CELERY_ENVIRONMENT},
        stop_seconds=5,
    )


def answers(listener: socket.socket) -> bool:
    connection = http.client.HTTPConnection(*node.from_this_machine(listener), timeout=2)
    try:
        connection.request("GET", "/healthz", headers={"Host": "localhost"})
        connection.getresponse().read()
    except (OSError, http.client.HTTPException):
        return False
    finally:
        connection.close()
    return True


@contextlib.contextmanager
def valkey(home: Home) -> Iterator[Child]:
    # Nothing is saved: every task can be redone from the database.
    settings = {"port": "0", "unixsocket": str(home.broker_socket), "save": "", "loglevel": "warning"}
    options = [word for name, value in settings.items() for word in (f"--{name}", value)]
    server = Child(
        home=home,
        name="valkey",
        title="Valkey",
        command=[programs.ensure(home, "valkey") / "valkey-server", *options],
        environment={"LC_ALL": "C"},
        folder=home.sockets,
        account=Account.for_services(),
        logs_to_file=True,
    )
    try:
        server.start()
        server.wait_until(lambda: data_folder.is_listening(home.broker_socket))
        yield server
    finally:
        server.stop()
