"""`teamlore serve`: starts everything in order, keeps it running, and stops it in reverse."""

import argparse
import contextlib
import os
import signal
import socket
import tempfile
import time
from collections.abc import Collection
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from config import regions, settings_file
from config.home import Home, cache_folder
from config.ops.services import children, data_folder, front, last_run_settings, node, postgres
from config.ops.services.console import say
from config.ops.services.model_fetch import ModelFetch
from config.ops.services.processes import Child, Restarter, run

DESCRIPTION = "Runs Teamlore: its database, broker, web server, worker and scheduler."
METRICS_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="where to listen (default: %(default)s)")
    parser.add_argument("--port", default=8000, type=_port, help="default: %(default)s; 0 takes a free one")
    parser.add_argument(
        "--only",
        type=node.parse_roles,
        action="extend",
        default=[],
        metavar="ROLE[,ROLE]",
        help="be a node that runs only web, worker or scheduler, on servers that it shares with others",
    )


def serve(host: str, port: int, only: Collection[str] = ()) -> None:
    _stop_on_signals()
    with contextlib.suppress(KeyboardInterrupt), ExitStack() as stack:
        try:
            tended = _start(host, port, only, stack)
            while True:
                time.sleep(0.2)
                for each in tended:
                    each.tend()
        except KeyboardInterrupt:
            say("\nStopping Teamlore ...")


def _start(host: str, port: int, only: Collection[str], stack: ExitStack) -> list[Restarter | ModelFetch]:
    wanted = only or node.ALL
    home = stack.enter_context(node.node_folder()) if only else Home.from_environment()
    stack.enter_context(data_folder.data_folder(home))
    listener = stack.enter_context(node.reserve(host, port)) if node.WEB in wanted else None
    environment = _environment(home, host, listener) | {METRICS_FOLDER: _metrics_folder(stack)}
    url = environment["TEAMLORE_URL"]

    manner = f"as {node.describe_roles(only)}" if only else f"with its data in {home.path}"
    say(f"Starting Teamlore {manner}")
    if not only:
        settings_file.create(home)
        say(f"Its settings are in {settings_file.path()}")
    stack.enter_context(last_run_settings.published(home))
    last_run_settings.warn_of_dropped_databases(home)
    servers = _start_embedded_servers(home, stack)
    prepared = run(home, "prepare", environment=environment)
    if not only:
        home.remember_url(url)
        last_run_settings.remember(home)

    model = ModelFetch(home, environment, prepared["encoder"] and Path(prepared["encoder"]))
    stack.callback(model.stop)
    if not prepared["has_models"] and set(wanted) != {node.SCHEDULER}:
        model.start()

    processes = _start_application(home, environment, listener, prepared, wanted, stack)
    say(_welcome(url, prepared["first_owner_link"]) if listener else "Teamlore is ready.")
    return [model, *(Restarter(child) for child in (*servers, *processes))]


def _start_embedded_servers(home: Home, stack: ExitStack) -> list[Child]:
    servers = {"DATABASE_URL": postgres.running, "CELERY_BROKER_URL": children.valkey}
    needed = [running for variable, running in servers.items() if not os.environ.get(variable)]
    if needed:
        stack.enter_context(data_folder.socket_folder(home))
    started = [stack.enter_context(running(home)) for running in needed]
    embedded = [region.name for region in regions.declared() if region.is_embedded]
    return [*started, *(stack.enter_context(postgres.running_for_region(home, name)) for name in embedded)]


def _start_application(
    home: Home,
    environment: dict[str, str],
    listener: socket.socket | None,
    prepared: dict[str, Any],
    wanted: Collection[str],
    stack: ExitStack,
) -> list[Child]:
    makers = {node.WORKER: children.worker, node.SCHEDULER: children.scheduler}
    background = [make(home, environment) for role, make in makers.items() if role in wanted]
    for child in background:
        stack.callback(child.stop)
    # The web server has the processor to itself until it answers.
    web = _start_web(home, environment, listener, prepared, stack) if listener else []
    for child in background:
        child.start()
    return [*web, *background]


def _start_web(
    home: Home,
    environment: dict[str, str],
    listener: socket.socket,
    prepared: dict[str, Any],
    stack: ExitStack,
) -> list[Child]:
    lanes = stack.enter_context(front.lanes(in_memory=prepared["relays"]))
    web, nginx = (
        children.web(home, environment, lanes.sockets),
        front.nginx(home, listener, lanes, prepared["routes"]),
    )
    for child in (web, nginx):
        stack.callback(child.stop)
        child.start()
    nginx.wait_until(lambda: front.has_started(lanes))
    web.wait_until(lambda: children.answers(listener))
    return [web, nginx]


def _environment(home: Home, host: str, listener: socket.socket | None) -> dict[str, str]:
    url = os.environ.get("TEAMLORE_URL", "").rstrip("/")
    hosts = [os.environ.get("TEAMLORE_ALLOWED_HOSTS", "")]
    if listener:
        url = url or node.url(host, listener)
        hosts += node.host_names(listener)
    return {
        **os.environ,
        # Absolute, because the children run in another directory.
        "TEAMLORE_HOME": str(home.path),
        "TEAMLORE_CACHE": str(cache_folder()),
        "TEAMLORE_URL": url,
        "TEAMLORE_ALLOWED_HOSTS": ",".join(filter(None, hosts)),
    }


def _metrics_folder(stack: ExitStack) -> str:
    """Not in the data folder: a process that counts in a file on a full disk is killed."""
    if named := os.environ.get(METRICS_FOLDER):
        Path(named).mkdir(mode=0o700, parents=True, exist_ok=True)
        return str(Path(named).resolve())
    return stack.enter_context(tempfile.TemporaryDirectory(prefix="teamlore-metrics-"))


def _welcome(url: str, first_owner_link: str | None) -> str:
    lines = ["", f"Teamlore is ready at {url}", ""]
    if first_owner_link:
        lines += ["Open this one-time link to become its first owner:", f"  {first_owner_link}", ""]
    return "\n".join([*lines, "Ctrl-C stops it."])


def _stop_on_signals() -> None:
    def interrupt(*_: object) -> None:
        # A second Ctrl-C must not cut the orderly stop short.
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    for number in STOP_SIGNALS:
        under_nohup = number == signal.SIGHUP and signal.getsignal(number) == signal.SIG_IGN
        if not under_nohup:
            signal.signal(number, interrupt)


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) <= 65535):
        raise argparse.ArgumentTypeError("a port is a number from 0 to 65535")
    return int(text)
