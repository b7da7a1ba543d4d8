"""Holds the judge to what it was measured at on the model-labelled sample pairs, with the real models."""

import pytest

from memories.review.judge import Relation
from tests.judge.measure import FILES, count, read_lines, tally

PATHS = {path.stem: path for path in FILES}


def shares(writer, step):
    """The models are slow, so every `step`th pair of each label stands in. `measure.py` takes them all."""
    pairs = read_lines(PATHS[writer])
    labels = ("conflict", "compatible")
    counts = tally([one for label in labels for one in [p for p in pairs if p["label"] == label][::step]])
    # Merging a conflict away would hide it.
    assert count(counts, "conflict", relation=Relation.REPEAT) <= 1
    return [count(counts, label, relation=Relation.CONFLICT) / count(counts, label) for label in labels]


@pytest.mark.parametrize(
    ("writer", "step", "least_caught", "most_mistaken"),
    [("first_writer", 35, 0.8, 0.15), ("second_writer", 6, 0.6, 0.3), ("third_writer", 6, 0.7, 0.1)],
)
def test_conflicts_are_caught_and_look_alikes_left_alone(encoder, writer, step, least_caught, most_mistaken):
    caught, mistaken = shares(writer, step)

    assert caught >= least_caught
    assert mistaken <= most_mistaken


@pytest.mark.parametrize(
    ("writer", "step", "least_caught", "most_mistaken"),
    [("first_writer", 7, 0.85, 0.1), ("second_writer", 2, 0.45, 0.2), ("third_writer", 2, 0.4, 0.1)],
)
def test_the_rules_work_without_inference(encoder, words_alone, writer, step, least_caught, most_mistaken):
    caught, mistaken = shares(writer, step)

    assert caught >= least_caught
    assert mistaken <= most_mistaken
