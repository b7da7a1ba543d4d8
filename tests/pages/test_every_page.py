"""What holds for every page, without a browser."""

from contextlib import ExitStack

from django.db import connections
from django.test.utils import CaptureQueriesContext

from tests.pages import stops
from tests.pages.content import AWKWARD, furnish
from tests.pages.entrances import entrances


def count_queries(person, address):
    with ExitStack() as stack:
        planes = [
            stack.enter_context(CaptureQueriesContext(connections[one])) for one in ("default", "region")
        ]
        assert person.browser.get(address).status_code == 200, address
    return sum(map(len, planes))


def test_no_pages_queries_grow_with_its_rows(team, no_encoder):
    def counted():
        return {name: count_queries(team.owner, address) for name, address in addresses.items()}

    furnish(team, AWKWARD[0])
    addresses = stops.addresses_in(team)
    few = counted()
    furnish(team, AWKWARD[1])

    assert len(few) > 45
    assert {name: (few[name], many) for name, many in counted().items() if many > few[name]} == {}


def test_the_tour_leaves_out_no_page_unnamed(team, no_encoder):
    outside = list(entrances())
    furnish(team, AWKWARD[0])
    inside = stops.stops_at(stops.addresses_in(team), team.owner, "inside")

    assert stops.unvisited(outside + inside, team) == []
    but_one = [stop for stop in inside if stop.name != "inside-board"]
    assert stops.unvisited(outside + but_one, team) == [team.url("board")]
    assert [
        stop.name for stop in outside if stop.recorded and "Teamlore</title>" not in stop.recorded["body"]
    ] == []
