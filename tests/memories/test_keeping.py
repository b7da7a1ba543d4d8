"""Nothing that a memory has is lost by writing to it again, or by taking something back."""

import pytest
from django.utils import timezone

from tests.support.forms import OpenForm, open_form, words_on

RULE = {"title": "Deploys", "body": "Deploy on Tuesdays"}


@pytest.mark.parametrize("way", ["one", "topic", "bulk"])
def test_a_known_text_gains_the_paths_and_tags_that_it_comes_with(team, way):
    topic = {"topic": "ops/deploys"} if way == "topic" else {}
    short_id = team.member.learn(**RULE, **topic, tags=["ops"], paths=["a.py"])
    team.teammate.react(short_id, "helped")
    again = RULE | topic | {"tags": ["release"], "paths": ["b.py"]}

    answer = team.teammate.ok(
        "POST", *(("memories/bulk", {"memories": [again]}) if way == "bulk" else ("memories", again))
    )

    now = team.member.read(short_id)
    assert (now["tags"], now["paths"], now["people_helped"]) == (["ops", "release"], ["a.py", "b.py"], 1)
    assert "were added" in answer["notices"][0]


def test_new_tags_for_a_house_rule_are_a_proposal(team):
    short_id = team.member.learn(**RULE)
    team.curator.decide(short_id, "pin")

    assert "now a proposal" in team.teammate.tool("lore_learn", **RULE, tags=["release"])

    assert team.member.read(short_id)["tags"] == []
    assert team.curator.decide(short_id, "approve")["tags"] == ["release"]


def test_writing_under_a_colleagues_topic_asks_and_then_proposes(team):
    hers = team.teammate.learn(**RULE, topic="ops/deploys")

    asked = open_form(team.member, "Save", "write").send(title="Other", body="Mine", topic="Ops/Deploys")

    assert "Teammate's memory Deploys has this topic" in words_on(asked)
    assert team.teammate.queue() == []
    OpenForm(team.member, asked, "Save").send()
    assert team.member.read(hers)["body"] == RULE["body"]
    assert team.teammate.visit("review").context["cursor"].order == [hers]


def test_writing_under_ones_own_topic_can_be_undone(team):
    short_id = team.member.learn(**RULE, topic="ops/deploys")
    asked = open_form(team.member, "Save", "write").send(title="Other", body="Mine", topic="ops/deploys")

    saved = OpenForm(team.member, asked, "Save").send()
    assert team.member.read(short_id)["body"] == "Mine"
    OpenForm(team.member, saved, "Undo").send()

    assert team.member.read(short_id)["body"] == RULE["body"]


def test_a_house_rule_that_is_brought_back_is_still_pinned(team):
    short_id = team.member.learn(**RULE)
    for decision in ("pin", "retire"):
        team.curator.decide(short_id, decision)
    assert "Tuesdays" not in team.member.ok("GET", "brief")["text"]

    assert team.curator.decide(short_id, "revive")["pinned"]


def test_a_withdrawal_gives_back_the_verification_and_the_pin(team):
    verified, pinned = team.member.learn(**RULE), team.member.learn("Use pnpm")
    team.curator.decide(verified, "verify")
    team.curator.decide(pinned, "pin")
    before = team.member.read(verified)["verified_at"]
    team.teammate.ok("PATCH", f"memories/{verified}", {"body": "Deploy whenever"})
    team.owner.decide(verified, "approve")
    rival = team.teammate.learn("Use yarn")
    team.teammate.membership.own_role = team.teammate.membership.role = "curator"
    team.teammate.membership.save()
    team.teammate.decide(pinned, "supersede", other=rival)

    team.admin.submit("withdrawals", writer=team.teammate.user.pk, since=timezone.localdate())

    assert [team.member.read(verified)[name] for name in ("body", "verified_at")] == [RULE["body"], before]
    assert [team.member.read(pinned)[name] for name in ("status", "pinned")] == ["active", True]
