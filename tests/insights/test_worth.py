import csv
import io

import pytest
from django.db import connections
from django.test.utils import CaptureQueriesContext

from memories.teamwork.models import Arm, Run
from tests.insights.holding_out import PRICES, fill
from tests.support.cast import said
from tests.teamwork.agents import Agent
from workspaces.actions.domains import create_domain
from workspaces.tenancy import scope


@pytest.fixture
def runs(team):
    return fill(team, 400, team.teammate)


def figures(person, query=""):
    return {one["name"]: one for one in person.ok("GET", f"worth?{query}")["figures"]}


def change(team, which, **fields):
    with team.scope(), scope.writing():
        Run.objects.filter(pk__in=[run.pk for run in which]).update(**fields)


def sheet(response):
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))


def cost_of(run):
    prices = PRICES.get(run.model, PRICES["*"])
    return sum(getattr(run, f"{kind}_tokens") * price for kind, price in prices.items()) / 1e6


def test_every_figure_matches_a_count_made_by_hand(team, runs):
    team.owner.ok("PUT", "prices", {"models": PRICES, "per_memory": 30, "currency": "eur"})
    team.member.learn("One lesson")
    team.member.learn("Another lesson")
    found, rows = figures(team.viewer), sheet(team.viewer.visit("worth", format="csv"))

    for arm, writing in ((Arm.MEMORY, 60), (Arm.HELD_OUT, 0)):
        own = [run for run in runs if run.arm == arm]
        fixes = sum(run.fixes for run in own)
        expected = {
            "pass_rate": fixes / sum(run.outcomes for run in own),
            "cost_per_fix": (sum(map(cost_of, own)) + writing) / fixes,
            "tokens_per_fix": sum(run.input_tokens + run.cached_tokens + run.output_tokens for run in own)
            / fixes,
            "turns_per_fix": sum(run.turns for run in own) / fixes,
            "seconds_per_fix": sum(run.worked_seconds for run in own) / fixes,
        }
        assert {name: one[arm]["value"] for name, one in found.items()} == pytest.approx(expected)
        assert {row["figure"]: float(row[arm]) for row in rows} == pytest.approx(expected, abs=1e-4)
    assert found["tokens_per_fix"]["finding"] == "better"
    assert found["pass_rate"]["finding"] == "too_few"
    page = team.viewer.visit("worth").text
    assert f"{found['cost_per_fix']['memory']['value']:.2f} EUR" in page
    assert f"roughly {found['pass_rate']['more_runs']:,} more runs" in page
    assert "Better with memory" in page


def test_what_is_unknown_is_not_zero(team, runs):
    assert figures(team.member)["cost_per_fix"]["finding"] == "no_data"
    assert "No price for big, small" in team.member.visit("worth").text

    silent = [run for run in runs if run.task < 30]
    change(team, silent, input_tokens=None, output_tokens=None)
    found = figures(team.member)

    assert sum(found["tokens_per_fix"][arm]["runs"] for arm in Arm) == 400 - len(silent)
    assert sum(found["seconds_per_fix"][arm]["runs"] for arm in Arm) == 400
    few = figures(team.member, "period=7d")["seconds_per_fix"]
    assert (few["finding"], few["change"], few["memory"]["low"]) == ("too_few", None, None)
    assert few["more_runs"] > 100


def test_it_says_who_was_left_out_and_what_looks_unfair(team, runs):
    assert team.member.ok("GET", "worth")["cautions"] == []
    Agent(team.member).start()
    Agent(team.member, client="cursor").start()
    held_out = [run for run in runs if run.arm == Arm.HELD_OUT]
    change(team, held_out[:70], prompts=0, outcomes=0, fixes=0, output_tokens=None)
    change(team, held_out[70:110], outcomes=0, fixes=0, output_tokens=None, calls_announced=1)

    answer = team.member.ok("GET", "worth")

    assert answer["left_out"] == {"client": 1, "untied": 0, "midway": 0, "idle": 71}
    assert len(answer["cautions"]) == 4
    assert len(team.member.ok("GET", "worth/runs?show=left_out&limit=500")["results"]) == 72


