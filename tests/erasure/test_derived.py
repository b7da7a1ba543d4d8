"""What was made of a memory or a query goes with it, from every table and index."""

import pytest
from django.apps import apps
from django.db import models
from pgvector.django import HalfVectorField

from memories.insights.models import Gap
from memories.search.models import Terms, Vector
from memories.search.terms import hashed, salt, terms
from tests.erasure.lives import finish, where
from tests.insights.working import digest
from tests.support.cast import later
from workspaces.erasure.actions import erase_from_workspace
from workspaces.erasure.models import FORMER_MEMBER
from workspaces.tenancy import scope

WORD, SHUNNED = "zanzibarq", "quixotrel"
QUERY = f"why do refunds round twice in {WORD}"

# A text can be searched for a marker. These cannot, so `traces` looks into each that a query can reach.
MADE_OF_QUERIES = {
    "insights.Gap.embedding",
    "memories.Terms.hashes",
    "memories.Terms.shunned",
    "memories.Vector.embedding",
}
OTHER_OPAQUE = {
    "It goes with its memory's row of terms.": ["memories.Terms.counts"],
    "It is counted again after an erasure, from what is left.": [
        *("memories.Census.terms", "memories.Census.frequencies", "memories.Census.sample"),
    ],
    "It holds only counts.": ["insights.Tally.cells"],
    "It is emptied once the import has read it.": ["transfer.File.data"],
    "It is emptied once the event has been applied.": ["gates.HeldWebhook.body"],
}


def is_opaque(field):
    is_numbers = isinstance(getattr(field, "base_field", None), models.IntegerField | models.FloatField)
    return is_numbers or isinstance(field, models.BinaryField | HalfVectorField)


def traces(team):
    """The columns that hold a marker: as text, as a hashed word, or as a query's vector."""
    found = where(WORD, SHUNNED)
    with team.scope():
        marks = hashed(terms(f"{WORD} {SHUNNED}"))
        for row in Terms.objects.all():
            if set(row.hashes) & set((marks ^ salt(row.domain_id)).tolist()):
                found.add("memories.Terms.hashes")
            if any(mark.tobytes() in bytes(row.shunned) for mark in marks):
                found.add("memories.Terms.shunned")
        if Vector.objects.exclude(reaction=None).exists():
            found.add("memories.Vector.embedding")
        if Gap.objects.exclude(embedding=None).exists():
            found.add("insights.Gap.embedding")
    return found


@pytest.fixture
def taught(team):
    """Three memories learn from a member's queries: directly, through a merge, and through a successor."""
    earlier = team.curator.learn("Refunds are rounded at the till")
    memory = team.curator.learn("Refunds round twice unless summed first", supersedes=earlier)
    kept = team.curator.learn("Sum the lines of a refund before rounding")
    team.work()
    assert memory in team.member.search(QUERY)
    team.member.react(memory, "helped")
    with later(1):
        assert memory in team.member.search(f"refunds {SHUNNED} printer colour")
        team.member.react(memory, "irrelevant")
        team.curator.decide(memory, "merge", other=kept)
        team.curator.decide(earlier, "revive")
        team.work()
    return memory


def test_every_column_that_cannot_be_searched_as_text_is_accounted_for():
    regional = [model for model in apps.get_models() if issubclass(model, scope.Regional)]
    opaque = {
        f"{one._meta.label}.{field.name}"
        for one in regional
        for field in one._meta.fields
        if is_opaque(field)
    }

    assert opaque == MADE_OF_QUERIES.union(*OTHER_OPAQUE.values())


@pytest.fixture
def unanswered(team):
    team.member.search("label printer prints blank labels")
    digest(team)


def test_the_sample_life_leaves_a_trace_in_each_of_them(team, unanswered, taught):
    assert traces(team) >= MADE_OF_QUERIES | {"memories_reaction.query", "memories_search.query"}


def test_an_erased_memory_takes_along_the_queries_that_it_learned_from(team, taught):
    assert team.curator.api("DELETE", f"memories/{taught}").status_code == 204
    with later(2):
        digest(team)

    assert traces(team) == set()
    assert where("round twice") == set()


def test_so_does_an_erased_person(team, unanswered, taught):
    erase_from_workspace(team.member.user.email, actor=team.owner.actor)
    finish()

    assert traces(team) == set()


def test_so_does_the_end_of_retention_and_the_verdicts_stay(team, unanswered, taught):
    with later(89):
        digest(team)
        assert "memories_reaction.query" in traces(team)
    with later(92):
        digest(team)
        team.work()

    assert traces(team) == set()
    assert team.memory(taught).people_helped == 1


def test_a_gap_that_outlives_its_first_question_gets_the_vector_of_the_next(team):
    team.member.search("who signs the Android release")
    digest(team)
    with team.scope():
        first = Gap.objects.get().embedding
    with later(50):
        team.member.search("how is the Android release signed")
        digest(team)
    with later(92), team.scope():
        digest(team)

        assert Gap.objects.get().embedding not in (None, first)


def test_erasing_one_of_two_namesakes_leaves_the_other_named(team):
    leaver, colleague = team.member, team.teammate
    for person in (leaver, colleague):
        person.user.name = "Sam Lee"
        person.user.save()
        person.learn(f"Written by {person.user.pk.hex[:4]}")
        ticket = team.owner.ok("POST", "tickets", {"title": "Work"})["id"]
        for assignee in (person.user.email, "nobody"):
            team.owner.ok("PATCH", f"tickets/{ticket}", {"assignee": assignee})

    erase_from_workspace(leaver.user.email, actor=team.owner.actor)
    finish()

    first, second = (team.viewer.api("GET", f"tickets/T-{number}").text for number in (1, 2))
    assert ("gave it to Sam Lee" in first, "gave it to Sam Lee" in second) == (False, True)
    assert {one["author"] for one in team.viewer.ok("GET", "memories")["results"]} == {
        "Sam Lee",
        FORMER_MEMBER,
    }
