"""What the two arms say about one figure, and whether that is enough to go by."""

import math
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from memories.insights.worth import intervals
from memories.insights.worth.catalogue import Figure
from memories.insights.worth.intervals import Interval, LogRatio, Values, Z
from memories.insights.worth.totals import Tasks

# In each arm. With fewer, the intervals are not as sure as they claim.
LEAST_TASKS = 50
LEAST_RESULTS = 20
# A smaller difference is not worth telling: five points of the pass rate, or a tenth of an amount.
SLIGHT_SHARE = 0.05
SLIGHT_RATIO = math.log(1.1)
# Standard errors by which a true difference must stand out to be found four times in five.
FOUND_AT = Z + 0.84


class Finding(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    SAME = "same"
    TOO_FEW = "too_few"
    NO_DATA = "no_data"


@dataclass(frozen=True)
class Side:
    """One arm's figure, from the runs of which it is known."""

    runs: int
    value: float | None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Comparison:
    figure: Figure
    memory: Side
    held_out: Side
    finding: Finding
    # With memory against without: a difference of shares for the pass rate, else a relative change.
    change: Interval | None = None
    more_runs: int | None = None


@dataclass(frozen=True)
class Ratio:
    above: Values
    below: Values
    runs: int

    @classmethod
    def of(cls, figure: Figure, tasks: Tasks) -> "Ratio":
        above, below = (
            (getattr(tasks, figure.amount), tasks.fixes) if figure.amount else (tasks.fixes, tasks.outcomes)
        )
        known = ~np.isnan(above)
        return cls(above[known], below[known], int(tasks.runs[known].sum()))

    @property
    def plain(self) -> Side:
        return Side(self.runs, float(self.above.sum() / self.below.sum()) if self.below.any() else None)

    def filled(self, figure: Figure) -> float:
        """How much it has of the least that an interval takes."""
        results = np.count_nonzero(self.below)
        if figure.amount:
            results = min(results, np.count_nonzero(self.above))
        return float(min(len(self.below) / LEAST_TASKS, results / LEAST_RESULTS))


def compare(figure: Figure, memory: Tasks, held_out: Tasks) -> Comparison:
    one, other = Ratio.of(figure, memory), Ratio.of(figure, held_out)
    runs = int(memory.runs.sum() + held_out.runs.sum())
    if (filled := min(one.filled(figure), other.filled(figure))) < 1:
        finding = Finding.TOO_FEW if one.runs or other.runs or not runs else Finding.NO_DATA
        more = _roughly(runs / filled - runs) if filled else None
        return Comparison(figure, one.plain, other.plain, finding, more_runs=more)
    if figure.amount:
        logs = [LogRatio.of(ratio.above, ratio.below) for ratio in (one, other)]
        first, second = (log.interval.from_logarithms() for log in logs)
        gain, slight = logs[1].over(logs[0]).interval, SLIGHT_RATIO
        change = logs[0].over(logs[1]).interval.from_logarithms(less=1)
    else:
        first, second = (intervals.share(ratio.above, ratio.below) for ratio in (one, other))
        gain = change = intervals.difference(first, second)
        slight = SLIGHT_SHARE
    finding = _finding(gain, slight)
    more = _more_runs(gain, slight, runs) if finding == Finding.TOO_FEW else None
    return Comparison(
        figure, Side(one.runs, **vars(first)), Side(other.runs, **vars(second)), finding, change, more
    )


def _finding(gain: Interval, slight: float) -> Finding:
    if gain.low > 0:
        return Finding.BETTER
    if gain.high < 0:
        return Finding.WORSE
    return Finding.SAME if -slight < gain.low and gain.high < slight else Finding.TOO_FEW


def _more_runs(gain: Interval, slight: float, runs: int) -> int:
    """To find a difference as large as the one seen, or the least that is worth telling."""
    growth = (FOUND_AT * gain.reach / Z / max(abs(gain.value), slight)) ** 2
    return _roughly(runs * max(growth - 1, 0.25))


def _roughly(count: float) -> int:
    step = 10 ** max(len(str(int(count))) - 2, 1)
    return int(math.ceil(count / step) * step)
