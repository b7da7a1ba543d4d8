"""Dumps databases, all as of one moment, and loads them."""

import contextlib
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from typing import IO, Any, cast

import psycopg
from django.utils import timezone

from config.home import Home
from config.ops.backups import connections
from config.ops.backups.archive import PIECE
from config.ops.services import programs
from config.ops.services.console import CannotRun, cause
from config.ops.upgrades import databases
from config.regions import DEFAULT

# Vectors hardly compress, and zstd's lowest level gives up on them quickly.
DUMP = ("--format=custom", "--compress=zstd:1", "--lock-wait-timeout=120s", "--no-password")
# The role and the tablespaces may be others now, and only its owner may comment on pgvector.
SCRIPT = ("--file=-", "--single-transaction", "--no-owner", "--no-acl", "--no-comments", "--no-tablespaces")
# Terse, since an error's details quote the row.
RUN = ("--no-psqlrc", "--quiet", "--no-password", "--set=ON_ERROR_STOP=1", "--set=VERBOSITY=terse")
# A parallel build would need more shared memory than a container has.
FOR_INDEXES = b"SET maintenance_work_mem = '256MB'; SET max_parallel_maintenance_workers = 0;\n"
UNKNOWN_BEFORE_17 = b"SET transaction_timeout = 0;\n"

ATTEMPTS = 50
# By hand, because before an upgrade the tables are older than the models.
LAYOUT = {"workspaces_workspace": "id, region", "workspaces_domain": "id", "relocation_move": "id, stage"}
BEGIN = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL idle_in_transaction_session_timeout = 0"

# Those that an extension brought along do not count.
ALL_TABLES = """
    SELECT format('%I.%I', nspname, relname)
    FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE relkind = 'r' AND nspname !~ '^pg_|^information_schema$'
    AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = pg_class.oid AND deptype = 'e')
"""


def ensure() -> None:
    programs.ensure(Home.from_environment(), "postgres")


def dump(name: str, snapshot: str) -> Generator[bytes, None, None]:
    with _started("pg_dump", *DUMP, f"--snapshot={snapshot}", on=connections.parameters(name)) as dumping:
        while piece := dumping.output.read(PIECE):
            yield piece
        dumping.check(f"{databases.subject(name)} could not be dumped")


def count_rows(connection: connections.Connection) -> dict[str, int]:
    tables = [table for (table,) in connection.execute(ALL_TABLES)]
    return {
        table: connection.execute(f"SELECT count(*) FROM ONLY {table}").fetchall()[0][0] for table in tables
    }


def load(name: str, pieces: Iterable[bytes], *, into: dict[str, str] | None = None) -> None:
    """In one transaction. It goes through psql so that the script can be made to suit an older server."""
    failed = f"{databases.subject(name)} could not be restored"
    with (
        ThreadPoolExecutor(1) as background,
        _started("pg_restore", *SCRIPT) as scripting,
        _started("psql", *RUN, f"--output={os.devnull}", on=into or connections.parameters(name)) as running,
    ):
        feeding = background.submit(_feed, pieces, scripting.input)
        with contextlib.suppress(BrokenPipeError), running.input as script:
            script.write(FOR_INDEXES + scripting.output.read(PIECE).replace(UNKNOWN_BEFORE_17, b"", 1))
            shutil.copyfileobj(scripting.output, script, PIECE)
        running.check(failed)
        feeding.result()
        scripting.check(failed)


def _feed(pieces: Iterable[bytes], pipe: IO[bytes]) -> None:
    with contextlib.suppress(BrokenPipeError), pipe:
        pipe.writelines(pieces)


@dataclass(frozen=True)
class Running:
    process: subprocess.Popen[bytes]
    complaints: IO[bytes]

    @property
    def input(self) -> IO[bytes]:
        return cast(IO[bytes], self.process.stdin)

    @property
    def output(self) -> IO[bytes]:
        return cast(IO[bytes], self.process.stdout)

    def check(self, failed: str) -> None:
        if code := self.process.wait():
            self.complaints.seek(0)
            lines = self.complaints.read(PIECE).decode(errors="replace").splitlines()
            reason = next((line for line in lines if "error" in line.lower()), f"exit status {code}")
            raise CannotRun(f"{failed} ({reason.rstrip('.')}).")


