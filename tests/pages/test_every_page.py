"""What holds for every page, without a browser."""

from contextlib import ExitStack
from urllib.parse import unquote, urlsplit

from django.db import connections
from django.test.utils import CaptureQueriesContext
from django.urls import resolve, reverse

from tests.pages import stops
from tests.pages.content import AWKWARD, furnish
from tests.pages.entrances import entrances
from tests.support.forms import document

# Routes whose forms need no `seen`. Any other form must say what its page showed: see workspaces/seen.py.
NEED_NO_SEEN = {
    "they make something new": "new_ticket record_from_ticket groups invite connect signon imports "
    "enable_webhook start_holdout save_view console comment channels test_channel",
    "the button names the one thing, and what it is to become": "account_logout second_factor archive_domain "
    "transfer reinvite uninvite revoke_key unlink_memory share_run disable_webhook forget_repository "
    "merge_repositories separate_repository remove_email_domain prove_email_domain test_signon "
    "remove_view remove_comment mark_read remove_channel replace_channel_secret send_again language",
    "their actions refuse if anything has moved on": "undo undo_many claim_ticket start_import undo_import "
    "discard_import",
    "each box or button carries its own": "decide_many board change_many export_many",
    "a name or an address is typed to confirm": "delete_workspace erase_member",
}


def test_every_form_that_changes_something_stored_says_what_its_page_showed(team, no_encoder):
    furnish(team, AWKWARD[0])
    exempt, carrying, lacking = " ".join(NEED_NO_SEEN.values()).split(), set(), set()
    for address in [reverse("profile"), *(stops.addresses_in(team) | stops.other_states_in(team)).values()]:
        page = team.owner.browser.get(address)
        for form in document(page).xpath("//form[@method='post']") if "html" in page["Content-Type"] else []:
            route = resolve(unquote(urlsplit(form.action or address).path)).url_name
            (carrying if form.fields.get("seen") else lacking).add(route)

    assert {"edit_domain", "edit_ticket", "decide", "withdrawals", "prices", "profile"} <= carrying
    assert lacking - set(exempt) == set()


def count_queries(person, address):
    with ExitStack() as stack:
        planes = [
            stack.enter_context(CaptureQueriesContext(connections[one])) for one in ("default", "region")
        ]
        assert person.browser.get(address).status_code == 200, address
    return sum(map(len, planes))


def test_no_pages_queries_grow_with_its_rows(team, no_encoder):
    def counted():
        # The first visit also marks what the inbox says of it as read.
        team.owner.browser.get(addresses["memory"])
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
