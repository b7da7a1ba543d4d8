"""Runs an embedded PostgreSQL for one command, while Teamlore is stopped."""

import contextlib
from collections.abc import Iterable, Iterator

from django.db import connections

from config.home import Home
from config.regions import DEFAULT
from config.services import claim, locks, postgres
from config.services.console import CannotRun
from config.upgrades import places


def folder_of(name: str) -> Home:
    home = Home.from_environment()
    return home if name == DEFAULT else home.region(name)


def exists(name: str) -> bool:
    return (folder_of(name).path / "postgres/data").exists()


@contextlib.contextmanager
def running(name: str) -> Iterator[None]:
    """The caller has claimed the data folder."""
    with contextlib.ExitStack() as stack:
        home = folder_of(name)
        if name != DEFAULT:
            Home.from_environment().subfolder("regions")
            stack.enter_context(claim.data_folder(home))
        stack.enter_context(claim.socket_folder(home))
        stack.enter_context(postgres.running(home))
        yield


@contextlib.contextmanager
def unless_serving(names: Iterable[str]) -> Iterator[None]:
    home = Home.from_environment()
    with contextlib.ExitStack() as stack:
        if places.is_embedded(DEFAULT) and not exists(DEFAULT):
            raise CannotRun(f"The data folder {home.path} has no database; check TEAMLORE_HOME.")
        if places.is_embedded(DEFAULT) and not _is_claimed(home):
            stack.enter_context(claim.data_folder(home))
            for name in names:
                if places.is_embedded(name) and exists(name):
                    stack.enter_context(running(name))
            stack.callback(connections.close_all)
        yield


def _is_claimed(home: Home) -> bool:
    if lock := locks.acquire(home.subfolder("run") / "supervisor"):
        lock.close()
    return not lock
