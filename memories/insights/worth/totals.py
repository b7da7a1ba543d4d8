"""Runs added up by task."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memories.insights.worth.intervals import Values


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
