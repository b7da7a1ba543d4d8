"""The step that checks the settings and the servers, and migrates the databases."""

import sys
from typing import Any

import django
from django.conf import settings
from django.core import checks
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import DatabaseError, connections
from django.db.migrations.executor import MigrationExecutor
from kombu import Connection

from config.services import steps
from config.services.console import CannotRun, cause
from workspaces.regions import catalogue

OLDEST_PGVECTOR = (0, 8)  # The first whose index goes on scanning until a filter is satisfied.


def prepare() -> dict[str, Any]:
    _load_settings()
    aliases = catalogue.aliases()
    for alias in aliases:
        _check_database(alias)
    _check_broker()
    _check_settings()
    for alias in aliases:
        _migrate(alias)

    # These need the app registry.
    from memories.encoding import nli
    from memories.encoding.choice import chosen
    from memories.encoding.fetching import has_encoder
    from memories.encoding.runtime import GRAPH
    from workspaces.setup import first_owner_link

    return {
        "first_owner_link": first_owner_link(),
        "has_models": has_encoder(chosen()) and nli.is_fetched(),
        "encoder": None if chosen().provider else str(chosen().folder / GRAPH),
    }


def _load_settings() -> None:
    try:
        engines = [database.get("ENGINE", "") for database in settings.DATABASES.values()]
    except (ImproperlyConfigured, ValueError) as error:
        raise CannotRun(f"A setting in the environment cannot be read ({cause(error)}).") from error
    if not all("postgresql" in engine for engine in engines):
        raise CannotRun("DATABASE_URL must name a PostgreSQL database: postgresql://USER:PASSWORD@HOST/NAME.")
    django.setup()


def _check_settings() -> None:
    for problem in checks.run_checks():
        if problem.is_serious() and not problem.is_silenced():
            raise CannotRun(f"{problem.msg} {problem.hint or ''}".strip())


def _check_database(alias: str) -> None:
    connection = connections[alias]
    database = f"The database {connection.settings_dict['NAME']}"
    try:
        connection.ensure_connection()
    except DatabaseError as error:
        raise CannotRun(f"{database} cannot be reached ({cause(error)}); check DATABASE_URL.") from error
    with connection.cursor() as cursor:
        cursor.execute("SHOW server_encoding")
        if (encoding := cursor.fetchone()[0]) != "UTF8":
            raise CannotRun(f"{database} is in {encoding}; create it again with ENCODING 'UTF8'.")
        _check_pgvector(cursor, database)


def _check_pgvector(cursor: Any, database: str) -> None:
    try:
        cursor.execute("CREATE EXTENSION IF NOT EXISTS vector")
    except DatabaseError as error:
        raise CannotRun(
            f"{database} has no pgvector ({cause(error)}); install pgvector on its server "
            "and run `CREATE EXTENSION vector` in it as a superuser."
        ) from error
    cursor.execute("SELECT extversion FROM pg_extension WHERE extname = 'vector'")
    version = cursor.fetchone()[0]
    if tuple(int(part) for part in version.split(".")[:2]) < OLDEST_PGVECTOR:
        raise CannotRun(
            f"{database} has pgvector {version}; install {'.'.join(map(str, OLDEST_PGVECTOR))} or later "
            "and run `ALTER EXTENSION vector UPDATE` in it."
        )


def _check_broker() -> None:
    options = {"socket_connect_timeout": 10}
    try:
        with Connection(settings.CELERY_BROKER_URL, transport_options=options) as broker:
            broker.ensure_connection(max_retries=0)
    except Exception as error:
        # Each transport raises errors of its own.
        raise CannotRun(f"The broker cannot be reached ({cause(error)}); check CELERY_BROKER_URL.") from error


def _migrate(alias: str) -> None:
    executor = MigrationExecutor(connections[alias])
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        print("Migrating the database ...", file=sys.stderr, flush=True)
        call_command("migrate", database=alias, interactive=False, verbosity=0, skip_checks=True)


if __name__ == "__main__":
    steps.answer(prepare)
