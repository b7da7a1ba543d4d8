"""Learning does no piece of work twice."""

import pytest
from django.db import connections
from django.test.utils import CaptureQueriesContext

from memories import tasks


def queries(call, containing):
    with CaptureQueriesContext(connections["region"]) as captured:
        call()
    return sum(containing in query["sql"] for query in captured)


def test_a_bulk_lists_the_repositories_once(team):
    team.member.learn("Use pnpm", repo="acme/shop")
    lessons = [{"title": f"Lesson {number}", "body": "Text", "repo": "shop"} for number in range(3)]

    assert (
        queries(lambda: team.member.ok("POST", "memories/bulk", {"memories": lessons}), "RECURSIVE named")
        == 1
    )
    assert len(team.member.ok("GET", "memories?repo=acme/shop")["results"]) == 4


@pytest.mark.parametrize("topic", ["web/install", "web/other"])
def test_the_worker_is_asked_for_once(team, monkeypatch, topic):
    team.member.learn("Use npm", topic="web/install")
    nudges = []
    monkeypatch.setattr(tasks, "nudge", lambda: nudges.append(1))

    team.member.learn("Use pnpm", topic=topic)

    assert len(nudges) == 1


def test_what_is_superseded_is_read_once(team):
    old = team.member.learn("Use npm")
    by_its_key = f""""memories_memory"."id" = '{team.memory(old).pk.hex}'::uuid LIMIT"""

    assert queries(lambda: team.member.learn("Use pnpm", supersedes=old), by_its_key) == 0
    assert team.memory(old).status == "superseded"
    with team.scope():
        assert queries(team.memory(old).refresh_from_db, by_its_key) == 1
