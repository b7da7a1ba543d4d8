"""Tickets do not stay with someone who is gone, or who has been withdrawn."""

from django.utils import timezone

from memories.review.models import Decision
from memories.teamwork import tasks
from tests.support.cast import later, said
from tests.teamwork.agents import Agent


def file(person, title):
    return person.ok("POST", "tickets", {"title": title})["id"]


def states(team):
    return {
        one["title"]: (one["state"], one["assignee"]) for one in team.viewer.ok("GET", "tickets")["results"]
    }


def test_a_claim_lapses_when_its_agent_is_silent_for_a_day(team):
    busy, vanished = Agent(team.member), Agent(team.member)
    for title, agent in {"Busy": busy, "Vanished": vanished}.items():
        agent.tool("lore_ticket", action="claim", id=file(team.member, title), agent="helper")
    for title, person in {"Calling": team.teammate, "Mute": team.admin}.items():
        person.full_tool("lore_ticket", action="claim", id=file(team.member, title))
    team.curator.submit("claim_ticket", file(team.member, "By hand"))
    before = states(team)
    assert {state for state, _ in before.values()} == {"in_progress"}

    with later(days=0.9):
        busy.edit("src/cart.py")
        team.teammate.tool("lore_search", query="carts")
        tasks.tidy_up()
        assert states(team) == before
    with later(days=1.1):
        tasks.tidy_up()

    assert states(team) == before | {"Vanished": ("open", ""), "Mute": ("open", "")}
    assert "silent for a day" in team.viewer.visit("ticket", "T-2").text


def test_a_withdrawal_closes_what_they_filed_and_frees_what_they_claimed(team):
    rogue = team.teammate
    file(rogue, "Planted")
    reworked = file(rogue, "Reworked")
    rogue.full_tool("lore_ticket", action="claim", id=file(team.member, "Claimed"))
    file(rogue.with_new_key(), "From their other key")

    team.admin.submit("withdrawals", writer=rogue.key.pk, since=timezone.localdate())

    closed, free = ("done", ""), ("open", "")
    after = {"Planted": closed, "Reworked": closed, "Claimed": free, "From their other key": free}
    assert states(team) == after
    team.member.ok("PATCH", f"tickets/{reworked}", {"comment": "Done anyway"})
    with team.scope():
        withdrawal = Decision.objects.get()
    assert "except for 1" in said(team.admin.submit("undo", withdrawal.pk))
    assert states(team) == after | {"Planted": free}
