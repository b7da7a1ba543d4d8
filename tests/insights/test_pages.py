import re

import pytest
from django.db import connections
from django.test.utils import CaptureQueriesContext

from memories.insights.figures import FIGURES
from tests.insights.working import digest, metrics, sheet, soon
from tests.support.cast import later

pytestmark = pytest.mark.usefixtures("no_encoder")
PAGES = ["overview", "usage", "sharing", "trust", "gaps", "metric_rows"]
HOSTILE = '=cmd|"<img src=x>"'


def tiles(page):
    return {tile.label: tile for tile in page.context["tiles"]}


def test_no_data_is_not_zero_and_an_estimate_says_so(team):
    shown = tiles(team.viewer.visit("usage"))
    answer = metrics(team.viewer)

    assert [shown[label].text for label in ("Searches", "Answered", "Median latency")] == [
        "0",
        *["No data"] * 2,
    ]
    assert [step["searches"] for step in answer["series"]][::29] == [None, 0]
    assert (answer["previous"]["searches"], shown["Searches"].change) == (None, None)
    assert [label for label, tile in shown.items() if tile.is_estimate] == ["Tokens given to agents"]
    assert answer["estimates"] == ["tokens"]


def test_a_figure_shows_its_change_against_the_period_before(team):
    team.member.learn("The gateway restarts at night")
    for day, questions in ((10, ["gateway", "violin"]), (17, ["gateway"] * 3)):
        with later(days=day):
            for question in questions:
                team.member.search(question)

    with later(days=20):
        shown = tiles(team.viewer.visit("usage", period="7d"))
    changes = [(shown[label].change.text, shown[label].change.tone) for label in ("Searches", "Answered")]
    assert changes == [("50%", "good"), ("50.0 pt", "good")]
    assert shown["Searches"].note == "from 2"


def test_every_figure_has_a_definition_and_leads_to_its_rows_with_the_filters_kept(team):
    lesson = team.member.learn("The gateway restarts at night", repo="acme/shop")
    team.teammate.search("gateway", repo="acme/shop")
    team.teammate.react(lesson, "wrong")
    seen = set()
    for name in PAGES[1:5]:
        page = team.viewer.visit(name, period="today", repo="acme/shop")
        for tile in page.context["tiles"]:
            seen.add(tile.label)
            behind = team.viewer.browser.get(tile.rows_url, follow=True)
            assert behind.context["board"].chosen == {"period": "today", "repo": "acme/shop"}
            assert tile.definition

    assert seen == {figure.label for figure in FIGURES.values()}


def test_users_text_stays_text_in_pages_and_spreadsheets(team):
    lesson = team.member.learn(HOSTILE, repo="=1+1")
    team.member.send("POST", "/api/v1/search", {"query": HOSTILE, "repo": HOSTILE}, **{"User-Agent": HOSTILE})
    team.teammate.react(lesson, "helped")

    for page in PAGES:
        assert "<img src=x" not in team.member.visit(page, client=HOSTILE * (page == "trust")).text
    (search,) = sheet(team.member, "metric_rows")
    assert search["Your question"] == f"'{HOSTILE}"
    assert [cell for cell in search.values() if cell.startswith("=")] == []
    assert sheet(team.member, "metric_rows", figure="learned")[0]["Repository"] == "'=1+1"


@pytest.mark.parametrize(
    ("query", "blamed"),
    [
        ("period=ever", "period"),
        ("since=yesterday", "since"),
        ("since=2999-01-01", "since"),
        ("since=2001-01-01", "since"),
        ("until=0001-01-01", "until"),
        ("time_zone=../Mars", "time_zone"),
        ("domain=nowhere", "domain"),
    ],
)
def test_a_bad_request_names_its_cause(team, query, blamed):
    response = team.viewer.api("GET", f"metrics?{query}")

    assert (response.status_code, response.json()["field"]) == (400, blamed)
    if blamed != "time_zone":
        assert team.viewer.browser.get(f"{team.url('usage')}?{query}").status_code == 400


def test_odd_but_harmless_requests_are_served(team):
    for query in ({"client": "a\0b"}, {"until": "9999-12-31"}, {"figure": "nonsense"}, {"period": "365d"}):
        assert team.viewer.visit("usage", **query).status_code == 200
    assert team.viewer.visit("metric_rows", page=999_999).status_code == 200


def test_the_api_takes_the_zone_from_the_profile_and_its_times_carry_the_offset(team):
    team.viewer.user.time_zone = "Asia/Kathmandu"
    team.viewer.user.save()
    answer = metrics(team.viewer, period="today")

    assert (answer["period"]["time_zone"], answer["period"]["interval"]) == ("Asia/Kathmandu", "hour")
    assert re.fullmatch(r".*T00:00:00\+05:45", answer["series"][0]["start"])


def test_no_pages_queries_grow_with_its_rows(team, no_encoder):
    def count_after_adding(numbers):
        for n in numbers:
            lesson = team.add(f"Author {n}").learn(f"Lesson {n}", repo=f"acme/{n}")
            team.member.search("lesson", repo=f"acme/{n}")
            team.member.react(lesson, "helped")
            team.member.react(lesson, "wrong")
        with soon():
            digest(team)
        with CaptureQueriesContext(connections["region"]) as region:
            for page in PAGES:
                team.member.visit(page)
            for figure in ("hits", "learned", "reactions", "queue_size", "memories"):
                assert team.member.visit("metric_rows", figure=figure).context["rows"]
        return len(region)

    assert count_after_adding([0]) == count_after_adding([1, 2])
