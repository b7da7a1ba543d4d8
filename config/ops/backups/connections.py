"""Reaching a database from a command: round Django and any pooler, or while Teamlore is stopped."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from typing import Any

import psycopg
from django.conf import settings
from django.db import connections

from config.databases import database
from config.home import Home
from config.ops.services import data_folder, postgres, processes
from config.ops.services.console import CannotRun, cause
from config.ops.upgrades import databases
from config.regions import DEFAULT, variable

# Search looks for this name, since an index that it built meanwhile would wait for the backup.
APPLICATION = "teamlore backup"
KEYWORDS = {option.keyword.decode() for option in psycopg.pq.Conninfo.get_defaults()}

Connection = psycopg.Connection[tuple[Any, ...]]


def parameters(name: str) -> dict[str, str]:
    url = os.environ.get(_variable(name), "").strip()
    found = database(url) if url else settings.DATABASES[databases.here()[name]]
    named = {"dbname": "NAME", "user": "USER", "password": "PASSWORD", "host": "HOST", "port": "PORT"}
    given = {keyword: found.get(key) for keyword, key in named.items()} | found.get("OPTIONS", {})
    known = {key: str(value) for key, value in given.items() if key in KEYWORDS and value not in (None, "")}
    return known | {"application_name": APPLICATION}


def connect(name: str) -> Connection:
    try:
        address = psycopg.conninfo.make_conninfo(**parameters(name))
        connection = psycopg.connect(address, autocommit=True, prepare_threshold=None)
    except psycopg.Error as error:
        raise CannotRun(f"{databases.subject(name)} cannot be reached ({cause(error)}).") from error
    if not os.environ.get(_variable(name)) and _is_pooled(connection):
        connection.close()
        # pg_dump empties the search path for its session, and a pooler would hand that session on.
        raise CannotRun(
            f"{databases.subject(name)} is behind a pooler, which pg_dump must not go through; "
            f"set {_variable(name)} to the address of the server itself."
        )
    return connection


def _is_pooled(connection: Connection) -> bool:
    """A pooler makes up the process id that it greets a client with."""
    return connection.execute("SELECT pg_backend_pid()").fetchone() != (connection.info.backend_pid,)


def _variable(name: str) -> str:
    return "TEAMLORE_DIRECT_DATABASE_URL" if name == DEFAULT else variable(name, "DIRECT_DATABASE_URL")


def folder_of(name: str) -> Home:
    home = Home.from_environment()
    return home if name == DEFAULT else home.region(name)


def has_embedded(name: str) -> bool:
    return (folder_of(name).path / "postgres/data").exists()


@contextlib.contextmanager
def running_embedded(name: str) -> Iterator[None]:
    """The caller has claimed the data folder."""
    home = Home.from_environment()
    if name == DEFAULT:
        with data_folder.socket_folder(home), postgres.running(home):
            yield
    else:
        with postgres.running_for_region(home, name):
            yield


@contextlib.contextmanager
def unless_serving(names: Iterable[str]) -> Iterator[None]:
    home = Home.from_environment()
    with contextlib.ExitStack() as stack:
        if databases.is_embedded(DEFAULT) and not has_embedded(DEFAULT):
            raise CannotRun(f"The data folder {home.path} has no database; check TEAMLORE_HOME.")
        if databases.is_embedded(DEFAULT) and not _is_claimed(home):
            stack.enter_context(data_folder.data_folder(home))
            for name in names:
                if databases.is_embedded(name) and has_embedded(name):
                    stack.enter_context(running_embedded(name))
            stack.callback(connections.close_all)
        yield


def _is_claimed(home: Home) -> bool:
    if lock := processes.acquire(home.subfolder("run") / "supervisor"):
        lock.close()
    return not lock