def test_rows_have_no_names_unless_members_are_measured(team, runs):
    change(team, runs[-20:], model="=1+1")

    def shown(person):
        answers = (
            person.visit("worth_runs"),
            person.visit("worth_runs", format="csv"),
            person.api("GET", "worth/runs"),
        )
        return [
            ("private-branch" in one.text, any(str(run.pk) in one.text for run in runs[-5:]))
            for one in answers
        ]

    assert shown(team.owner) == [(False, False)] * 3
    assert "Teammate" not in team.owner.visit("worth_runs").text
    assert team.owner.api("GET", f"worth?member={team.teammate.user.email}").status_code == 403
    assert shown(team.teammate) == [(True, True)] * 3
    team.workspace.measures_members = True
    team.workspace.save()
    assert shown(team.owner) == [(True, True)] * 3
    assert figures(team.owner, f"member={team.owner.user.email}")["pass_rate"]["memory"]["runs"] == 0
    rows = sheet(team.owner.visit("worth_runs", format="csv", show="held_out"))
    assert len(rows) == sum(run.arm == Arm.HELD_OUT for run in runs)
    assert {row["model"] for row in rows} == {"big", "small", "'=1+1"}


def test_a_restricted_domains_runs_are_not_counted_or_named(team, runs):
    owner = team.owner
    secret = create_domain(name="Secret", is_restricted=True, members=[owner.membership], actor=owner.actor)
    change(team, runs[:100], domain_id=secret.pk, repo="acme/hidden", model="hidden-model")

    for person, count in ((owner, 400), (team.admin, 300)):
        assert sum(arm["runs"] for arm in person.ok("GET", "worth")["arms"].values()) == count
        pages = [person.visit(route).text for route in ("worth", "worth_runs", "prices")]
        assert [any(name in page for name in ("acme/hidden", "hidden-model")) for page in pages] == [
            count == 400
        ] * 3


def test_queries_do_not_grow_with_runs(team, runs):
    def queries(route, **query):
        with CaptureQueriesContext(connections["region"]) as seen:
            team.teammate.visit(route, **query)
        return len(seen)

    for route in ("worth", "worth_runs"):
        # The one more looks up the repository's name.
        assert queries(route) + 1 == queries(route, repo="acme/repo-1", period="7d")


def test_an_admin_starts_prices_and_stops_holdouts(team):
    assert "Ask an admin" in team.member.visit("worth").text
    assert "from 5 to 50" in said(team.admin.submit("start_holdout", percent=80))
    assert "No run to compare yet" in team.admin.submit("start_holdout", percent=25).text
    Agent(team.member, model="big").prompt("")

    assert 'value="big"' in team.admin.visit("prices").text
    form = {"currency": "usd", "form-TOTAL_FORMS": 3, "form-INITIAL_FORMS": 2, "form-1-model": "*"}
    form |= {"form-0-model": "big", "form-0-input": "3.5", "form-0-cached": "0"}
    refused = team.admin.submit("prices", **form).text
    assert "all three prices" in refused
    assert 'value="3.5"' in refused
    team.admin.submit("prices", **form, **{"form-0-output": "15"})
    assert team.viewer.ok("GET", "prices")["models"] == {"big": {"input": 3.5, "cached": 0, "output": 15}}

    team.admin.submit("stop_holdout")
    team.admin.submit("start_holdout", percent=50)
    assert [team.viewer.ok("GET", f"worth?{query}")["left_out"]["midway"] for query in ("", "holdout=1")] == [
        0,
        1,
    ]
    assert team.viewer.visit("worth", holdout=3).status_code == 404


def test_bad_prices_are_refused(team):
    rates = PRICES["big"]
    bad = [
        {"currency": "$"},
        {"per_memory": -1},
        {"per_memory": True},
        {"models": [1]},
        {"models": {"": rates}},
    ]
    bad += [{"models": {"m": rates | {"input": value}}} for value in (None, "3", 1e300)]

    assert {team.owner.api("PUT", "prices", body).status_code for body in [*bad, []]} == {400}
