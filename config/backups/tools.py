"""pg_dump, pg_restore and psql, from the build that Teamlore installs."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import IO, Any, cast

from config.backups import direct
from config.backups.archive import PIECE
from config.home import Home
from config.services import programs
from config.services.console import CannotRun
from config.upgrades import places

# Vectors hardly compress, and zstd's lowest level gives up on them quickly.
DUMP = ("--format=custom", "--compress=zstd:1", "--lock-wait-timeout=120s", "--no-password")
# The role and the tablespaces may be others now, and only its owner may comment on pgvector.
SCRIPT = ("--file=-", "--single-transaction", "--no-owner", "--no-acl", "--no-comments", "--no-tablespaces")
# Terse, since an error's details quote the row.
RUN = ("--no-psqlrc", "--quiet", "--no-password", "--set=ON_ERROR_STOP=1", "--set=VERBOSITY=terse")
# A parallel build would need more shared memory than a container has.
FOR_INDEXES = b"SET maintenance_work_mem = '256MB'; SET max_parallel_maintenance_workers = 0;\n"
UNKNOWN_BEFORE_17 = b"SET transaction_timeout = 0;\n"


def ensure() -> None:
    programs.ensure(Home.from_environment(), "postgres")


def dump(name: str, snapshot: str) -> Generator[bytes, None, None]:
    with _started("pg_dump", *DUMP, f"--snapshot={snapshot}", on=name) as dumping:
        while piece := dumping.output.read(PIECE):
            yield piece
        dumping.check(f"{places.subject(name)} could not be dumped")


def load(name: str, pieces: Iterable[bytes]) -> None:
    """In one transaction. It goes through psql so that the script can be made to suit an older server."""
    failed = f"{places.subject(name)} could not be restored"
    with (
        ThreadPoolExecutor(1) as background,
        _started("pg_restore", *SCRIPT) as scripting,
        _started("psql", *RUN, f"--output={os.devnull}", on=name) as running,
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
def _started(program: str, *options: str, on: str = "") -> Iterator[Running]:
    executable = programs.ensure(Home.from_environment(), "postgres") / program
    with tempfile.TemporaryFile() as complaints, _addressing(on) as address:
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": complaints}
        with subprocess.Popen([executable, *options], **pipes, **address) as process:
            try:
                yield Running(process, complaints)
            finally:
                process.kill()


@contextlib.contextmanager
def _addressing(name: str) -> Iterator[dict[str, Any]]:
    """Any user can read a command line, so the address goes into a nameless file."""
    parameters = direct.parameters(name) if name else {}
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
