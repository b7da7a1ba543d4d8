import pytest

from tests.support.cast import at_once
from tests.teamwork.agents import REPO, Agent
from workspaces.actions.domains import create_domain


def file(person, title="Fix the feed", **fields):
    return person.ok("POST", "tickets", {"title": title, **fields})["id"]


def listed(person, query=""):
    return [one["id"] for one in person.ok("GET", f"tickets?{query}")["results"]]


def test_a_ticket_goes_from_filed_to_closed_and_keeps_its_history(team):
    memory = team.member.learn("The feed is Latin-1")
    ticket = file(
        team.member, body="Titles are garbled", type="Bug", priority="high", memories=[f"[{memory}]"]
    )

    team.teammate.ok("POST", f"tickets/{ticket}/claim", {"agent": "worker"})
    team.teammate.ok("PATCH", "tickets/t1", {"state": "review", "comment": "Ready"})
    closed = team.member.ok("PATCH", "tickets/1", {"state": "done"})

    assert (closed["id"], closed["type"], closed["assignee"]) == ("T-1", "bug", "Teammate")
    assert closed["memories"] == [{"id": memory, "title": "The feed is Latin-1"}]
    assert [(one["change"], one["comment"]) for one in closed["history"]] == [
        ("filed it", ""),
        ("claimed it as worker", ""),
        ("moved it to Review", "Ready"),
        ("moved it to Done", ""),
    ]
    assert "taught" in closed["notices"][0]
    assert team.member.ok("PATCH", "tickets/1", {"state": "done"})["notices"] == []


def test_closing_with_the_tool_asks_for_the_lesson_and_empty_arguments_erase_nothing(team):
    ticket = file(team.member, body="Keep this")

    said = team.member.full_tool("lore_ticket", action="update", id=ticket, state="done", body="", title="")

    assert "lore_learn" in said
    assert "> Keep this" in team.viewer.full_tool("lore_board", id=ticket)
    assert team.viewer.full_tool("lore_board") == "No ticket matches."
    assert ticket in team.viewer.full_tool("lore_board", state="done")


def test_a_claim_fails_unless_the_ticket_is_open_and_free_or_ones_own(team):
    ticket = file(team.member, assignee=team.teammate.user.email)

    def claim(person):
        return person.api("POST", f"tickets/{ticket}/claim").status_code

    assert [claim(team.member), claim(team.teammate), claim(team.teammate)] == [409, 200, 409]
    assert team.member.api("PATCH", f"tickets/{ticket}", {"state": "in progress"}).status_code == 409
    on_it = {"state": "in_progress", "comment": "On it"}
    assert team.member.api("PATCH", f"tickets/{ticket}", on_it).status_code == 409
    team.teammate.ok("PATCH", f"tickets/{ticket}", on_it)
    team.teammate.ok("PATCH", f"tickets/{ticket}", {"state": "open"})
    assert claim(team.member) == 200


@pytest.mark.committed
def test_of_many_claims_at_once_one_wins_and_numbers_never_repeat(team):
    people = [team.member, team.teammate] * 4
    filed = at_once([lambda one=one: file(one) for one in people])
    claims = at_once([lambda one=one: one.api("POST", "tickets/T-1/claim") for one in people])
    nexts = at_once([lambda one=one: one.api("POST", "tickets/claim") for one in people])

    assert sorted(filed) == [f"T-{number}" for number in range(1, 9)]
    assert sorted(claim.status_code for claim in claims) == [200] + [409] * 7
    assert sorted(claim.json().get("id", "none") for claim in nexts) == [*sorted(filed)[1:], "none"]


def test_the_next_ticket_is_the_most_urgent_free_one_for_the_runs_repository(team, agent):
    file(team.member, priority="low", repo=REPO)
    file(team.member, priority="critical", repo="acme/other")
    file(team.member, priority="critical", repo=REPO, assignee="Owner")
    wanted = file(team.member, "Round the tax", priority="high", repo=REPO)

    assert agent.tool("lore_ticket", action="claim", agent="one").startswith(f"{wanted} is yours.")
    assert team.viewer.ok("GET", "presence")["results"][0]["ticket"] == wanted
    assert listed(team.member) == ["T-2", "T-3", "T-4", "T-1"]
    assert listed(team.member, "assignee=me") == listed(team.member, "state=in_progress") == [wanted]
    assert listed(team.member, f"assignee=nobody&repo={REPO}") == ["T-1"]


def test_a_restricted_ticket_or_memory_shows_only_to_its_readers(team, agent):
    create_domain(name="Secret", is_restricted=True, members=[team.member.membership], actor=team.owner.actor)
    secret = team.member.learn("zanzibar", domain="secret")
    hidden, shown = file(team.member, "zanzibar", domain="secret"), file(team.member, memories=[secret])
    agent.tool("lore_ticket", action="claim", id=hidden)

    seen = [team.owner.ok("GET", path) for path in (f"tickets/{shown}", "presence", f"runs/{agent.run_id}")]

    assert not any(word in str(seen) for word in ("zanzibar", secret, hidden))
    assert "zanzibar" not in Agent(team.owner).start()
    assert (
        "cannot read" in team.member.api("PATCH", f"tickets/{hidden}", {"assignee": "Owner"}).json()["detail"]
    )


def test_erasing_is_for_its_author_and_curators_and_frees_no_number(team, rivals):
    ticket = file(team.member)

    statuses = [one.api("DELETE", f"tickets/{ticket}").status_code for one in (team.teammate, team.curator)]

    assert statuses == [403, 204]
    assert (file(team.member), file(rivals.owner)) == ("T-2", "T-1")


@pytest.mark.parametrize(
    "bad",
    [
        {"title": " "},
        {"body": "x" * 8_001},
        {"priority": "urgent"},
        {"state": "closed"},
        {"assignee": "nobody@example.com"},
        {"assignee": "Viewer"},
        {"memories": ["unknown"]},
        {"domain": "unknown"},
    ],
)
def test_a_bad_ticket_is_refused_by_its_field_and_leaves_nothing(team, bad):
    assert team.viewer
    response = team.member.api("POST", "tickets", {"title": "Fine"} | bad)

    assert (response.status_code, response.json()["field"]) == (400, *bad)
    assert listed(team.member) == []


def test_secrets_are_redacted_from_tickets(team):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"

    ticket = team.member.ok("POST", "tickets", {"title": "Rotate", "body": secret, "comment": secret})

    assert secret not in str(ticket)
    assert "Redacted" in ticket["notices"][0]
