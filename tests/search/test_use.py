"""Search learns from reactions, within bounds, and forgets with them."""

import pytest
from django.utils import timezone

from memories.actions.withdraw import Writer
from memories.models import Occasion, Reaction
from memories.search import feedback, log
from memories.search.models import Vector
from memories.teamwork.withdraw import restore, withdraw
from workspaces.tenancy import scope

ASKED = "the build machine keeps running out of space"
SIMILAR = "build machine out of space again"


@pytest.fixture
def lessons(team):
    """The second is the better answer, and by its words alone comes second."""
    return (
        team.member.learn("A machine needs its own space for caches"),
        team.member.learn("Prune Docker layers on the CI runner", "Old images fill its disk during a build."),
    )


def score(team, query, short_id):
    found = team.viewer.ok("POST", "search", {"query": query, "limit": 20})["results"]
    return next((hit["score"] for hit in found if hit["id"] == short_id), None)


def react_after(team, query, short_id, verdict):
    assert short_id in team.teammate.search(query, limit=20)
    team.teammate.react(short_id, verdict)
    team.work()


def test_a_query_that_helped_makes_similar_words_find_it(team, lessons):
    assert team.viewer.search(SIMILAR) == list(lessons)

    react_after(team, ASKED, lessons[1], "helped")

    assert team.viewer.search(SIMILAR)[0] == lessons[1]


def test_reading_it_whole_in_between_teaches_the_query_all_the_same(team, lessons):
    team.teammate.search(ASKED)

    react_after(team, lessons[1], lessons[1], "helped")

    assert team.viewer.search(SIMILAR)[0] == lessons[1]


def test_irrelevant_sets_it_back_for_similar_words_only(team, lessons):
    elsewhere = score(team, "where are caches kept", lessons[0])

    react_after(team, ASKED, lessons[0], "irrelevant")

    assert team.viewer.search(SIMILAR)[0] == lessons[1]
    assert score(team, "where are caches kept", lessons[0]) == elsewhere


@pytest.mark.parametrize("verdict", ["helped", "irrelevant"])
def test_it_is_undone_with_the_reaction_and_comes_back_with_it(team, lessons, verdict):
    before, started = score(team, SIMILAR, lessons[1]), timezone.now()
    react_after(team, ASKED, lessons[1], verdict)
    taught = score(team, SIMILAR, lessons[1])

    withdrawal = withdraw(Writer("", started, person_id=team.teammate.user.pk), actor=team.owner.actor)
    assert score(team, SIMILAR, lessons[1]) == before != taught

    restore(withdrawal, actor=team.owner.actor)
    team.work()
    assert score(team, SIMILAR, lessons[1]) == taught


def test_a_later_verdict_on_the_same_query_replaces_the_earlier(team, lessons):
    react_after(team, ASKED, lessons[1], "helped")
    helped = score(team, SIMILAR, lessons[1])

    react_after(team, ASKED, lessons[1], "irrelevant")
    react_after(team, ASKED, lessons[1], "helped")

    assert score(team, SIMILAR, lessons[1]) == pytest.approx(helped, abs=0.002)


def test_a_new_lesson_under_the_same_id_starts_untaught(team, lessons):
    react_after(team, ASKED, lessons[1], "helped")

    team.member.ok("PATCH", f"memories/{lessons[1]}", {"title": "Invoices", "body": "They go out monthly."})
    team.work()

    assert lessons[1] not in team.viewer.search(SIMILAR)


def test_a_popular_memory_does_not_take_over(team, lessons):
    exact = team.member.learn("The build fails when the lock file is stale", "Run pnpm install again.")
    for word in "fails hangs stalls crashes breaks loops errors dies freezes aborts halts stops".split():  # noqa: SIM905
        react_after(team, f"the build {word}", lessons[1], "helped")

    assert team.viewer.search("build fails with a stale lock file")[0] == exact
    with team.scope():
        assert Vector.objects.exclude(reaction=None).count() == feedback.MOST_QUERIES


def test_a_workspace_that_stops_keeping_queries_forgets_what_they_taught(team, lessons):
    react_after(team, ASKED, lessons[1], "helped")

    with scope.enter(team.owner.actor):
        log.forget_queries(list(Occasion))
        assert not Reaction.objects.exclude(query="").exists()
        assert not Vector.objects.exclude(reaction=None).exists()
    assert team.viewer.search(SIMILAR) == list(lessons)


def test_irrelevant_holds_also_where_the_words_of_a_predecessor_lead(team):
    old = team.member.learn("A machine needs its own space for caches")
    new = team.member.learn("Caches are now shared", supersedes=old)
    before = score(team, SIMILAR, new)

    react_after(team, ASKED, new, "irrelevant")

    assert score(team, SIMILAR, new) < before - 0.1
