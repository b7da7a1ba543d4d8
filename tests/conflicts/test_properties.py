import time
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memories.conflicts.judge import Note, Relation, judge
from memories.embeddings.nli import InferenceModel

PIECES = """
    the we staging production gateway timeout tokens retry use is are was not never without before after from
    to moved replaced gone disabled if port team on and but Redis pnpm bun Tuesday 0 3 503 8080 30s 1.5 5MB
    $4 two half an hour 10:30 10.4.0.1 v2 `x=1` /a/b #ops , . ; : ( ) ` ``` ٣ ² İ ſix
""".split()  # noqa: SIM905
texts = st.lists(st.sampled_from([*PIECES, "\n"]), max_size=14).map(" ".join) | st.text(max_size=40)
notes = st.builds(Note, texts, texts, texts, st.sampled_from(["", "acme/web", "acme/api"]))


def check_both_ways(a, b, similarity):
    """The order of asking makes no difference, and sentences are quoted verbatim."""
    finding = judge(a, b, similarity)

    assert judge(b, a, similarity) == (
        finding and replace(finding, first=finding.second, second=finding.first)
    )
    if finding:
        assert any(finding.first in text for text in (a.title, a.body, a.why))
        assert any(finding.second in text for text in (b.title, b.body, b.why))


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(notes, notes, st.just(1.0) | st.floats(0.7, 1))
def test_a_finding_is_the_same_both_ways_and_quotes_verbatim(words_alone, a, b, similarity):
    check_both_ways(a, b, similarity)


# The model only says yes or no to what the words found, and takes a tenth of a second for each answer.
@settings(max_examples=40)
@given(notes, notes, st.just(1.0) | st.floats(0.7, 1))
def test_so_it_is_with_inference(encoder, a, b, similarity):
    check_both_ways(a, b, similarity)


@settings(max_examples=200)
@given(notes)
def test_a_note_repeats_itself(note):
    assert judge(note, note, 1.0).relation is Relation.REPEAT


AWKWARD = [*"a`(\n", "{n}", "{n}.", "{n},", "a/", "a_", "a-", "x{n};", "\n\n" + "a_" * 60 + "!"]
CROWDED = [
    "Use x{n}. ",
    "The cache timeout is {n}s. ",
    "Cache timeout 1s 2s 3s 4s 5s {n}s. ",
    "Cache timeout {n}s {n}1s {n}2s {n}3s {n}4s. ",
    "We moved from x{n} to y{n}, ",
    "Never cache page {n} in Redis. Cache page {n} in Redis. ",
    "cache page in x{n} ",
]
# Each piece as it is; then, where that makes another text, with other numbers and without its spaces.
LONGEST = [
    *((piece, 1, " ") for piece in AWKWARD + CROWDED),
    *((piece, 50_000, " ") for piece in AWKWARD + CROWDED if "{n}" in piece),
    *((piece, 1, "*") for piece in CROWDED),
]


def seconds_to_judge(piece, start, space):
    def longest(first):
        body = "".join(piece.format(n=n) for n in range(first, first + 16_000))
        return body.replace(" ", space)[:16_000]

    a, b = Note("Cache timeout is 5s", longest(1)), Note("Cache timeout", longest(start))
    started = time.process_time()
    judge(a, b, 0.9)
    return time.process_time() - started


@pytest.mark.parametrize(("piece", "start", "space"), LONGEST)
def test_no_text_makes_reading_explode(words_alone, piece, start, space):
    assert seconds_to_judge(piece, start, space) < 3


def test_the_model_is_asked_four_things_at_most_however_much_clashes(encoder, monkeypatch):
    asked, infer = [], InferenceModel.infer
    monkeypatch.setattr(
        InferenceModel, "infer", lambda *question: asked.append(question[1:]) or infer(*question)
    )

    seconds_to_judge("Cache timeout 1s 2s 3s 4s 5s {n}s. ", 1, " ")

    assert 0 < len(asked) <= 4
