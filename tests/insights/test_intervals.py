import numpy as np
import pytest

from memories.insights.worth import comparison
from memories.insights.worth.comparison import COST, FIGURES, PASS_RATE, Finding, Tasks, compare
from tests.insights.simulating import WITHOUT, WORLDS, World, coverage, truth


@pytest.mark.parametrize("world", ["no effect", "memory helps"])
def test_each_interval_covers_the_truth_about_95_times_in_100(world):
    shares = coverage(WORLDS[world], tasks=400, percent=25, trials=600)

    # Three standard errors of 600 trials.
    assert shares == {figure.name: pytest.approx(0.95, abs=0.027) for figure in FIGURES}


def test_a_huge_holdout_finds_the_truth_itself():
    random, world = np.random.default_rng(1), WORLDS["memory only costs"]
    arms = world.draw(100_000, random), WITHOUT.draw(100_000, random)
    found = [compare(figure, *arms) for figure in FIGURES]

    assert [one.change.value for one in found] == pytest.approx(
        [truth(one, world) for one in FIGURES], abs=0.05
    )
    assert [one.finding for one in found] == [Finding.SAME] + [Finding.WORSE] * 4


def test_known_values():
    def of(passed, count):
        return comparison.share(np.arange(count) < passed, np.ones(count))

    change = comparison.difference(of(56, 70), of(48, 80))

    assert (change.low, change.high) == pytest.approx((0.0524, 0.3339), abs=1e-4)
    assert (of(0, 20).low, of(0, 20).high) == pytest.approx((0, 0.1611), abs=1e-4)
    assert [comparison.student(one) for one in (4, 10, 100)] == pytest.approx([2.776, 2.228, 1.984], abs=0.01)


def test_as_many_more_runs_as_it_asks_for_usually_do_tell():
    random, world, told = np.random.default_rng(2), World(passing=0.7), []
    while len(told) < 40:
        arms = world.draw(100, random), WITHOUT.draw(100, random)
        first = compare(PASS_RATE, *arms)
        if first.finding == Finding.TOO_FEW:
            tasks = int(100 * (1 + first.more_runs / (first.memory.runs + first.held_out.runs)))
            told.append(compare(PASS_RATE, world.draw(tasks, random), WITHOUT.draw(tasks, random)).finding)

    assert told.count(Finding.BETTER) > 28


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("count", [0, 1, 60])
@pytest.mark.parametrize(("fixes", "amount"), [(0, 1), (1, 1), (1, 0), (1, np.nan)])
def test_equal_arms_without_any_spread_give_no_winner_and_no_error(count, fixes, amount):
    ones = np.ones(count)
    arm = Tasks(ones, ones, ones * fixes, *[ones * amount] * 4)

    assert {compare(figure, arm, arm).finding for figure in FIGURES}.isdisjoint(
        {Finding.BETTER, Finding.WORSE}
    )
    assert (compare(COST, arm, arm).change is not None) == (count == 60 and fixes == amount == 1)