@contextlib.contextmanager
def _started(program: str, *options: str, on: dict[str, str] | None = None) -> Iterator[Running]:
    executable = programs.ensure(Home.from_environment(), "postgres") / program
    with tempfile.TemporaryFile() as complaints, _addressing(dict(on or {})) as address:
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": complaints}
        with subprocess.Popen([executable, *options], **pipes, **address) as process:
            try:
                yield Running(process, complaints)
            finally:
                process.kill()


@contextlib.contextmanager
def _addressing(parameters: dict[str, str]) -> Iterator[dict[str, Any]]:
    """Any user can read a command line, so the address goes into a nameless file."""
    environment = os.environ | {"LC_ALL": "C", "PGSERVICE": "teamlore"}
    if "password" in parameters:
        # That file's format could not hold every password.
        environment["PGPASSWORD"] = parameters.pop("password")
    with tempfile.TemporaryFile("w") as file:
        file.writelines(["[teamlore]\n", *(f"{key}={value}\n" for key, value in parameters.items())])
        file.seek(0)
        yield {
            "env": environment | {"PGSERVICEFILE": f"/dev/fd/{file.fileno()}"},
            "pass_fds": [file.fileno()],
        }


# One moment of several databases, for pg_dump to read however long it takes. No transaction spans them, so
# their snapshots are taken within milliseconds, and the control database's last: whatever a region's rows
# name is then in it. If meanwhile a workspace changed its region, a move went on to its next step or a domain
# was deleted, all are taken again.


class Failed(CannotRun):
    """One database is the cause; the others can be backed up without it."""

    def __init__(self, database: str, message: str) -> None:
        super().__init__(message)
        self.database = database


@dataclass(frozen=True)
class Snapshot:
    id: str
    applied: list[str]
    connection: connections.Connection


@dataclass(frozen=True)
class Moment:
    at: datetime
    snapshots: dict[str, Snapshot]
    workspaces: dict[str, str]
    installation: str


@contextlib.contextmanager
def blaming(database: str) -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        raise Failed(
            database, f"{databases.subject(database)} could not be read ({cause(error)})."
        ) from error
    except CannotRun as refusal:
        raise Failed(database, str(refusal)) from refusal


@contextlib.contextmanager
def held(names: Sequence[str]) -> Iterator[Moment]:
    with contextlib.ExitStack() as stack:
        opened = {}
        for name in [*(name for name in names if name != DEFAULT), DEFAULT]:
            with blaming(name):
                opened[name] = stack.enter_context(contextlib.closing(connections.connect(name)))
        for _ in range(ATTEMPTS):
            if moment := _attempt(opened):
                yield moment
                return
            time.sleep(0.05)
        raise Failed(DEFAULT, "Workspaces kept being made or moved while the backup began; try again.")


def _attempt(opened: dict[str, connections.Connection]) -> Moment | None:
    control = opened[DEFAULT]
    for name, connection in opened.items():
        with blaming(name):
            connection.rollback()
    before, at = _layout(control), timezone.now()
    snapshots = {name: _export(name, connection) for name, connection in opened.items()}
    if _layout(control) != before:
        return None
    with blaming(DEFAULT):
        origins = databases.rows(control.cursor(), "backups_origin", "id")
    workspaces = {str(pk): region for pk, region in before["workspaces_workspace"]}
    return Moment(at, snapshots, workspaces, str(origins[0][0]) if origins else "")


def _layout(control: connections.Connection) -> dict[str, set[tuple[Any, ...]]]:
    with blaming(DEFAULT):
        return {
            table: set(databases.rows(control.cursor(), table, wanted)) for table, wanted in LAYOUT.items()
        }


def _export(name: str, connection: connections.Connection) -> Snapshot:
    with blaming(name):
        connection.execute(BEGIN)
        [(snapshot,)] = connection.execute("SELECT pg_export_snapshot()").fetchall()
        state = databases.read_state(connection.cursor())
        if state.is_half_restored:
            raise databases.half_restored(name)
        if not state.applied:
            raise CannotRun(f"{databases.subject(name)} is empty, so there is nothing to back up.")
    return Snapshot(snapshot, sorted(state.applied), connection)
