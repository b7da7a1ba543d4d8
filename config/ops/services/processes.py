"""The supervisor's children: starting, watching and ending them."""

import contextlib
import ctypes
import fcntl
import json
import logging
import os
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, BinaryIO

import psutil

from config.home import Home
from config.ops.monitoring import log_settings, logs
from config.ops.services import priority
from config.ops.services.account import Account
from config.ops.services.console import CannotRun, cause, say

PATIENCE_SECONDS = 20

PR_SET_PDEATHSIG = 1
LOG_LIMIT_BYTES = 5_000_000
# Python children run here, so that no `config` folder in the user's directory is imported instead.
PACKAGE_ROOT = Path(__file__).resolve().parents[3]

FIRST_DELAY_SECONDS = 0.5
LONGEST_DELAY_SECONDS = 30
# A child that has lived this long is not failing over and over.
STEADY_SECONDS = 60
# Less than one file of PostgreSQL's write-ahead log.
FULL_BYTES = 16 * 2**20


# File locks, which the kernel releases when their last holder ends, however it ends. A child inherits a lock
# and hands it on to all that it forks. A free lock therefore proves that none of them is left, which a
# recorded process id cannot: ids are reused, and zombies keep theirs.


def acquire(path: Path) -> BinaryIO | None:
    """The locked file, or None if another holds it. Closing the file gives up this process's hold."""
    file = os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "wb")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file


def seize(path: Path) -> BinaryIO:
    """Acquires a child's lock, ending whatever its last run left behind."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (file := acquire(path)):
        if time.monotonic() > deadline:
            raise CannotRun(f"A process from an earlier start still holds {path}; end it and start again.")
        _kill_holders(path.resolve())
        time.sleep(0.05)
    return file


def _kill_holders(path: Path) -> None:
    holders = _holders(path)
    if not holders and os.geteuid() == 0:
        with Account.for_services().acting():
            holders = _holders(path)
    for process in holders:
        with contextlib.suppress(psutil.Error):
            process.kill()


def _holders(path: Path) -> list[psutil.Process]:
    return [process for process in psutil.process_iter() if _holds(process, path)]


def _holds(process: psutil.Process, path: Path) -> bool:
    with contextlib.suppress(OSError, psutil.Error):
        if sys.platform != "linux":
            return any(file.path == str(path) for file in process.open_files())
        # psutil would look at the file itself, which the servers' account cannot reach.
        return any(_writes_to(link, path) for link in Path(f"/proc/{process.pid}/fd").iterdir())
    return False


def _writes_to(link: Path, path: Path) -> bool:
    """A mere reader, such as a backup, is no child of ours."""
    try:
        return link.readlink() == path and bool(link.lstat().st_mode & stat.S_IWUSR)
    except FileNotFoundError:
        return False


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
    gives_way: bool = False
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
        with seize(self._lock) as lock:
            if self.before_start:
                self.before_start()
            with self._open_log() if self.logs_to_file else contextlib.nullcontext() as log:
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
                    preexec_fn=self._before_exec(),
                    **self._credentials(),
                )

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
        seize(self._lock).close()

    @property
    def _lock(self) -> Path:
        return self.home.subfolder("run") / f"{self.name}.child"

    def _before_exec(self) -> Callable[[], None]:
        tie = _tie_to_parent(self.orphan_signal)

        def prepare() -> None:
            if tie:
                tie()
            if self.gives_way:
                priority.give_way()

        return prepare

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
        seize(lock).close()


def _tie_to_parent(orphan_signal: signal.Signals) -> Callable[[], None] | None:
    if sys.platform != "linux":
        return None
    prctl, parent = ctypes.CDLL(None).prctl, os.getpid()

    def tie() -> None:
        prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(orphan_signal))
        if os.getppid() != parent:  # It died before the line above took effect.
            os._exit(1)

    return tie


class Restarter:
    def __init__(self, child: Child) -> None:
        self._child = child
        self._started_at = time.monotonic()
        self._delay = 0.0
        self._due_at: float | None = None

    def tend(self) -> None:
        try:
            if self._due_at is not None:
                if time.monotonic() >= self._due_at:
                    self._started_at, self._due_at = time.monotonic(), None
                    self._child.start()
            elif (code := self._child.exit_code()) is not None:
                self._child.stop()
                self._schedule(f"was ended by signal {-code}" if code < 0 else f"ended with status {code}")
        except (CannotRun, OSError) as error:
            self._schedule(f"could not start ({cause(error)})")

    def _schedule(self, what_happened: str) -> None:
        if time.monotonic() - self._started_at > STEADY_SECONDS:
            self._delay = 0
        self._delay = min(max(self._delay * 2, FIRST_DELAY_SECONDS), LONGEST_DELAY_SECONDS)
        self._due_at = time.monotonic() + self._delay
        title = self._child.title[0].upper() + self._child.title[1:]
        _report(f"{title} {what_happened}{_hint(self._child)}; starting it again in {self._delay:g} s.")


def _hint(child: Child) -> str:
    # Its log would have no room to say so.
    with contextlib.suppress(OSError):
        if shutil.disk_usage(child.home.path).free < FULL_BYTES:
            return f" (the disk of {child.home.path} is full)"
    return f" (see {child.log})" if child.logs_to_file else ""


def _report(text: str) -> None:
    record = logging.LogRecord(__name__, logging.WARNING, __file__, 0, text, None, None)
    say(logs.Json().format(record) if log_settings.log_format() == "json" else text)


# One-off work that runs in a child, so that its imports do not stay in the supervisor's memory.


def run(home: Home, name: str, *arguments: str, environment: Mapping[str, str] | None = None) -> Any:
    """Runs the module `config.ops.services.NAME`, and returns or raises what it gave to `answer`."""
    child = Child(
        home=home,
        name=name,
        title="Teamlore",
        command=[sys.executable, "-m", f"config.ops.services.{name}", *arguments],
        environment=environment,
    )
    with tempfile.TemporaryFile() as output:
        try:
            child.start(stdout=output)
            child.wait()
        finally:
            child.stop()
        output.seek(0)
        last_line = output.read().rstrip().rpartition(b"\n")[2]
    try:
        outcome = json.loads(last_line)
    except ValueError:
        raise child.failure() from None
    if "refusal" in outcome:
        raise CannotRun(outcome["refusal"])
    return outcome["result"]


def answer(work: Callable[[], Any]) -> None:
    try:
        outcome = {"result": work()}
    except CannotRun as refusal:
        outcome = {"refusal": str(refusal)}
    print(f"\n{json.dumps(outcome)}", flush=True)
