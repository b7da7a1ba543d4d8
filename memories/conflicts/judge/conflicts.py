"""Finds the clash, if any, that is sure enough to put before a person."""

import math
from collections import ChainMap
from itertools import permutations

from memories.conflicts.judge import weights
from memories.conflicts.judge.candidates import candidates
from memories.conflicts.judge.clashes import Clash
from memories.conflicts.judge.inference import inferences
from memories.conflicts.judge.signals import Signals, genre, genre_as, passes_every_check, wording
from memories.conflicts.judge.text.reading import Reading
from memories.embeddings.nli import get_reasoner

# All are log-odds. Genre alone must reach the first; below the second, the inference model is not asked.
WORTH_READING = -1.75
WORTH_ASKING = -3.5
ENOUGH_WITH_EVERY_CHECK = -2.0
SURE = 0.0
# The model's answers seldom go beyond this, which tells when those still to come cannot save a clash.
STRONG_ANSWER = 1.0


def surest_clash(first: Reading, second: Reading, similarity: float) -> Clash | None:
    if not may_lay_down(first, second):
        return None
    scored = [(clash, by_words(clash, similarity)) for clash in candidates(first, second)]
    if not scored:
        return None
    clash, scores = max(scored, key=lambda each: sum(each[1].values()))
    return clash if _stands(clash, scores, similarity) else None


def may_lay_down(*readings: Reading) -> bool:
    """Whether one note, or two, may be there to say how things are. It spares reading most that are not."""
    roles = permutations(("rule", "other"), len(readings))
    signs = (ChainMap(*map(genre_as, names, readings)) for names in roles)
    return max(weigh(dict(each), weights.GENRE) for each in signs) > WORTH_READING


def by_words(clash: Clash, similarity: float) -> Signals:
    """Two parts that add up to the log-odds of a conflict."""
    return {
        "wording": weigh(wording(clash, similarity), weights.WORDING),
        "genre": weigh(genre(clash), weights.GENRE),
    }


def weigh(signals: Signals, table: Signals) -> float:
    return table.get("base", 0) + math.fsum(table[name] * value for name, value in signals.items())


def _stands(clash: Clash, scores: Signals, similarity: float) -> bool:
    odds = sum(scores.values())
    if odds < WORTH_ASKING:
        return False
    if (reasoner := get_reasoner()) is None:
        return odds >= ENOUGH_WITH_EVERY_CHECK and passes_every_check(clash, similarity)
    at_best = dict.fromkeys(weights.VERDICT.keys() - {"base"}, STRONG_ANSWER) | scores
    for answer in inferences(clash, reasoner):
        at_best |= answer
        if weigh(at_best, weights.VERDICT) < SURE:
            return False
    return True
