"""How near each candidate is to a query in meaning."""

from dataclasses import dataclass

import numpy as np

from memories.encoding.base import Embedding, Encoder
from memories.search.background import Background
from memories.search.by_words import Scores
from memories.search.candidates import Candidate

# The opening says what a memory is about; without it a long one would win by having more tries.
OPENING_WEIGHT = 0.3
# The end of a long query is as often noise as it is the question.
ENDING_HANDICAP = 0.08
MOST_FROM_USE = 0.25
MOST_LIKENESS_FROM_USE = 0.05


@dataclass(frozen=True)
class ByMeaning:
    """Each has a number for each candidate, which is NaN for one that has no vector yet."""

    nearness: Scores
    crowding: Scores
    # How much nearer one of the queries is that it helped with.
    from_use: Scores
    # Its best cosine, on the scale that thresholds are set on.
    likeness: Scores


def by_meaning(
    queries: list[Embedding], candidates: list[Candidate], background: Background, encoder: Encoder | None
) -> ByMeaning:
    scores = np.full((4, len(candidates)), np.nan)
    encoded = [
        (place, one.windows, one.embeddings)
        for place, one in enumerate(candidates)
        if one.embeddings is not None
    ]
    if not (encoder and queries and encoded):
        return ByMeaning(*scores)
    places, windows, matrices = zip(*encoded, strict=True)
    sizes = [len(matrix) for matrix in matrices]
    starts = np.cumsum([0, *sizes[:-1]])
    is_own = np.arange(sum(sizes)) < np.repeat(starts + windows, sizes)

    def best(values: Scores) -> tuple[Scores, Scores]:
        """Of each candidate's own windows, and of all its vectors."""
        return np.maximum.reduceat(np.where(is_own, values, -1), starts), np.maximum.reduceat(values, starts)

    stored, asked = np.concatenate(matrices), np.array(queries)
    centred = background.centred(stored)
    cosines = (centred @ background.centred(asked).T - ENDING_HANDICAP * np.arange(len(asked))).max(axis=1)
    own, taught = best(cosines)
    own_likeness, taught_likeness = best(encoder.scale.likeness((stored @ asked.T).max(axis=1)))
    scores[:, places] = (
        (1 - OPENING_WEIGHT) * own + OPENING_WEIGHT * cosines[starts],
        background.crowding(centred[starts]),
        np.minimum((1 - OPENING_WEIGHT) * (taught - own), MOST_FROM_USE),
        np.minimum(taught_likeness, own_likeness + MOST_LIKENESS_FROM_USE),
    )
    return ByMeaning(*scores)
