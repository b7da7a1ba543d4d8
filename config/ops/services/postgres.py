"""The embedded PostgreSQL."""

import contextlib
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from config.home import DATABASE_NAME, DATABASE_PORT, DATABASE_USER, Home
from config.ops.services import data_folder, programs
from config.ops.services.account import Account
from config.ops.services.console import CannotRun
from config.ops.services.processes import Child

# The built-in locale knows Unicode's cases, and no upgrade of the system can reorder its indexes.
CLUSTER_OPTIONS = (
    f"--username={DATABASE_USER}",
    "--auth=trust",
    "--encoding=UTF8",
    "--locale=C",
    "--locale-provider=builtin",
    "--builtin-locale=C.UTF-8",
)
SETTINGS = {
    "listen_addresses": "",
    "port": str(DATABASE_PORT),
    # Room for the indexes of 100,000 memories. Only what is used takes memory.
    "shared_buffers": "512MB",
    # Compiling takes longer than any of Teamlore's queries.
    "jit": "off",
    "random_page_cost": "1.5",
    # Even an error's first line can quote a value, so errors are told to the client alone.
    "log_min_messages": "log",
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_statement": "none",
    "log_checkpoints": "off",
}
WITHOUT_DURABILITY = {"fsync": "off", "synchronous_commit": "off", "full_page_writes": "off"}


@contextlib.contextmanager
def standalone(home: Home, *, durable: bool = True) -> Iterator[str]:
    """Runs only the database of a data folder, and yields its URL."""
    with data_folder.data_folder(home), data_folder.socket_folder(home), running(home, durable=durable):
        yield home.database_url()


@contextlib.contextmanager
def running_for_region(home: Home, name: str) -> Iterator[Child]:
    """Each embedded region has a server of its own."""
    home.subfolder("regions")
    folder = home.region(name)
    with data_folder.data_folder(folder), data_folder.socket_folder(folder), running(folder) as server:
        server.title = f"PostgreSQL of the region {name}"
        yield server


@contextlib.contextmanager
def running(home: Home, *, durable: bool = True) -> Iterator[Child]:
    executables = programs.ensure(home, "postgres")
    folder = home.subfolder("postgres").resolve()
    Account.for_services().take_over(folder)
    with data_folder.opened(folder) as descriptor:
        cluster = Cluster(home, executables, folder, descriptor, durable)
        cluster.create_if_missing()
        cluster.check_version()
        server = cluster.server()
        try:
            server.start()
            server.wait_until(cluster.is_ready)
            yield server
        finally:
            server.stop()


@dataclass(frozen=True)
class Cluster:
    home: Home
    executables: Path
    folder: Path
    descriptor: int
    durable: bool

    def create_if_missing(self) -> None:
        if (self.folder / "data").exists():
            return
        # Made under another name, so that an interrupted first start leaves no half of a cluster.
        shutil.rmtree(self.folder / "draft", ignore_errors=True)
        self._run("initdb", "draft", *CLUSTER_OPTIONS, *([] if self.durable else ["--no-sync"]))
        self._run("postgres", "draft", "template1", single_statement=f"CREATE DATABASE {DATABASE_NAME}")
        (self.folder / "draft").rename(self.folder / "data")

    def check_version(self) -> None:
        version = (self.folder / "data/PG_VERSION").read_text().strip()
        if version != programs.POSTGRES_MAJOR:
            raise CannotRun(
                f"The database in {self.folder} was made by PostgreSQL {version}, and this Teamlore runs "
                f"{programs.POSTGRES_MAJOR}; dump it with the Teamlore that made it, and restore it here."
            )

    def server(self) -> Child:
        settings = SETTINGS | {"unix_socket_directories": str(self.home.sockets)}
        if not self.durable:
            settings |= WITHOUT_DURABILITY
        options = [f"--{name}={value}" for name, value in settings.items()]
        return self._child(
            [self.executables / "postgres", "-D", self._way_to("data"), *options],
            before_start=self._forget_last_run,
            # The "fast" shutdown: it ends the sessions and writes a checkpoint.
            stop_signal=signal.SIGINT,
            orphan_signal=signal.SIGINT,
            stop_seconds=60,
        )

    def is_ready(self) -> bool:
        try:
            status = (self.folder / "data/postmaster.pid").read_bytes().splitlines()[7]
        except (FileNotFoundError, IndexError):
            return False
        return status.strip() == b"ready"

    def _forget_last_run(self) -> None:
        # The child's lock has proved that run over, but its process id may be in use again.
        (self.folder / "data/postmaster.pid").unlink(missing_ok=True)
        Path(f"{self.home.database_socket}.lock").unlink(missing_ok=True)

    def _way_to(self, name: str) -> str:
        # Another account cannot walk through the private data folder, but can use an inherited descriptor.
        base = f"/proc/self/fd/{self.descriptor}" if sys.platform == "linux" else self.folder
        return f"{base}/{name}"

    def _run(self, program: str, data: str, *options: str, single_statement: str = "") -> None:
        mode = ["--single", "-c", "exit_on_error=on"] if single_statement else []
        child = self._child([self.executables / program, *mode, "-D", self._way_to(data), *options])
        with tempfile.TemporaryFile() as script:
            script.write(single_statement.encode())
            script.seek(0)
            try:
                child.start(stdin=script)
                if child.wait() != 0:
                    raise child.failure()
            finally:
                child.stop()

    def _child(self, command: list[str | Path], **options: Any) -> Child:
        return Child(
            home=self.home,
            name="postgres",
            title="PostgreSQL",
            command=command,
            # Neither the user's locale and PG* variables nor their secrets are any of its business.
            environment={"LC_ALL": "C", "TZ": "UTC"},
            folder=Path("/"),
            account=Account.for_services(),
            descriptors=[self.descriptor],
            logs_to_file=True,
            **options,
        )
