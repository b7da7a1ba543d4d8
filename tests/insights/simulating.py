"""Holdouts in made-up worlds whose truth is known. For the full table: python -m tests.insights.simulating

It runs 2,000 seeded holdouts in each of three worlds: no effect, memory helps, and memory only costs. Tasks
have log-normal sizes and one or more runs. Failures cost more, 30% have no outcome, and 5% no tokens.
"""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from memories.insights.worth.comparison import FIGURES, Tasks, compare

JUDGED = 0.7
# A task's size is log-normal: the largest tenth of tasks spend about half of all tokens.
SIZE_SPREAD = 1.1
RUN_SPREAD = 0.5
FAILING_COSTS = 1.6


@dataclass(frozen=True)
class World:
    """One arm's truth."""

    passing: float = 0.6
    tokens: float = 1.0
    seconds: float = 1.0
    further_runs: float = 0.5

    def per_fix(self, amount):
        """Up to a factor that all worlds share."""
        scale = self.seconds if amount == "seconds" else self.tokens
        failing = 1 + (FAILING_COSTS - 1) * (1 - self.passing)
        return scale * (1 + self.further_runs) * failing / self.passing

    def draw(self, count, random):
        """Runs of one task share its size, its model and its outcome. Some tasks report no tokens."""
        runs = 1 + random.poisson(self.further_runs, count)
        task = np.repeat(np.arange(count), runs)
        passed, judged = random.random(count) < self.passing, random.random(count) < JUDGED
        size = random.lognormal(0, SIZE_SPREAD, count) * np.where(passed, 1, FAILING_COSTS)
        work = size[task] * random.lognormal(0, RUN_SPREAD, len(task))
        tokens = 400_000 * self.tokens * work * np.where(random.random(count) < 0.05, np.nan, 1)[task]
        return Tasks.of_runs(
            task,
            outcomes=(judged / runs)[task],
            fixes=(judged * passed / runs)[task],
            tokens=tokens,
            turns=np.where(np.isnan(tokens), np.nan, random.poisson(np.nan_to_num(tokens) / 20_000)),
            seconds=600 * self.seconds * work * random.lognormal(0, 0.3, len(task)),
            cost=tokens * random.choice([1e-6, 2e-6], count)[task],
        )


WITHOUT = World()
WORLDS = {
    "no effect": WITHOUT,
    "memory helps": World(passing=0.75, tokens=0.85, seconds=0.8, further_runs=0.3),
    "memory only costs": World(tokens=1.5, seconds=1.2),
}


def truth(figure, world):
    if not figure.amount:
        return world.passing - WITHOUT.passing
    return world.per_fix(figure.amount) / WITHOUT.per_fix(figure.amount) - 1


def coverage(world, tasks, percent, trials, seed=7):
    """For each figure, the share of the intervals that were given which hold the truth."""
    random, given, covering = np.random.default_rng(seed), Counter(), Counter()
    for _ in range(trials):
        held_out = random.binomial(tasks, percent / 100)
        arms = world.draw(tasks - held_out, random), WITHOUT.draw(held_out, random)
        for figure in FIGURES:
            if change := compare(figure, *arms).change:
                given[figure.name] += 1
                covering[figure.name] += change.low <= truth(figure, world) <= change.high
    return {
        one.name: covering[one.name] / given[one.name] if given[one.name] else math.nan for one in FIGURES
    }


if __name__ == "__main__":
    print(f"{'':42}" + "".join(f"{figure.name:>17}" for figure in FIGURES))
    for seed, (tasks, percent) in enumerate([(130, 50), (320, 20), (1_000, 20), (2_000, 10)]):
        for name, world in WORLDS.items():
            shares = coverage(world, tasks, percent, 2_000, [seed, len(name)]).values()
            print(f"{tasks:>5} tasks, {percent}% held, {name:19}" + "".join(f"{one:17.1%}" for one in shares))
