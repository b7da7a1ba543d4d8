"""How well memories fit a query, and whether they fit at all.

Candidates come by meaning and by their rarest words. Each gets both scores, which are added: fusing ranks
would throw away how far ahead a match is. Part of its nearness to other memories is taken off, or a vague
memory would come up for everything. Whether it fits at all is judged apart from its rank, by its plain
cosine.

Counting a title for more than the body measured worse, and vectors for the title and the why no better.
Counting a matching title against a memory gains five points on CODE-NN, whose queries were chosen not to
resemble their titles, and would harm a team's memories.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from uuid import UUID

import numpy as np

from memories.embeddings.base import Embedding, Encoder, EncoderAway
from memories.embeddings.local import get_encoder
from memories.embeddings.settings import MULTILINGUAL
from memories.search import candidates, semantic
from memories.search.candidates import Candidate, Filters
from memories.search.corpus_stats import CorpusStats
from memories.search.lexical import ByWords, Scores, Wording, by_words
from memories.search.semantic import ByMeaning, by_meaning
from workspaces.tenancy import sharing

NEAREST = 32
BEST_WORDED = 16

# Scores are in cosines about the centre: unrelated text is near 0, and a right answer near 0.5.
# A vector blurs a long query, so BM25 counts for more as it grows to this many terms.
BM25, LONG_QUERY = 0.09, 40
# To have a query's words says most among short memories, and least where one is far ahead in meaning.
SHARE, USUAL_LENGTH, SHORTEST_LENGTH = 0.93, 50, 20
LEAD, LEAD_OVER = 4, 20
# If no memory has this share of them, the query is worded otherwise, and what words it shares are chance.
WORDED_ALIKE = 0.6
# Short memories, and long queries, are near everything by chance.
CROWDING, CROWDING_BY_LENGTH, LEAST_CROWDING, MOST_CROWDING = -0.09, 0.38, 0.15, 0.55
IDENTIFIERS = 0.11
IRRELEVANT = 0.3
# Sharing less of its words than this, a query is not like one that a memory was called irrelevant for.
LIKE_A_SHUNNED_QUERY = 0.4
# What having every word stands in for while a memory has no vector.
UNENCODED_NEARNESS = 0.6

# Evidence is in the default model's cosines. Among more memories, the nearest is nearer by chance.
UNRELATED = 0.75
LIKELY, SURE = 0.767, 0.785
BY_CHANCE, MOST_BY_CHANCE = 0.009, 20_000
FOR_STRENGTH, FOR_SHARE, FOR_IDENTIFIERS, FOR_SHUNNED = 0.005, 0.08, 0.02, 0.12
# The shares of a query's words that stand for the same without a vector.
LIKELY_SHARE, SURE_SHARE = 0.4, 0.6


# It starts no thread before its first use, so none is lost when gunicorn forks.
_encoders = ThreadPoolExecutor(8, "encoder")


class Confidence(IntEnum):
    WEAK = 0
    LIKELY = 1
    # Enough to speak without being asked.
    SURE = 2


@dataclass(frozen=True)
class Fit:
    score: float
    # They add up to the score.
    parts: dict[str, float]
    confidence: Confidence
    candidate: Candidate
    # What the confidence rests on, whatever the model: 0 where it becomes LIKELY, and 1 where SURE.
    evidence: float


class Query:
    """Its encoding starts at once, and runs without the interpreter's lock while other work goes on."""

    def __init__(self, text: str) -> None:
        self.text, self.encoder = text, get_encoder()
        if self.encoder and self.encoder.choice.provider:
            sharing.step_aside()
        self.encoding = _encoders.submit(_encode, text, self.encoder)


