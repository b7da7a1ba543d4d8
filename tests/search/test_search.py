import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from memories.search.excerpts import excerpt
from memories.search.terms import terms


def test_the_encoder_agrees_with_the_publishers_implementation(encoder):
    """The vectors are from transformers on PyTorch. The second text is longer than the local attention."""
    reference = json.loads(Path(__file__).with_name("reference_vectors.json").read_text())

    assert len(reference) == 2
    for text, vector in reference.items():
        assert encoder.encode_query(text)[0] @ np.array(vector) > 0.99


def test_a_lesson_is_found_in_other_words_and_nothing_is_found_for_another_field(team):
    team.owner.learn("Use pnpm for installs")
    lesson = team.member.learn(
        "Refund events can arrive before the charge", "Fetch the payment's state each time."
    )

    assert team.teammate.search("billing webhooks delivered out of order")[0] == lesson
    assert team.teammate.search("how long should I roast a turkey") == []


def test_a_repository_is_preferred_and_never_excludes(team):
    shop, blog = (
        team.member.learn("Run the tests with make check", repo=f"acme/{one}") for one in ("shop", "blog")
    )

    assert team.member.search("run tests", repo="acme/shop") == [shop, blog]
    assert team.member.search("run tests", repo="https://github.com/acme/blog.git") == [blog, shop]
    assert len(team.member.search("run tests", repo="acme/unknown")) == 2


def test_a_correction_is_found_by_its_new_words_and_not_its_old(team, no_encoder):
    lesson = team.member.learn("Packages", "Install with yarn")
    team.member.ok("PATCH", f"memories/{lesson}", {"body": "Install with pnpm"})

    assert (team.member.search("pnpm"), team.member.search("yarn")) == ([lesson], [])


@pytest.mark.committed
@pytest.mark.parametrize("is_proposed", [False, True], ids=["corrected", "proposed and approved"])
def test_a_correction_is_found_in_other_words_before_the_worker_has_come(team, is_proposed):
    team.owner.learn("Use pnpm for installs")
    lesson = team.member.learn("Refund events can arrive before the charge", "Sleep five seconds.")

    editor = team.teammate if is_proposed else team.member
    editor.ok("PATCH", f"memories/{lesson}", {"body": "Fetch the payment's state each time."})
    if is_proposed:
        team.curator.decide(lesson, "approve")

    assert team.member.read(lesson)["body"].startswith("Fetch")
    assert team.teammate.search("billing webhooks delivered out of order")[:1] == [lesson]


def test_another_workspaces_content_changes_no_score(team, rivals):
    team.member.learn("The gateway times out")
    before = team.member.ok("POST", "search", {"query": "gateway timeout"})
    for n in range(5):
        rivals.member.learn(f"Gateway {n} has a timeout")

    assert team.member.ok("POST", "search", {"query": "gateway timeout"}) == before


@given(st.text(max_size=200))
def test_any_text_gives_terms_that_are_short_and_not_blank(text):
    assert all(0 < len(term) <= 120 for term in terms(text))


@given(st.text("ab .\n", max_size=600), st.integers(30, 200))
def test_an_excerpt_is_a_bounded_stretch_of_its_text(text, size):
    cut = excerpt(text, {"ab"}, size)

    assert len(cut) <= size * 1.15 + 4
    assert cut.strip("… ") in text


def test_a_topic_of_several_words_returns_its_memory_whole(team, no_encoder):
    body = "Tag the commit first. " * 150
    team.member.learn("Releasing", body, topic="how we ship a release")

    assert body.strip() in team.teammate.tool("lore_search", query="How we ship a release")
