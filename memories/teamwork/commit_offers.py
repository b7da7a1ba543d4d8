"""Which commits to tell of for a prompt.

One commit that sounds like the task is often about other code. Where several near ones changed the same
files, the task is likely to be there too, and those files' past is what helps.
"""

import math
from collections import defaultdict
from collections.abc import Callable

from memories.models import Memory
from memories.search.ranking import Match
from memories.search.terms import terms

# On the scale of a match's evidence. One must have this much, with what its paths add, and any other this.
TO_SPEAK, TO_JOIN = 1.5, -1
# A commit whose score is lower by this much has 1/e of the say.
SPREAD = 0.15
# A path counts e times as much for each of the prompt's words that it has, up to so many.
MOST_WORDS = 2
# The foremost file must have this share of the say, or they point nowhere.
AGREEMENT = 0.3
# In choosing among commits, how much their own say counts beside their files'.
OWN_SAY = 0.3
# What is left of a file's say once a commit about it is chosen.
COVERED = 0.25


def choose(near: list[Match], wanted: set[str], gain: Callable[[Memory], float], most: int) -> list[Match]:
    """`wanted` are the prompt's terms, and `gain` is what the run adds to a memory's evidence."""
    paths = {path for one in near for path in one.memory.paths}
    named = {path: min(len(wanted.intersection(terms(path))), MOST_WORDS) for path in paths}
    evidence = {one.memory: one.evidence + gain(one.memory) for one in near}
    is_named = {memory: any(map(named.get, memory.paths)) for memory in evidence}
    if not any(evidence[memory] + is_named[memory] >= TO_SPEAK for memory in evidence):
        return []
    say = {one.memory: math.exp(one.score / SPREAD) for one in near}
    votes: dict[str, float] = defaultdict(float)
    for memory, weight in say.items():
        for path in memory.paths:
            votes[path] += weight / sum(say.values()) * math.exp(named[path])
    if max(votes.values(), default=0) < AGREEMENT:
        return []
    waiting, chosen = [one for one in near if evidence[one.memory] >= TO_JOIN], list[Match]()
    while waiting and len(chosen) < most:
        worth = [
            sum(votes[path] for path in one.memory.paths) * say[one.memory] ** OWN_SAY for one in waiting
        ]
        chosen.append(waiting.pop(worth.index(max(worth))))
        for path in chosen[-1].memory.paths:
            votes[path] *= COVERED
    return chosen
