"""One process that the supervisor starts, with all that it forks."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from config.home import Home
from config.services import locks
from config.services.account import Account
from config.services.console import CannotRun

PR_SET_PDEATHSIG = 1
LOG_LIMIT_BYTES = 5_000_000
# Python children run here, so that no `config` folder in the user's directory is imported instead.
PACKAGE_ROOT = Path(__file__).resolve().parents[2]


@dataclass(kw_only=True)
class Child:
    home: Home
    name: str
    title: str
    command: Sequence[str | Path]
    environment: Mapping[str, str] | None = None
    folder: Path = PACKAGE_ROOT
    account: Account | None = None
    descriptors: Sequence[int] = ()
    umask: int = 0o077
    logs_to_file: bool = False
    stop_signal: signal.Signals = signal.SIGTERM
    stop_seconds: float = 10
    # What the child gets if the supervisor is killed, when nobody is left to insist.
    orphan_signal: signal.Signals = signal.SIGKILL
    before_start: Callable[[], None] | None = None
    _process: subprocess.Popen[bytes] | None = None

    @property
    def log(self) -> Path:
        return self.home.path / "logs" / f"{self.name}.log"

    def start(self, *, stdin: IO[bytes] | None = None, stdout: IO[bytes] | None = None) -> None:
        with locks.seize(self._lock) as lock:
            if self.before_start:
                self.before_start()
            log = self._open_log() if self.logs_to_file else None
            try:
                self._process = subprocess.Popen(
                    self.command,
                    env=self.environment,
                    cwd=self.folder,
                    stdin=stdin or subprocess.DEVNULL,
                    # Problems go to standard error; the rest is banners and farewells.
                    stdout=stdout or log or subprocess.DEVNULL,
                    stderr=log,
                    pass_fds=(lock.fileno(), *self.descriptors),
                    umask=self.umask,
                    # Ctrl-C then reaches only the supervisor, which stops its children in order.
                    start_new_session=True,
                    preexec_fn=_tie_to_parent(self.orphan_signal),
                    **self._credentials(),
                )
            finally:
                if log:
                    log.close()

    def exit_code(self) -> int | None:
        return self._process.poll() if self._process else None

    def wait(self, seconds: float | None = None) -> int | None:
        """The exit code, or None if the child is still running after that time."""
        try:
            return self._process.wait(seconds) if self._process else None
        except subprocess.TimeoutExpired:
            return None

    def wait_until(self, is_ready: Callable[[], bool]) -> None:
        # No deadline: recovery after a crash takes as long as it takes, and Ctrl-C still works.
        while not is_ready():
            if self.exit_code() is not None:
                raise self.failure()
            time.sleep(0.02)

    def failure(self) -> CannotRun:
        where = f"in {self.log}" if self.logs_to_file else "above"
        return CannotRun(f"Could not start {self.title}; the reason is {where}.")

    def stop(self) -> None:
        if not self._process:
            return
        self._process.send_signal(self.stop_signal)
        if self.wait(self.stop_seconds) is None:
            self._process.kill()
            self.wait()
        self._process = None
        locks.seize(self._lock).close()

    @property
    def _lock(self) -> Path:
        return self.home.subfolder("run") / f"{self.name}.child"

    def _credentials(self) -> dict[str, Any]:
        if self.account and self.account.is_another:
            return {"user": self.account.uid, "group": self.account.gid, "extra_groups": []}
        return {}

    def _open_log(self) -> IO[bytes]:
        self.home.subfolder("logs")
        if self.log.exists() and self.log.stat().st_size > LOG_LIMIT_BYTES:
            self.log.replace(self.log.with_suffix(".old"))
        return self.log.open("ab")


def end_leftovers(home: Home) -> None:
    """Ends whatever a killed supervisor left running on this data folder."""
    for lock in home.subfolder("run").glob("*.child"):
        locks.seize(lock).close()


def _tie_to_parent(orphan_signal: signal.Signals) -> Callable[[], None] | None:
    if sys.platform != "linux":
        return None
    prctl, parent = ctypes.CDLL(None).prctl, os.getpid()

    def tie() -> None:
        prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(orphan_signal))
        if os.getppid() != parent:  # It died before the line above took effect.
            os._exit(1)

    return tie
