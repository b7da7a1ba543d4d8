"""Fits the judge's weights: `python -m tests.conflicts.fit [CORPUS.jsonl ...]`.

It learns from the labelled pairs. Neighbours from different pairs, and those within each corpus of prose that
states no rules, serve as further pairs with no conflict. It first reports each writer's pairs as judged by
weights fitted without them, then rewrites `weights.py`.
"""

import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from memories.conflicts.judge import MIN_SIMILARITY, Note, conflicts, weights
from memories.conflicts.judge.candidates import candidates
from memories.conflicts.judge.inference import inferences
from memories.conflicts.judge.signals import genre, wording
from memories.conflicts.judge.text.reading import Reading
from memories.embeddings.nli import get_reasoner
from tests.benchmarks import conflicts as benchmarks_conflicts
from tests.conflicts.regression import regress

# The rules were written for this writer's pairs, which therefore flatter them.
FLATTERING = "first_writer"
read = cache(Reading)


@dataclass(eq=False)
class Case:
    source: str
    is_conflict: bool
    weight: float
    clashes: list
    signals: list

    def best(self, tables):
        scores = [
            {
                "wording": conflicts.weigh(words, tables["WORDING"]),
                "genre": conflicts.weigh(kind, tables["GENRE"]),
            }
            for words, kind in self.signals
        ]
        return max(zip(self.clashes, scores, strict=True), key=lambda each: sum(each[1].values()))


def case(source, a, b, similarity, *, is_conflict=False, weight=0.3):
    found = candidates(*map(read, sorted([a, b]))) if similarity >= MIN_SIMILARITY else []
    signals = [(wording(clash, similarity), genre(clash)) for clash in found]
    return Case(source, is_conflict, weight, found, signals)


def labelled(path):
    pairs = [
        (Note(**pair["a"]), Note(**pair["b"]), pair["label"])
        for pair in benchmarks_conflicts.read_lines(path)
    ]
    weight = 0.25 if path.stem == FLATTERING else 1
    for a, b, label in pairs:
        yield case(
            path.stem,
            a,
            b,
            benchmarks_conflicts.similarity(a, b),
            is_conflict=label == "conflict",
            weight=weight,
        )
    # That writer returns to the same subjects, so notes from two of its pairs may well conflict.
    if path.stem != FLATTERING:
        notes = list(dict.fromkeys(note for pair in pairs for note in pair[:2]))
        own = {frozenset(pair[:2]) for pair in pairs}
        for a, b, similarity in benchmarks_conflicts.neighbouring(notes):
            if frozenset((a, b)) not in own:
                yield case(f"{path.stem}, across pairs", a, b, similarity)


@cache
def answers(clash):
    return {name: value for answer in inferences(clash, get_reasoner()) for name, value in answer.items()}


def evidence(cases, tables):
    """The cases that would reach the inference model, each with all that the verdict weighs."""
    for each in cases:
        if each.clashes:
            clash, scores = each.best(tables)
            if sum(scores.values()) >= conflicts.WORTH_ASKING:
                yield each, scores | answers(clash)


def fit(cases):
    cases = [each for each in cases if each.clashes]
    both = regress([(each, [words | kind for words, kind in each.signals]) for each in cases])
    of_genre = cases[0].signals[0][1]
    tables = {
        "WORDING": {name: weight for name, weight in both.items() if name not in of_genre},
        "GENRE": {name: both[name] for name in of_genre},
    }
    fair = [each for each in cases if each.source != FLATTERING]
    return tables | {"VERDICT": regress([(each, [signals]) for each, signals in evidence(fair, tables)])}


def report(cases, tables):
    odds = {each: conflicts.weigh(signals, tables["VERDICT"]) for each, signals in evidence(cases, tables)}
    for label, is_conflict in (("conflicts", True), ("others", False)):
        if found := [
            odds.get(each, -np.inf) >= conflicts.SURE for each in cases if each.is_conflict == is_conflict
        ]:
            print(f"{cases[0].source}: {sum(found)} of {len(found)} {label} raised")


def write(tables):
    lines = ['"""Log-odds for each signal. Written by `python -m tests.conflicts.fit`."""']
    for name, table in tables.items():
        lines += ["", f"{name} = {{", *(f'    "{key}": {value},' for key, value in table.items()), "}"]
    Path(weights.__file__).write_text("\n".join(lines) + "\n", encoding="utf-8")


def main(corpora):
    benchmarks_conflicts.prepare()
    cases = [each for path in benchmarks_conflicts.FILES for each in labelled(path)]
    for path in corpora:
        cases += [
            case(str(path), *pair)
            for pair in benchmarks_conflicts.neighbouring(benchmarks_conflicts.read_corpus(path))
        ]
    for writer in (path.stem for path in benchmarks_conflicts.FILES if path.stem != FLATTERING):
        tables = fit([each for each in cases if not each.source.startswith(writer)])
        report([each for each in cases if each.source == writer], tables)
    write(fit(cases))


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]])
