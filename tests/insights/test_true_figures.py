"""A figure says what its name says, and the rows behind it add up to it."""

from datetime import timedelta

import time_machine
from django.test import Client
from django.utils import timezone

from tests.insights.test_gaps import SIGNING
from tests.insights.working import digest, soon, totals
from tests.support.forms import OpenForm, open_form, words_on
from tests.transfer import files
from workspaces.actions import groups, members
from workspaces.models import Role


def test_an_import_is_neither_learning_nor_deciding(team):
    def send(**changes):
        body = files.zipped({"CLAUDE.md": files.guide(**changes)})
        files.finish(team.member, files.post(team.member, body, name="notes.zip", repo=files.REPO).json())

    send()
    for one in team.member.ok("GET", "memories")["results"]:
        team.teammate.react(one["id"], "outdated")
    send(Money="Amounts are decimals now, and each line of an invoice is rounded by itself.")
    team.member.learn("A real lesson")

    assert totals(team.member, "memories", "learned", "decisions") == (4, 1, 0)


def test_an_item_with_two_flags_is_one_row_and_one_decision(team):
    short_id = team.member.learn("Deploy on Tuesdays")
    for person in (team.teammate, team.curator):
        person.react(short_id, "wrong")
    assert len(team.member.visit("metric_rows", figure="queue_size").context["rows"]) == 1

    team.curator.decide(short_id, "keep")

    assert totals(team.member, "decisions") == (1,)
    assert len(team.member.visit("metric_rows", figure="decisions").context["rows"]) == 1


def test_an_hours_bar_leads_to_that_hours_rows(team):
    noon = timezone.now().replace(hour=12, minute=5) + timedelta(days=1)
    for hours in (0, 2, 2.1):
        with time_machine.travel(noon + timedelta(hours=hours)):
            team.member.learn(f"Lesson at {hours}")

    with time_machine.travel(noon + timedelta(hours=3)):
        chart = team.member.visit("overview", period="today", figure="learned").context["chart"]
        pages = [team.member.browser.get(point.datum.url) for point in chart.points if point.datum.url]

    assert [(page.context["total"], len(page.context["rows"])) for page in pages] == [("1", 1), ("2", 2)]


def test_rows_that_went_with_an_erased_memory_are_accounted_for(team):
    stays, erased = team.member.learn("One"), team.member.learn("Two")
    for person, short_id in ((team.teammate, stays), (team.teammate, erased), (team.curator, erased)):
        person.react(short_id, "helped")
    with soon():
        digest(team)
        team.member.api("DELETE", f"memories/{erased}")

        assert "2 of them have no row" in words_on(team.member.visit("metric_rows", figure="helped"))


def test_a_search_counts_all_its_matches(team):
    lessons = [{"title": f"Kafka topic {number}", "body": f"It has {number} parts"} for number in range(120)]
    team.member.ok("POST", "memories/bulk", {"memories": lessons})

    assert "120 matches" in words_on(team.member.visit("memories", q="kafka"))


def test_a_proposal_does_not_close_a_gap(team):
    unrelated = team.teammate.learn("The printer needs toner", topic="office/printer")
    team.member.search(SIGNING)
    team.work()
    digest(team)
    gap = team.member.visit("gaps").context["gaps"][0]

    asked = open_form(team.member, "Save", "write", gap=gap.id).send(body="Kim does", topic="office/printer")
    OpenForm(team.member, asked, "Save").send()
    team.curator.decide(unrelated, "decline")

    assert totals(team.member, "open_gaps", "closed_gaps") == (1, 0)


def test_the_audit_trail_finds_a_person_by_name_with_each_role_that_they_had(team):
    person, owner = team.add("Zoe Quist"), team.owner.actor
    group = groups.create_group("Leads", actor=owner)
    groups.set_group_role(group, Role.ADMIN, actor=owner)
    groups.set_group_members(group, [person.membership], actor=owner)
    groups.create_group("Hers", actor=person.actor)
    members.remove_member(person.membership, actor=owner)

    rows = [row[3:] for row in team.owner.visit("audit", q="zoe quist").context["page"]]

    email = person.user.email
    assert ("member.role_changed", f"{email} from member to admin, through the group Leads") in rows
    assert {("group.created", "Hers"), ("member.removed", email)} <= set(rows)
    assert ("group.created", "Leads") not in rows


def test_every_list_takes_its_documented_parameters_and_refuses_any_other(team):
    checked, script = [], team.owner.with_new_key(is_admin=True)
    for path, operations in Client().get("/api/v1/schema").json()["paths"].items():
        parameters = operations.get("get", {}).get("parameters", [])
        if names := [one["name"] for one in parameters if one["in"] == "query"]:
            refusal = script.send("GET", f"{path}?colour=x")
            assert (refusal.status_code, refusal.json()["field"]) == (400, "colour"), path
            assert set(refusal.json()["detail"].split("It takes: ")[1][:-1].split(", ")) == set(names)
            checked.append(path.removeprefix("/api/v1/"))

    assert {"memories", "review", "tickets", "runs", "presence", "imports", "worth/runs"} <= set(checked)
