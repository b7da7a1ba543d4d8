"""Connections that go round Django and any pooler, as pg_dump's and psql's must."""

import os
from typing import Any

import psycopg
from django.conf import settings

from config import regions
from config.databases import database
from config.services.console import CannotRun, cause
from config.upgrades import places

# Search looks for this name, since an index that it built meanwhile would wait for the backup.
APPLICATION = "teamlore backup"
KEYWORDS = {option.keyword.decode() for option in psycopg.pq.Conninfo.get_defaults()}

Connection = psycopg.Connection[tuple[Any, ...]]


def parameters(name: str) -> dict[str, str]:
    url = os.environ.get(_variable(name), "").strip()
    found = database(url) if url else settings.DATABASES[places.here()[name]]
    named = {"dbname": "NAME", "user": "USER", "password": "PASSWORD", "host": "HOST", "port": "PORT"}
    given = {keyword: found.get(key) for keyword, key in named.items()} | found.get("OPTIONS", {})
    known = {key: str(value) for key, value in given.items() if key in KEYWORDS and value not in (None, "")}
    return known | {"application_name": APPLICATION}


def connect(name: str) -> Connection:
    try:
        address = psycopg.conninfo.make_conninfo(**parameters(name))
        connection = psycopg.connect(address, autocommit=True, prepare_threshold=None)
    except psycopg.Error as error:
        raise CannotRun(f"{places.subject(name)} cannot be reached ({cause(error)}).") from error
    if not os.environ.get(_variable(name)) and _is_pooled(connection):
        connection.close()
        # pg_dump empties the search path for its session, and a pooler would hand that session on.
        raise CannotRun(
            f"{places.subject(name)} is behind a pooler, which pg_dump must not go through; "
            f"set {_variable(name)} to the address of the server itself."
        )
    return connection


def _is_pooled(connection: Connection) -> bool:
    """A pooler makes up the process id that it greets a client with."""
    return connection.execute("SELECT pg_backend_pid()").fetchone() != (connection.info.backend_pid,)


def _variable(name: str) -> str:
    if name == regions.DEFAULT:
        return "TEAMLORE_DIRECT_DATABASE_URL"
    return regions.variable(name, "DIRECT_DATABASE_URL")
