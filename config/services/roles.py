"""The parts of Teamlore that a node can run, and what it must share with the other nodes."""

import argparse
import os
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from config.home import Home
from config.services.console import CannotRun

WEB, WORKER, SCHEDULER = ALL = ("web", "worker", "scheduler")
# Without one of these, a node would make up its own.
SHARED = ("DATABASE_URL", "CELERY_BROKER_URL", "TEAMLORE_SECRET_KEY", "TEAMLORE_URL")


def parse(text: str) -> list[str]:
    roles = [role.strip() for role in text.split(",")]
    if not set(roles) <= set(ALL):
        raise argparse.ArgumentTypeError("give web, worker or scheduler, or several with commas between")
    return roles


@contextmanager
def node_folder() -> Iterator[Home]:
    """A node keeps only locks and a download's log, so it can do without a data folder."""
    _check_what_is_shared()
    if os.environ.get("TEAMLORE_HOME"):
        yield Home.from_environment()
    else:
        with tempfile.TemporaryDirectory(prefix="teamlore-node-") as folder:
            yield Home(Path(folder))


def _check_what_is_shared() -> None:
    if missing := [name for name in SHARED if not os.environ.get(name)]:
        raise CannotRun(f"With --only, set {_listed(missing)}: every node must have the same.")
    if not os.environ["CELERY_BROKER_URL"].startswith("redis"):
        raise CannotRun(
            "With --only, CELERY_BROKER_URL must name a Valkey or a Redis: the nodes count rates in it."
        )


def named(roles: Collection[str]) -> str:
    return _listed([role for role in ALL if role in roles])


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
