"""Measures the judge: `python -m tests.benchmarks.conflicts FILE`, on labelled pairs or a BEIR corpus."""

import json
import sys
import time
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
from django.core.management import call_command

from memories.conflicts.judge import MIN_SIMILARITY, NEIGHBOURS, Note, Relation, judge
from memories.embeddings.local import get_encoder

# The files that may be tuned on, which held_out.jsonl is not.
FILES = sorted((Path(__file__).parents[1] / "conflicts/pairs").glob("*_writer.jsonl"))


def read_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line]


def read_corpus(path):
    return [Note(document["title"], document["text"][:16_000]) for document in read_lines(path)]


@cache
def embed(note):
    encoder = get_encoder()
    windows = encoder.windows(note.title, f"{note.body}\n{note.why}")
    return np.array(encoder.encode(windows))


def similarity(a, b):
    return float((embed(a) @ embed(b).T).max())


def tally(pairs):
    """How many pairs of each label and shape got each verdict."""
    counts = Counter()
    for pair in pairs:
        a, b = Note(**pair["a"]), Note(**pair["b"])
        finding = judge(a, b, similarity(a, b))
        counts[pair["label"], pair["shape"], finding and finding.relation] += 1
    return counts


def count(counts, label, shape=None, relation=None):
    return sum(
        number
        for key, number in counts.items()
        if key[0] == label and shape in (None, key[1]) and relation in (None, key[2])
    )


def report_pairs(pairs):
    counts = tally(pairs)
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


def neighbouring(notes):
    """Each pair of neighbours once, with its similarity."""
    found = {}
    for index, nearest in enumerate(neighbours([embed(note) for note in notes])):
        for other, cosine in nearest:
            found.setdefault(frozenset((index, other)), (notes[index], notes[other], cosine))
    return list(found.values())


def report_corpus(notes):
    pairs = neighbouring(notes)
    involved = {relation: set() for relation in Relation}
    started = time.process_time()
    for a, b, cosine in pairs:
        if finding := judge(a, b, cosine):
            involved[finding.relation] |= {a, b}
    print(f"{len(notes)} memories, {1000 * (time.process_time() - started) / len(notes):.0f} ms each")
    for relation, members in involved.items():
        print(f"in a {relation}: {len(members)} ({len(members) / len(notes):.2%})")


def prepare():
    call_command("fetch_model")


def main(path):
    prepare()
    if "label" in (lines := read_lines(path))[0]:
        report_pairs(lines)
    else:
        report_corpus(read_corpus(path))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
