"""How long the fuzzing runs. TEAMLORE_FUZZ_TIMES=50 makes it fifty times as long, and unseeded."""

import os
import signal
from contextlib import contextmanager

import hypothesis
import pytest
from django.db import transaction

TIMES = int(os.environ.get("TEAMLORE_FUZZ_TIMES", "1"))
# Of this process's own CPU, so that a busy machine fails nothing.
HANG_SECONDS = 20


def examples(count):
    return hypothesis.settings(
        max_examples=count * TIMES,
        derandomize=TIMES == 1,
        # A failure is a sample with one or two changes, so shrinking would gain little.
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )


@contextmanager
def no_hang(seconds=HANG_SECONDS):
    usual = signal.signal(signal.SIGPROF, lambda *_: pytest.fail(f"Still at it after {seconds} s of CPU."))
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, usual)


@contextmanager
def one_try():
    """Leaves both databases as they were, so that a failure can be had again."""
    with transaction.atomic(), transaction.atomic(using="region"), no_hang():
        yield
        transaction.set_rollback(True)
        transaction.set_rollback(True, using="region")
