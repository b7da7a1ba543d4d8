"""The compared figures, with their definitions. The names are those of the API and of CSV."""

from dataclasses import dataclass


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
    "The tokens of all of an arm's runs at your prices, over its verified fixes. Failed runs and those "
    "without an outcome are paid for too. The arm with memory also pays for writing it: the tokens that its "
    "runs spend on lessons, and its share of your price for each new memory. All of a run's tokens are "
    "priced as those of its main model.",
    "cost",
    is_estimate=True,
)
FIGURES = [
    PASS_RATE,
    COST,
    Figure(
        "tokens_per_fix",
        "Tokens per verified fix",
        "Input, cached and output tokens of all of an arm's runs, as their transcripts give them, over its "
        "verified fixes.",
        "tokens",
    ),
    Figure(
        "turns_per_fix",
        "Turns per verified fix",
        "Calls of the model in all of an arm's runs, over its verified fixes.",
        "turns",
    ),
    Figure(
        "seconds_per_fix",
        "Time per verified fix",
        "The time that an arm's agents were at work, over its verified fixes. Waiting for the next prompt is "
        "not counted, and a silence within a turn counts for 30 minutes at most.",
        "seconds",
        is_estimate=True,
    ),
]
