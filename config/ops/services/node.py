"""Where a node listens, and which parts of Teamlore it runs."""

import argparse
import errno
import ipaddress
import os
import socket
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from config.home import Home
from config.ops.services.console import CannotRun

WEB, WORKER, SCHEDULER = ALL = ("web", "worker", "scheduler")
# Without one of these, a node would make up its own.
SHARED = ("DATABASE_URL", "CELERY_BROKER_URL", "TEAMLORE_SECRET_KEY", "TEAMLORE_URL")


def reserve(host: str, port: int) -> socket.socket:
    """A bound socket for the web server to inherit.

    Binding first reports a taken port before any slow work, and keeps the port across restarts.
    """
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    try:
        # On for binding, to get past the last run's closed connections; then off, to keep others out.
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host.strip("[]"), port))
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 0)
    except OSError as error:
        listener.close()
        if error.errno == errno.EADDRINUSE:
            raise CannotRun(f"Port {port} is already in use; choose another with --port.") from error
        raise CannotRun(
            f"Cannot listen on {host}, port {port} ({error.strerror}); choose another --host or --port."
        ) from error
    return listener


def url(host: str, listener: socket.socket) -> str:
    bound, port = listener.getsockname()[:2]
    if ipaddress.ip_address(bound).is_unspecified:
        host = next((each for each in _addresses() if _is_for_others(each)), "127.0.0.1")
    return f"http://{_in_url(host)}:{port}"


def host_names(listener: socket.socket) -> list[str]:
    """What a request may give as its Host, besides the loopback names and the host of the URL."""
    bound = listener.getsockname()[0]
    if ipaddress.ip_address(bound).is_loopback:
        return [_in_url(bound)]
    name = socket.gethostname()
    return [name, f"{name}.local", *(_in_url(each) for each in _addresses())]


def from_this_machine(listener: socket.socket) -> tuple[str, int]:
    bound, port = listener.getsockname()[:2]
    return {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(bound, bound), port


def _addresses() -> list[str]:
    """Those of the interfaces that are up, IPv4 first."""
    up = {name for name, interface in psutil.net_if_stats().items() if interface.isup}
    entries = [entry for name, each in psutil.net_if_addrs().items() if name in up for entry in each]
    return [
        entry.address.partition("%")[0]
        for family in (socket.AF_INET, socket.AF_INET6)
        for entry in entries
        if entry.family == family
    ]


def _is_for_others(address: str) -> bool:
    parsed = ipaddress.ip_address(address)
    return parsed.version == 4 and not (parsed.is_loopback or parsed.is_link_local)


def _in_url(host: str) -> str:
    return f"[{host.strip('[]')}]" if ":" in host else host


def parse_roles(text: str) -> list[str]:
    roles = [role.strip() for role in text.split(",")]
    if not set(roles) <= set(ALL):
        raise argparse.ArgumentTypeError("give web, worker or scheduler, or several with commas between")
    return roles


@contextmanager
def node_folder() -> Iterator[Home]:
    """A node keeps only locks and a download's log, so it can do without a data folder."""
    if missing := [name for name in SHARED if not os.environ.get(name)]:
        raise CannotRun(f"With --only, set {_listed(missing)}: every node must have the same.")
    if not os.environ["CELERY_BROKER_URL"].startswith("redis"):
        raise CannotRun(
            "With --only, CELERY_BROKER_URL must name a Valkey or a Redis: the nodes count rates in it."
        )
    if os.environ.get("TEAMLORE_HOME"):
        yield Home.from_environment()
    else:
        with tempfile.TemporaryDirectory(prefix="teamlore-node-") as folder:
            yield Home(Path(folder))


def describe_roles(roles: Collection[str]) -> str:
    return _listed([role for role in ALL if role in roles])


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
