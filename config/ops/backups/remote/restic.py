"""Runs restic on one place. No call outlasts its time, and no secret is in a command line or an error."""

import json
import os
import re
import shutil
import signal
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from config.home import Home
from config.ops.backups.remote.places import Place
from config.ops.services import programs
from config.ops.services.console import CannotRun
from config.ops.services.processes import Child

FILE = "teamlore-backup"
TAG = "teamlore"

PATIENCE_SECONDS = 120
PRUNE_SECONDS = 1800
SLOWEST_BYTES_A_SECOND = 100_000
# restic would try for a quarter of an hour to open a place, also with a wrong key or name.
FAILED_TO_OPEN, TRIES_TO_OPEN = "Stat(<config/>) returned error", 3
# restic's exit statuses.
MISSING, LOCKED, WRONG_PASSWORD = 10, 11, 12

# Nobody is there to answer ssh, or to notice that it has gone quiet.
SSH_OPTIONS = ("BatchMode=yes", "ConnectTimeout=20", "ServerAliveInterval=15", "ServerAliveCountMax=4")
SECRETS = ("RESTIC_PASSWORD", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
NOISE = re.compile(r"^(Fatal: |subprocess ssh: |.* returned error, retrying after \S+ (Stat: )?)")
REMEDIES = {
    "bucket does not exist": "create the bucket first",
    "Host key verification failed": "connect once with `sftp` as Teamlore's user, to accept the host's key",
    "Permission denied (": "add the public SSH key of Teamlore's user to that account",
}


class Missing(CannotRun):
    """The place can be reached, and has no repository."""


class Locked(CannotRun):
    pass


@dataclass(frozen=True)
class Repository:
    place: Place
    password: str = field(repr=False)

    def create(self) -> None:
        self._run("init")

    def snapshots(self) -> list[dict[str, Any]]:
        return list(json.loads(self._run("snapshots", "--no-lock", f"--tag={TAG}")))

    def upload(self, file: IO[bytes], tags: Iterable[str]) -> None:
        """From a file, not a pipe: restic would take a dead writer's half for the whole."""
        seconds = _seconds_for(os.fstat(file.fileno()).st_size)
        options = ["--stdin", f"--stdin-filename={FILE}", *(f"--tag={tag}" for tag in (TAG, *tags))]
        self._run_locking("backup", *options, stdin=file, seconds=seconds)

    def download(self, snapshot: str, size: int, file: IO[bytes]) -> None:
        self._run("dump", "--no-lock", snapshot, f"/{FILE}", stdout=file, seconds=_seconds_for(size))
        file.seek(0)

    def remove(self, snapshots: Iterable[str]) -> None:
        # Nothing unused stays, since it may hold what has been erased.
        self._run_locking("forget", "--prune", "--max-unused=0", *snapshots, seconds=PRUNE_SECONDS)

    def _run_locking(self, *arguments: str, **options: Any) -> None:
        try:
            self._run(*arguments, **options)
        except Locked:
            # This removes only the lock of a dead process, or one that was not renewed for 30 minutes.
            self._run("unlock")
            self._run(*arguments, **options)

    def _run(
        self,
        *arguments: str,
        stdin: IO[bytes] | None = None,
        stdout: IO[bytes] | None = None,
        seconds: float = 0,
    ) -> bytes:
        program = programs.ensure(Home.from_environment(), "restic") / "restic"
        command = [str(program), "--json", "--quiet", "--no-cache", *arguments]
        if self.place.is_sftp:
            options = " ".join(f"-o{option}" for option in (*self.place.ssh_options, *SSH_OPTIONS))
            command.append(f"--option=sftp.args={options}")
        if stdin:
            stdin.flush()
            os.lseek(stdin.fileno(), 0, os.SEEK_SET)
        with (
            tempfile.TemporaryDirectory(prefix="teamlore-restic-") as folder,
            tempfile.TemporaryFile() as output,
        ):
            child = Child(
                home=Home(Path(folder)),
                name="restic",
                title="restic",
                command=command,
                environment=self._environment(),
                logs_to_file=True,
                # So that it takes its lock away.
                orphan_signal=signal.SIGTERM,
                stop_seconds=2,
            )
            try:
                child.start(stdin=stdin, stdout=stdout or output)
                self._wait(child, seconds or PATIENCE_SECONDS)
            finally:
                child.stop()
            output.seek(0)
            return output.read()

    def _wait(self, child: Child, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while (status := child.wait(0.2)) is None:
            if (said := child.log.read_text(errors="replace")).count(FAILED_TO_OPEN) >= TRIES_TO_OPEN:
                raise self._failure(said)
            if time.monotonic() > deadline:
                raise self._failure(said, f"it did not finish within {seconds:.0f} seconds")
        if status == MISSING:
            raise Missing(f"There is no backup in {self.place}; check the address.")
        if status == WRONG_PASSWORD:
            raise CannotRun(
                f"The backups in {self.place} have another password; set TEAMLORE_BACKUP_PASSWORD to "
                "the one that you saved, or give a new installation a folder of its own."
            )
        if status == LOCKED:
            raise Locked(f"{self.place} is locked by another restic; a dead one's lock ends in 30 minutes.")
        if status:
            raise self._failure(child.log.read_text(errors="replace"))

    def _failure(self, said: str, *reasons: str) -> CannotRun:
        lines = [line for line in map(_message, said.splitlines()) if line]
        # What ssh says comes before restic's own, vaguer words.
        first = next((line for line in lines if any(sign in line for sign in REMEDIES)), None)
        reason = ": ".join([*reasons, *([first] if first else lines[:1])]) or "restic was ended"
        for name, value in self._environment().items():
            if name in SECRETS and value:
                reason = reason.replace(value, "[hidden]")
        remedy = next((text for sign, text in REMEDIES.items() if sign in reason), "check it and its keys")
        return CannotRun(f"{self.place} cannot be used ({reason[:300].rstrip('.')}); {remedy}.")

    def _environment(self) -> dict[str, str]:
        """The operator's own restic, and the keys of another place, have no say."""
        has_key = "AWS_ACCESS_KEY_ID" in self.place.environment
        dropped = ("TEAMLORE_", "DATABASE_URL", "CELERY_", "RESTIC_", *(["AWS_"] if has_key else []))
        environment = {
            name: value
            for name, value in os.environ.items()
            if name == "RESTIC_CACERT" or not name.startswith(dropped)
        }
        if self.place.is_sftp and not shutil.which("ssh"):
            environment["PATH"] = str(programs.ensure(Home.from_environment(), "ssh"))
        own = {"RESTIC_REPOSITORY": self.place.address, "RESTIC_PASSWORD": self.password}
        return environment | self.place.environment | own


def _seconds_for(size: int) -> float:
    return PATIENCE_SECONDS + size / SLOWEST_BYTES_A_SECOND


def _message(line: str) -> str:
    """restic writes JSON, but its warnings and ssh's are plain."""
    try:
        line = json.loads(line)["message"].partition("\n")[0]
    except (ValueError, KeyError, TypeError):
        line = "" if line.startswith("{") else line
    return NOISE.sub("", line).strip()