def fits(query: Query, among: Filters, limit: int) -> dict[UUID, Fit]:
    """The memories that have something to do with the query, best first. `limit` is how many are needed."""
    encoder = query.encoder
    model = encoder.name if encoder else ""
    background = CorpusStats(among.domains, encoder)
    wording = Wording(query.text, among, background, max(limit, BEST_WORDED))
    embeddings = query.encoding.result()
    ids = set(wording.candidates)
    for embedding in embeddings:
        ids.update(semantic.nearest(embedding, among, background.tallies, model, max(limit, NEAREST)))
    found = candidates.fetch(ids, among.domains, model)
    if not found:
        return {}

    words = by_words(wording, found, background.mean_length)
    meaning = by_meaning(embeddings, found, background, encoder)
    foreign = 0 if model == MULTILINGUAL else _foreign(wording.terms)
    parts = _parts(words, meaning, len(wording.terms), background.mean_length, foreign)
    evidence = _evidence(words, meaning, background.documents)
    confidence = np.digitize(evidence, [0, 1])
    is_related = (words.share > 0) | (meaning.likeness >= UNRELATED)
    table, levels = np.array(list(parts.values())).T, confidence.tolist()
    scores = table.sum(axis=1)
    order = np.argsort(-scores, kind="stable")
    return {
        found[at].id: Fit(
            scores.item(at),
            dict(zip(parts, table[at].tolist(), strict=True)),
            Confidence(levels[at]),
            found[at],
            evidence.item(at),
        )
        for at in order[is_related[order]].tolist()
    }


def _encode(query: str, encoder: Encoder | None) -> list[Embedding]:
    with suppress(EncoderAway):
        return encoder.encode_query(query) if encoder else []
    return []


def _foreign(terms: list[str]) -> float:
    """An English model makes little of other scripts, so there the words stand in for the vector."""
    return sum(not term.isascii() for term in terms) / max(len(terms), 1)


def _parts(
    words: ByWords, meaning: ByMeaning, terms: int, mean_length: float, foreign: float
) -> dict[str, Scores]:
    length, brevity = (
        min(math.log(terms + 1, LONG_QUERY), 1),
        USUAL_LENGTH / max(mean_length, SHORTEST_LENGTH),
    )
    nearness = np.nan_to_num(meaning.nearness)
    lead = np.ptp(np.sort(nearness)[-LEAD_OVER:])
    for_share = (
        SHARE * brevity * length * math.exp(-LEAD * lead) * min(words.share.max() / WORDED_ALIKE, 1) ** 2
    )
    not_understood = np.where(np.isnan(meaning.nearness), 1, foreign)
    crowding = CROWDING + length + CROWDING_BY_LENGTH * math.log(brevity)
    # Words that it was called irrelevant for say nothing for it.
    by_share = for_share * (1 - _shunned(words)) + UNENCODED_NEARNESS * not_understood
    return {
        "meaning": nearness,
        "words": BM25 * length**3 * words.strength + by_share * words.share,
        "identifiers": IDENTIFIERS * words.identifiers,
        "crowding": -min(max(crowding, LEAST_CROWDING), MOST_CROWDING) * np.nan_to_num(meaning.crowding),
        "helped": np.nan_to_num(meaning.from_use),
        "irrelevant": -IRRELEVANT * _shunned(words),
    }


def _evidence(words: ByWords, meaning: ByMeaning, documents: int) -> np.ndarray:
    evidence = (
        meaning.likeness
        + FOR_STRENGTH * words.strength
        + FOR_SHARE * words.share**2
        + FOR_IDENTIFIERS * words.identifiers
        - FOR_SHUNNED * _shunned(words)
        - BY_CHANCE * math.log(min(documents, MOST_BY_CHANCE) + 4)
    )
    by_share = (words.share - LIKELY_SHARE) / (SURE_SHARE - LIKELY_SHARE)
    scaled = np.where(np.isnan(evidence), by_share, (evidence - LIKELY) / (SURE - LIKELY))
    # What was called irrelevant for much the same query is given only to those who ask.
    return np.where(_shunned(words) > 0.5, np.minimum(scaled, 0), scaled)


def _shunned(words: ByWords) -> Scores:
    return np.maximum(words.shunned - LIKE_A_SHUNNED_QUERY, 0) / (1 - LIKE_A_SHUNNED_QUERY)
