"""Holds the targets on the model-labelled sample pairs, with the real encoder."""

import math
from itertools import groupby
from pathlib import Path

import pytest

from memories.review.judge import Relation
from tests.judge.measure import count, read_lines, tally

FILES = sorted((Path(__file__).parent / "pairs").glob("*.jsonl"))
# Encoding is slow, so of a larger file an even share stands in. `tests.judge.measure` takes them all.
MOST_PAIRS = 250


def sample(pairs):
    """Pairs that share a long account stay together, so that few accounts need encoding."""
    groups = [list(group) for _, group in groupby(pairs, key=lambda pair: pair["b"])]
    return [pair for group in groups[:: math.ceil(len(pairs) / MOST_PAIRS)] for pair in group]


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_conflicts_are_caught_and_look_alikes_are_left_alone(encoder, path):
    counts = tally(encoder, sample(read_lines(path)))

    def share(label, relation):
        return count(counts, label, relation=relation) / max(count(counts, label), 1)

    assert share("conflict", Relation.CONFLICT) >= 0.85
    assert share("compatible", Relation.CONFLICT) <= 0.10
    # Merging a conflict away would hide it.
    assert share("conflict", Relation.REPEAT) <= 0.02
