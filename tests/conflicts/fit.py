"""Rewrites the judge's weights: `python -m tests.conflicts.fit NOTES.jsonl CORPUS.jsonl ...`.

It fits on the sample pairs that are not held out, on edits to notes (`old`, `new`, `label`), and on the
nearest pairs of each corpus, none of which is taken for a conflict.
"""

import json
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from memories.conflicts import judge, sentences, weights
from memories.embeddings import nli
from memories.embeddings.local import get_encoder

PAIRS = Path(__file__).parent / "pairs"
PENALTY, STEPS = 1.0, 30
NEAREST_PAIRS = 200
# A workspace has many more look-alikes than conflicts, and a false one costs a person's time.
FALSE_ALARM = 1.8


@dataclass
class Example:
    case: judge.Case | None
    is_conflict: bool
    weight: float = 1


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines() if line]


@cache
def embed(title, body, why=""):
    encoder = get_encoder()
    return np.array(encoder.encode(encoder.windows(title, f"{body}\n{why}".strip())))


def case_of(older, later):
    """Each is a title, a body and perhaps a why."""
    likeness = float((embed(*older) @ embed(*later).T).max())
    return judge.compare(sentences.read(*older), sentences.read(*later), likeness)


def from_pairs(path):
    def fields(memory):
        return memory["title"], memory["body"], memory.get("why", "")

    pairs = read_lines(path)
    # A writer of many pairs counts for little more than one of few.
    weight = (120 / len(pairs)) ** 0.75
    return [
        Example(case_of(fields(one["a"]), fields(one["b"])), one["label"] == "conflict", weight)
        for one in pairs
    ]


def from_edits(path):
    """Under their headings, and as a memory whose title is its text."""
    found = []
    for edit in read_lines(path):
        old, new = edit["old"].strip(), edit["new"].strip()
        for titles in (
            (edit["heading"], edit["new_heading"]),
            [" ".join(one.split())[:200] for one in (old, new)],
        ):
            is_conflict = edit["label"] == "outdates"
            found.append(
                Example(case_of((titles[0], old), (titles[1], new)), is_conflict, 0.3 if is_conflict else 1)
            )
    return found


def from_corpus(path):
    texts = list(
        dict.fromkeys((one["title"][:200], one["text"].strip()[:16_000]) for one in read_lines(path))
    )
    openings = np.array([embed(*text)[0] for text in texts])
    cosines = np.tril(openings @ openings.T, -1)
    nearest = np.argsort(-cosines.max(axis=1))[: min(NEAREST_PAIRS, len(texts) // 4)]
    return [Example(case_of(texts[cosines[later].argmax()], texts[later]), False, 0.2) for later in nearest]


def regress(examples, signals):
    """Logistic regression, by Newton's method."""
    table = [signals(one.case) for one in examples]
    rows = np.array([[1.0, *each.values()] for each in table])
    labels = np.array([one.is_conflict for one in examples])
    importance = np.array([one.weight for one in examples]) * np.where(labels, 1, FALSE_ALARM)
    penalty, fitted = np.diag([1e-3] + [PENALTY] * len(table[0])), np.zeros(rows.shape[1])
    for _ in range(STEPS):
        chances = 1 / (1 + np.exp(-rows @ fitted))
        curvature = penalty + (rows.T * importance * chances * (1 - chances)) @ rows
        fitted -= np.linalg.solve(curvature, penalty @ fitted + rows.T @ (importance * (chances - labels)))
    return dict(zip(["bias", *table[0]], fitted.round(2).tolist(), strict=True))


def fit(examples):
    asked = [one for one in examples if one.case and not one.case.plain_odds]
    return regress(asked, lambda case: case.signals(*case.contradictions(nli.get_reasoner())))


def main(edits, *corpora):
    examples = [one for path in sorted(PAIRS.glob("*_writer.jsonl")) for one in from_pairs(path)]
    examples += from_edits(edits) + [one for path in corpora for one in from_corpus(path)]
    table = json.dumps(fit(examples), indent=4).removesuffix("\n}")
    Path(weights.__file__).write_text(
        f'"""`python -m tests.conflicts.fit` writes these."""\n\nWEIGHTS = {table},\n}}\n'
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
