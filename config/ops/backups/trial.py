"""Proves a backup by restoring it into a PostgreSQL of its own, and counting what arrives."""

import contextlib
import shutil
from collections.abc import Iterator

import psycopg

from config.home import Home
from config.ops.backups import connections, pg_dump, restore
from config.ops.backups.archive import Reader, member_for
from config.ops.backups.backup import size
from config.ops.services import postgres, processes
from config.ops.services.console import CannotRun, cause
from config.ops.upgrades import databases

FOLDER = "trial"
# What must stay free, since the real database may be on the same disk.
MARGIN_BYTES = 500 * 2**20


def run(file: Reader) -> str:
    """Returns what it held, or raises `CannotRun`."""
    restore.check_files([file])
    return "\n".join(_try(file, name) for name in file.manifest.databases)


def _try(file: Reader, name: str) -> str:
    manifest = file.manifest
    try:
        # Its write-ahead log takes as much again.
        with _scratch(2 * manifest.sizes.get(name, 0)) as url:
            parameters = {key: str(value) for key, value in psycopg.conninfo.conninfo_to_dict(url).items()}
            pg_dump.load(name, file.pieces(member_for(name)), into=parameters)
            with connections.Connection.connect(url) as connection:
                found = pg_dump.count_rows(connection)
    except psycopg.Error as error:
        raise CannotRun(f"The scratch database failed ({cause(error)}); run the check again.") from error
    held = (
        f"{file.path} restores {databases.title(name)}: {sum(found.values()):,} rows in {len(found)} tables"
    )
    if (expected := manifest.rows.get(name)) is None:
        return f"{held}. Teamlore {manifest.teamlore} kept no counts to compare them with."
    if differences := [
        f"{table} has {found.get(table, 'no')} rows and had {expected.get(table, 'none')}"
        for table in sorted(expected.keys() | found.keys())
        if found.get(table) != expected.get(table)
    ]:
        raise CannotRun(
            f"{file.path} does not restore {databases.title(name)} as it was "
            f"({', '.join(differences[:3])}); make a new backup, and check that."
        )
    return f"{held}, each as when it was taken."


def clear_away() -> None:
    """What a check that was killed has left, since no erasure would reach it."""
    if (Home.from_environment().path / FOLDER).exists():
        with contextlib.suppress(CannotRun), _empty_folder():
            pass


@contextlib.contextmanager
def _scratch(needed_bytes: int) -> Iterator[str]:
    with _empty_folder() as scratch:
        disk = scratch.path.parent
        if shutil.disk_usage(disk).free < needed_bytes + MARGIN_BYTES:
            raise CannotRun(
                f"The scratch database needs {size(needed_bytes + MARGIN_BYTES)} free in {disk}; make room."
            )
        with postgres.standalone(scratch, durable=False) as url:
            yield url


@contextlib.contextmanager
def _empty_folder() -> Iterator[Home]:
    home = Home.from_environment()
    if not (lock := processes.acquire(home.subfolder("run") / FOLDER)):
        raise CannotRun("Another backup is being checked; wait until that ends.")
    scratch = Home(home.path / FOLDER)
    with lock:
        try:
            processes.end_leftovers(scratch)
            shutil.rmtree(scratch.path)
            yield scratch
        finally:
            shutil.rmtree(scratch.path, ignore_errors=True)
