from datetime import UTC, date, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo, available_timezones

import pytest
import time_machine
from hypothesis import given
from hypothesis import strategies as st

from memories.insights import tallies
from memories.insights.figures import Unit
from memories.insights.selection import Period, quarter_of, start_of
from memories.insights.views import charts
from tests.insights.traffic import percentile

ZONES = st.sampled_from(sorted(available_timezones())).map(ZoneInfo)


@given(ZONES, st.dates(date(2015, 1, 1), date(2023, 1, 1)), st.sampled_from([0, 1, 6, 91, 92, 400]))
def test_a_periods_steps_cover_it_exactly_in_whole_quarters(zone, first, more_days):
    period = Period(first, first + timedelta(days=more_days), zone)
    edges = [period.span.start, *(step.end for step in period.steps)]

    assert period.steps == list(pairwise(edges))
    assert edges == sorted(set(edges)) == [start_of(quarter_of(edge)) for edge in edges]
    assert (period.before.end, edges[-1]) == period.span
    assert period.span.start.astimezone(zone).date() == first


@pytest.mark.parametrize(("day", "hours"), [(date(2024, 3, 31), 23), (date(2024, 10, 27), 25)])
def test_a_day_on_which_the_clocks_change_has_its_own_number_of_hours(day, hours):
    assert len(Period(day, day, ZoneInfo("Europe/Berlin")).steps) == hours


@time_machine.travel(datetime(2024, 3, 31, 8, 20, tzinfo=UTC))
def test_a_morning_is_set_against_the_morning_before():
    zone = ZoneInfo("Europe/Berlin")
    before = Period(date(2024, 3, 31), date(2024, 3, 31), zone).before

    assert [f"{edge.astimezone(zone):%d %H:%M}" for edge in before] == ["30 00:00", "30 10:30"]


@given(
    st.dictionaries(st.integers(0, 2**32 - 1), st.integers(1, 20), min_size=1, max_size=8),
    st.integers(1, 100),
)
def test_percentiles_survive_packing(amounts, percent):
    packed = tallies.pack(tallies.make((1, 0, value, amount) for value, amount in amounts.items()))
    values = [value for value, amount in amounts.items() for _ in range(amount)]

    assert tallies.percentile(tallies.unpack(packed), percent) == percentile(values, percent)


@given(st.integers(0, 10**12), st.sampled_from([Unit.COUNT, Unit.SECONDS, Unit.MILLISECONDS]))
def test_an_axis_reaches_the_highest_value_in_a_few_whole_steps(highest, unit):
    ticks = charts.grid(highest, unit)

    assert ticks[-2] <= highest <= ticks[-1]
    assert len(ticks) <= 5
    assert all(tick == int(tick) for tick in ticks)


def test_a_line_breaks_off_where_there_is_no_data():
    data = [charts.Datum("", "", value) for value in (0, 1.0, None, 0.5)]

    assert charts.draw("", data, Unit.SHARE).line == "M0.5,100.00 0.5,100.00 1.5,0.00M3.5,50.00 3.5,50.00"


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (99_999, Unit.COUNT, "99,999"),
        (999_960, Unit.COUNT, "1M"),
        (0.0004, Unit.SHARE, "<0.1%"),
        (0.9999, Unit.SHARE, ">99.9%"),
        (5_400, Unit.SECONDS, "1.5 h"),
    ],
)
def test_numbers_are_short_and_never_round_to_all_or_none(value, unit, text):
    assert charts.brief(value, unit) == text
