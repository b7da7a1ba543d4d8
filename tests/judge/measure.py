"""Measures the judge: `python -m tests.judge.measure FILE`, for labelled pairs or a BEIR corpus.jsonl."""

import json
import sys
import time
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
from django.conf import settings

from memories.review.judge import MIN_SIMILARITY, NEIGHBOURS, Note, Relation, judge
from memories.search import model
from memories.search.encoder import get_encoder


def read_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line]


@cache
def embed(encoder, note):
    windows = encoder.windows(note.title, f"{note.body}\n{note.why}")
    return np.array([encoder.encode(window) for window in windows])


def verdict(encoder, a, b):
    """What the server would find: it never shows the judge a pair that is too far apart."""
    similarity = float((embed(encoder, a) @ embed(encoder, b).T).max())
    return judge(a, b, similarity) if similarity >= MIN_SIMILARITY else None


def tally(encoder, pairs):
    """How many pairs of each label and shape got each verdict."""
    counts = Counter()
    for pair in pairs:
        finding = verdict(encoder, Note(**pair["a"]), Note(**pair["b"]))
        counts[pair["label"], pair["shape"], finding and finding.relation] += 1
    return counts


def count(counts, label, shape=None, relation=None):
    return sum(
        number
        for key, number in counts.items()
        if key[0] == label and shape in (None, key[1]) and relation in (None, key[2])
    )


def report_pairs(encoder, pairs):
    counts = tally(encoder, pairs)
    for label in ("conflict", "compatible", "repeat"):
        for shape in ("short", "long", None):
            if total := count(counts, label, shape):
                found = {relation: count(counts, label, shape, relation) for relation in Relation}
                shares = "  ".join(f"{name} {n:3} ({n / total:4.0%})" for name, n in found.items())
                print(f"{label:10} {shape or 'all':5} {total:4} pairs, judged  {shares}")


def neighbours(vectors):
    """For each note, its nearest others as the server would pick them, with their similarities."""
    starts = np.cumsum([0, *map(len, vectors[:-1])])
    windows = np.concatenate(vectors)
    for index, own in enumerate(vectors):
        best = np.maximum.reduceat((own @ windows.T).max(axis=0), starts)
        best[index] = -1
        nearest = np.argsort(-best)[:NEIGHBOURS]
        yield [(other, float(best[other])) for other in nearest if best[other] >= MIN_SIMILARITY]


def report_corpus(encoder, documents):
    notes = [Note(document["title"], document["text"]) for document in documents]
    vectors = [embed(encoder, note) for note in notes]
    involved = {relation: set() for relation in Relation}
    started = time.process_time()
    for index, nearest in enumerate(neighbours(vectors)):
        for other, similarity in nearest:
            if finding := judge(notes[index], notes[other], similarity):
                involved[finding.relation] |= {index, other}
    print(f"{len(notes)} memories, {1000 * (time.process_time() - started) / len(notes):.0f} ms each")
    for relation, members in involved.items():
        print(f"in a {relation}: {len(members)} ({len(members) / len(notes):.2%})")


def main(path):
    settings.configure(MODELS_FOLDER=Path.home() / ".cache/teamlore/models")
    model.fetch()
    lines = read_lines(path)
    (report_pairs if "label" in lines[0] else report_corpus)(get_encoder(), lines)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
