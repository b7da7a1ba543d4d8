"""Signs that the comparison is less fair than its intervals suggest."""

import math
from collections.abc import Iterator

import numpy as np

from memories.insights.worth.intervals import Values
from memories.insights.worth.study import Study
from memories.insights.worth.totals import Tasks
from memories.teamwork.models import Arm

# In standard errors. The page is opened often, so chance alone must seldom get this far.
UNLIKELY = 3
LEAKY = 0.05


def cautions(study: Study) -> list[str]:
    memory, held_out = study.arms.values()
    if not (study.holdout and len(memory) + len(held_out)):
        return []
    return [*_split(memory, held_out, study.holdout.percent / 100), *_gaps(memory, held_out), *_leaks(study)]


def _split(memory: Tasks, held_out: Tasks, share: float) -> Iterator[str]:
    tasks = len(memory) + len(held_out)
    if abs(len(held_out) - tasks * share) - 1 > UNLIKELY * math.sqrt(tasks * share * (1 - share)):
        yield (
            f"{len(held_out) / tasks:.0%} of the tasks are held out, too far from {share:.0%} for chance. "
            "People may be starting again when they are told that a session is held out."
        )


def _gaps(memory: Tasks, held_out: Tasks) -> Iterator[str]:
    if _differ(memory.outcomes, held_out.outcomes):
        yield "One arm gets an outcome more often. The pass rate sees only those, so go by the cost of a fix."
    if _differ(np.nan_to_num(memory.tokens), np.nan_to_num(held_out.tokens)):
        yield "Tokens are missing more often in one arm, which tilts tokens, turns and cost."


def _leaks(study: Study) -> Iterator[str]:
    untied = study.count("untied", arm=Arm.HELD_OUT)
    if untied > LEAKY * study.count("runs", arm=Arm.HELD_OUT):
        yield (
            f"{untied:,} of the held-out runs announced a tool call that was not tied to them, and may have "
            "had memory. They stay in their arm, which can make a difference look smaller than it is."
        )


def _differ(one: Values, other: Values) -> bool:
    """In the share of tasks that have any."""
    if not (len(one) and len(other)):
        return False
    having = [int(np.count_nonzero(values)) for values in (one, other)]
    pooled = sum(having) / (len(one) + len(other))
    error = math.sqrt(pooled * (1 - pooled) * (1 / len(one) + 1 / len(other)))
    return abs(having[0] / len(one) - having[1] / len(other)) > UNLIKELY * error
