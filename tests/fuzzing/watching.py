"""What a piece of work costs a running server."""

import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil

from tests.fuzzing.wire import MEGABYTE


@dataclass
class Cost:
    seconds: float = 0
    cpu_seconds: float = 0
    # The most by which one process grew.
    megabytes: int = 0

    def __str__(self):
        return f"{self.seconds:6.2f} s, {self.cpu_seconds:6.2f} s of CPU, {self.megabytes:4} MB"


def processes(server_pid, program):
    return [one for one in psutil.Process(server_pid).children(recursive=True) if _runs(one, program)]


@contextmanager
def watch(watched):
    cost, done = Cost(), threading.Event()
    before = {one: one.memory_info().rss for one in watched}

    def sample():
        while not done.wait(0.01):
            grown = max(one.memory_info().rss - rss for one, rss in before.items())
            cost.megabytes = max(cost.megabytes, grown // MEGABYTE)

    sampler = threading.Thread(target=sample, daemon=True)
    sampler.start()
    began, cpu = time.monotonic(), _cpu_seconds(watched)
    try:
        yield cost
    finally:
        cost.seconds, cost.cpu_seconds = time.monotonic() - began, _cpu_seconds(watched) - cpu
        done.set()
        sampler.join()


def _runs(process, program):
    with suppress(psutil.Error):
        return program in " ".join(process.cmdline())
    return False


def _cpu_seconds(watched):
    return sum(sum(one.cpu_times()[:2]) for one in watched)
