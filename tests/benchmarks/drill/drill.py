"""Breaks a real server while agents write to it, and prints what came of it.

python -m tests.benchmarks.drill.drill [FAULT...]

Four writers, two over REST and two over MCP, repeat each request until it is acknowledged, while a fifth
client searches. Afterwards each acknowledged memory must be stored once, have its vector, and be found. Times
count from the end of the fault. The full disk needs root, to mount a tmpfs.
"""

import argparse
import itertools
import random
import sys
import time
from collections import Counter
from dataclasses import dataclass

from tests.benchmarks.drill.audit import audit, broken
from tests.benchmarks.drill.clients import Attempt, Clients
from tests.benchmarks.drill.curator import Promise
from tests.benchmarks.drill.faults import FAULTS, Fault
from tests.benchmarks.drill.stages import COLLEAGUE, CannotStage
from tests.support.server import wait_for

WRITES_AROUND = 25
# A delivery whose worker was killed is taken up again after two minutes.
PROMISE_SECONDS = 150
HEADINGS = (
    "Fault",
    "Memories acknowledged",
    "Other writes",
    "Lost",
    "Doubled",
    "Not searchable",
    "Writes work after",
    "All indexed after",
    "Slowest answer",
    "Failures that clients saw",
)


@dataclass
class Result:
    fault: Fault
    attempts: list[Attempt]
    acknowledged: int
    seconds_to_write: float | None
    seconds_to_index: float
    lost: int
    doubled: int
    unsearchable: int
    # The curator's promises: how many, and those that were not kept or were kept twice.
    promised: int
    unkept: list[Promise]
    repeated: list[Promise]

    @property
    def failures(self):
        return [one for one in self.attempts if not one.has_worked]

    @property
    def problems(self):
        """A client may be cut off, or be told when to come back. Anything else is the server's fault."""
        wrong = {
            f"{one.outcome} {one.detail}"
            for one in self.failures
            if self.fault.is_unfelt or not (one.outcome == "no connection" or one.retry_after)
        }
        harm = {"lost": self.lost, "doubled": self.doubled, "not searchable": self.unsearchable}
        wrong |= {f"lost: {one.what} ({one.query})" for one in self.unkept}
        wrong |= {f"doubled: {one.what} ({one.query})" for one in self.repeated}
        return [*(f"{count} {what}" for what, count in harm.items() if count), *sorted(wrong)]

    @property
    def cells(self):
        seen = Counter(one.outcome + " (disk full)" * ("disk is full" in one.detail) for one in self.failures)
        slowest = max(one.ended - one.began for one in self.attempts)
        times = self.seconds_to_write, self.seconds_to_index, slowest
        harm = self.lost + len(self.unkept), self.doubled + len(self.repeated), self.unsearchable
        return [
            self.fault.title,
            *map(str, (self.acknowledged, self.promised, *harm)),
            *(f"{seconds:.1f} s" if seconds else "–" for seconds in times),
            ", ".join(f"{count} × {outcome}" for outcome, count in sorted(seen.items())) or "none",
        ]


def run(fault, stage, remote, writes_around=WRITES_AROUND, colleague=None):
    with Clients(remote, fault.name, colleague) as clients:
        clients.wait_for_writes(writes_around, since=0)
        if colleague:
            # One whole round first, and then a part of the next, so that faults meet different steps.
            steps = random.Random(fault.name).randrange(12, 24)
            wait_for(lambda: len(clients.promises) >= steps, 120)
        over_at = fault.strike(stage, clients) or time.monotonic()
        first = None if clients.have_finished else clients.wait_for_writes(writes_around, since=over_at)
    wait_for(lambda: _is_indexed(remote), 180)
    indexed_at = time.monotonic()
    times = first and first.ended - over_at, indexed_at - over_at
    unkept, repeated = broken(remote.server, clients.promises, PROMISE_SECONDS)
    harm = audit(remote, clients.acknowledged, clients.excused)
    harm |= {"promised": len(clients.promises), "unkept": unkept, "repeated": repeated}
    return Result(fault, clients.attempts, len(clients.acknowledged.keys() - clients.excused), *times, **harm)


def _is_indexed(remote):
    time.sleep(0.2)
    return remote.api("GET", "status")["indexing"] == 0


def _run_all(faults):
    """Yields what is wrong, and prints each row as it comes."""
    for staging, neighbours in itertools.groupby(faults, lambda fault: fault.stage):
        group = list(neighbours)
        try:
            with staging() as stage:
                remote = stage.new_workspace("drill")
                with stage.furnishing("drill"):
                    yield from _run_on(stage, remote, group)
                print(*stage.notes, sep="\n", end="\n" * bool(stage.notes), file=sys.stderr)
        except CannotStage as reason:
            yield from (f"{fault.name} was not run: {reason}." for fault in group)


def _run_on(stage, remote, faults):
    # So that no fault's times include the first loading of the models.
    for title in ("The drill begins at noon", "The drill begins at one"):
        remote.learn(title)
    remote.wait_until_indexed()
    for fault in faults:
        try:
            result = run(fault, stage, remote, colleague=COLLEAGUE)
        except BaseException:
            _show_problems_logged(stage.server)
            raise
        _print_row(result.cells)
        if result.problems:
            _show_problems_logged(stage.server)
        yield from (f"{fault.name}: {problem}" for problem in result.problems)


def _show_problems_logged(server):
    lines = [line for line in server.output().splitlines() if '"level": "info"' not in line]
    print(*lines[-40:], sep="\n", file=sys.stderr)


def _print_row(cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def main():
    names = [fault.name for fault in FAULTS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faults", nargs="*", help=f"of {', '.join(names)} (default: all)")
    chosen = parser.parse_args().faults or names
    if unknown := set(chosen) - set(names):
        parser.error(f"no such fault: {', '.join(unknown)}")
    _print_row(HEADINGS)
    _print_row(["---"] * len(HEADINGS))
    sys.exit("\n".join(_run_all(fault for fault in FAULTS if fault.name in chosen)) or 0)


if __name__ == "__main__":
    main()
