"""95% intervals for ratios of sums. Each element is one task, since tasks are what was drawn at random."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]
Z = NormalDist().inv_cdf(0.975)
LEAST_FREEDOM = 4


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
