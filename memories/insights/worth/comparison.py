"""Compares the two arms of a holdout, figure by figure."""

import math
from dataclasses import dataclass
from enum import StrEnum
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]
Z = NormalDist().inv_cdf(0.975)
LEAST_FREEDOM = 4

# In each arm. With fewer, the intervals are not as sure as they claim.
LEAST_TASKS = 50
LEAST_RESULTS = 20
# A smaller difference is not worth telling: five points of the pass rate, or a tenth of an amount.
SLIGHT_SHARE = 0.05
SLIGHT_RATIO = math.log(1.1)
# Standard errors by which a true difference must stand out to be found four times in five.
FOUND_AT = Z + 0.84


# 95% intervals for ratios of sums. Each element is one task, since tasks are what was drawn at random.


@dataclass(frozen=True)
class Interval:
    value: float
    low: float
    high: float

    @property
    def reach(self) -> float:
        return (self.high - self.low) / 2

    def from_logarithms(self, less: float = 0) -> "Interval":
        return Interval(*(math.exp(one) - less for one in (self.value, self.low, self.high)))


@dataclass(frozen=True)
class LogRatio:
    """The logarithm of a ratio, on which scale skewed amounts come closest to a bell curve."""

    value: float
    variance: float
    # How unsure the variance itself is. A few huge tasks make it very much so.
    doubt: float

    @classmethod
    def of(cls, amounts: Values, fixes: Values) -> "LogRatio":
        """By the jackknife, so no one task may hold all of either sum."""
        count, amount, fixed = len(amounts), amounts.sum(), fixes.sum()
        without_each = np.log((amount - amounts) / (fixed - fixes))
        squares = (without_each - without_each.mean()) ** 2
        return cls(
            math.log(amount / fixed), float(squares.sum()) * (count - 1) / count, float(squares.var()) * count
        )

    def over(self, other: "LogRatio") -> "LogRatio":
        return LogRatio(self.value - other.value, self.variance + other.variance, self.doubt + other.doubt)

    @property
    def interval(self) -> Interval:
        # Satterthwaite's degrees of freedom, from the tails that were seen and not those of a bell curve.
        freedom = 2 * self.variance**2 / self.doubt if self.doubt else math.inf
        reach = student(max(freedom, LEAST_FREEDOM)) * math.sqrt(self.variance)
        return Interval(self.value, self.value - reach, self.value + reach)


def share(parts: Values, wholes: Values) -> Interval:
    """Wilson's interval, at the number of independent outcomes that these tasks amount to."""
    whole = float(wholes.sum())
    value = min(float(parts.sum()) / whole, 1)
    variance = float(((parts - value * wholes) ** 2).sum()) / whole**2
    by_weight = whole**2 / float((wholes**2).sum())
    has_spread = variance > 0 and 0 < value < 1
    count = min(value * (1 - value) / variance, int(np.count_nonzero(wholes))) if has_spread else by_weight
    pull = Z**2 / count
    middle = (value + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * value * (1 - value) + pull**2 / 4) / (1 + pull)
    return Interval(value, max(middle - reach, 0), min(middle + reach, 1))


def difference(one: Interval, other: Interval) -> Interval:
    """Newcombe's, for two shares."""
    value = one.value - other.value
    below = math.hypot(one.value - one.low, other.high - other.value)
    above = math.hypot(one.high - one.value, other.value - other.low)
    return Interval(value, value - below, value + above)


def student(freedom: float) -> float:
    """The 97.5th percentile of Student's t, by its series in 1/freedom."""
    terms = (
        Z,
        (Z**3 + Z) / 4,
        (5 * Z**5 + 16 * Z**3 + 3 * Z) / 96,
        (3 * Z**7 + 19 * Z**5 + 17 * Z**3 - 15 * Z) / 384,
    )
    return sum(term / freedom**power for power, term in enumerate(terms))


@dataclass(frozen=True)
class Tasks:
    """One arm, with an element for each task. An amount is NaN if it is unknown for any of its runs."""

    runs: Values
    outcomes: Values
    fixes: Values
    tokens: Values
    turns: Values
    seconds: Values
    cost: Values

    def __len__(self) -> int:
        return len(self.runs)

    @classmethod
    def of_runs(cls, task: NDArray[np.int64], **amounts: Values) -> "Tasks":
        _, place, runs = np.unique(task, return_inverse=True, return_counts=True)
        sums = {name: np.bincount(place, values).astype(float) for name, values in amounts.items()}
        return cls(runs.astype(float), **sums)


# The compared figures, with their definitions. The names are those of the API and of CSV.


@dataclass(frozen=True)
class Figure:
    name: str
    label: str
    definition: str
    # The field of `Tasks` that is spent on a fix. The pass rate has none.
    amount: str = ""
    is_estimate: bool = False


PASS_RATE = Figure(
    "pass_rate",
    "Pass rate",
    "Verified fixes as a share of all outcomes. Runs without an outcome are not in it.",
)
COST = Figure(
    "cost_per_fix",
    "Cost per verified fix",
    "The tokens of all of a group's runs at your prices, over its verified fixes. Failed runs and those "
    "without an outcome are paid for too. The group with memory also pays for writing it: the tokens that "
    "its runs spend on recording memories, and its share of your price for each new memory. All of a run's "
    "tokens are priced as those of its main model.",
    "cost",
    is_estimate=True,
)
FIGURES = [
    PASS_RATE,
    COST,
    Figure(
        "tokens_per_fix",
        "Tokens per verified fix",
        "Input, cached and output tokens of all of a group's runs, as their transcripts give them, over its "
        "verified fixes.",
        "tokens",
    ),
    Figure(
        "turns_per_fix",
        "Turns per verified fix",
        "Calls of the model in all of a group's runs, over its verified fixes.",
        "turns",
    ),
    Figure(
        "seconds_per_fix",
        "Time per verified fix",
        "The time that a group's agents were at work, over its verified fixes. Waiting for the next prompt "
        "is not counted, and a silence within a turn counts for 30 minutes at most.",
        "seconds",
        is_estimate=True,
    ),
]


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
        first, second = (share(ratio.above, ratio.below) for ratio in (one, other))
        gain = change = difference(first, second)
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
