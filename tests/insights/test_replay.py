"""Known traffic, counted twice: by Teamlore, and from a diary."""

import random
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import time_machine

from memories.insights.figures import FIGURES
from memories.insights.models import Tally
from memories.insights.report import BEHIND
from memories.models import Search
from tests.insights.traffic import Traffic
from tests.insights.working import choose, digest, metrics, sheet
from workspaces.actions.domains import create_domain

# Berlin's clocks go forward on 28 March. On 4 April Chatham's go back, Lord Howe's by half an hour, and
# Santiago's at midnight.
ZONES = ["UTC", "America/Regina", "Europe/Berlin", "Asia/Kathmandu", "Pacific/Chatham"]
ZONES += ["Australia/Lord_Howe", "America/Santiago"]
START, END = datetime(2027, 3, 23, tzinfo=UTC), datetime(2027, 4, 7, tzinfo=UTC)
FIRST, LAST, DAY = date(2027, 3, 31), date(2027, 4, 6), timedelta(days=1)


def midnight(day, zone):
    return datetime.combine(day, time(), ZoneInfo(zone)).astimezone(UTC)


def moments():
    """At random, and a second to either side of each zone's midnights."""
    chance = random.Random(3)
    anywhere = {START + timedelta(seconds=chance.randrange((END - START).days * 86_400)) for _ in range(130)}
    edges = [midnight(day, zone) for zone in ZONES for day in (FIRST, date(2027, 4, 4), date(2027, 4, 5))]
    return sorted(anywhere | {edge + timedelta(seconds=shift) for edge in edges for shift in (-1, 1)})


def check(traffic, zone, is_wanted=lambda entry: True, **filters):
    def counted(first, last):
        def is_within(moment):
            return first <= moment.astimezone(ZoneInfo(zone)).date() <= last

        return traffic.count(is_within, midnight(last + DAY, zone), is_wanted)

    def figures(stretch):
        return {name: value for name, value in stretch.items() if name not in ("start", "end")}

    answer = metrics(traffic.team.viewer, since=FIRST, until=LAST, time_zone=zone, **filters)
    # Without an encoder nothing is grouped. The gaps' own tests count those.
    ungrouped = {"open_gaps": 0, "closed_gaps": 0}
    assert answer["totals"] == counted(FIRST, LAST) | traffic.count_present(is_wanted) | ungrouped
    assert figures(answer["previous"]) == counted(FIRST - 7 * DAY, FIRST - DAY)
    for day, step in zip((FIRST + n * DAY for n in range(7)), answer["series"], strict=True):
        assert figures(step) == counted(day, day), (zone, day)
    return answer["totals"]


def check_all(traffic):
    member = traffic.team.member.user
    for zone in ZONES:
        totals = check(traffic, zone)
        assert [name for name in FIGURES if not totals[name]] == ["open_gaps", "closed_gaps"]
    check(traffic, "Asia/Kathmandu", lambda entry: "support" in entry.domains, domain="support")
    check(
        traffic, "Europe/Berlin", lambda entry: entry.repo == "acme/app", repo="git@example.com:acme/app.git"
    )
    check(traffic, "UTC", lambda entry: entry.by.client == "codex", client="codex")
    check(traffic, "Pacific/Chatham", lambda entry: entry.by.user == member, member=member.email)


def check_rows(traffic):
    reader = traffic.team.viewer
    reader.browser.cookies["teamlore_zone"] = "Asia/Kathmandu"
    query = {"since": FIRST, "until": LAST, "repo": "acme/shop"}
    totals = metrics(reader, time_zone="Asia/Kathmandu", **query)["totals"]
    counts = [name for name in BEHIND if FIGURES[name].unit == "count" and name != "tokens"]
    for name in [*counts, "active_people", "active_agents"]:
        assert len(sheet(reader, "metric_rows", figure=name, **query)) == totals[name], name
    whole = sheet(reader, "overview", **query)[-1]
    assert {name: float(whole[name]) if whole[name] else None for name in FIGURES} == {
        name: value and round(value, 4) for name, value in totals.items()
    }


def test_every_figure_matches_an_independent_count_in_each_zone_before_and_after_roll_up(team, no_encoder):
    type(team.workspace).objects.update(created_at=START - 30 * DAY)
    create_domain(name="Support", actor=team.owner.actor)
    choose(team, measures_members=True)
    traffic = Traffic(team)
    with time_machine.travel(START, tick=False) as clock:
        for moment in moments():
            clock.move_to(moment)
            traffic.act(moment)
        clock.move_to(END + 2 * DAY)
        check_all(traffic)
        check_rows(traffic)

        # In steps that end in the middle of days, so that tallies are added to, and meet the raw rows.
        for moment in (datetime(2027, 4, 2, 9, 40, tzinfo=UTC), datetime(2027, 4, 2, 21, 7, tzinfo=UTC)):
            clock.move_to(moment)
            digest(team)
        clock.move_to(END + 2 * DAY)
        check(traffic, "Asia/Kathmandu")

        choose(team, measures_members=True, retention_days=1)
        digest(team)
        with team.scope():
            assert Tally.objects.exists()
            assert not Search.objects.exclude(author_id=None).exists()
        check_all(traffic)
