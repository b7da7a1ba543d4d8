"""An action applies to the rows that were shown, or shows them again."""

import pytest
from django.utils import timezone

from tests.support.forms import OpenForm, document, open_form, words_on
from workspaces.actions.domains import create_domain


@pytest.fixture
def preview(team):
    """Of moving the list of fixes, beside which there are a fact and a retired fix."""
    create_domain(actor=team.owner.actor, name="Ops")
    team.member.learn("Shown", kind="fix", tags=["one"])
    team.member.learn("Shown too", kind="fix")
    team.member.learn("Of another kind")
    team.curator.decide(team.member.learn("Retired", kind="fix"), "retire")
    link = document(team.curator.visit("memories", kind="fix")).get_element_by_id("move-link").get("href")
    return OpenForm(team.curator, team.curator.browser.get(link), "Show what would move").send(target="ops")


def moved(team):
    return {one["title"] for one in team.member.ok("GET", "memories?domain=ops")["results"]}


def test_moving_takes_the_lists_filters_and_can_be_undone(team, preview):
    assert "2 memories would move" in words_on(preview)

    done = OpenForm(team.curator, preview, "Move them").send()

    assert moved(team) == {"Shown", "Shown too"}
    OpenForm(team.curator, done, "Undo").send()
    assert moved(team) == set()


def test_a_filter_typed_after_the_preview_is_previewed_first(team, preview):
    again = OpenForm(team.curator, preview, "Move them").send(tag="one")

    assert moved(team) == set()
    OpenForm(team.curator, again, "Move it").send()
    assert moved(team) == {"Shown"}


def test_a_memory_that_came_after_the_preview_is_shown_before_it_moves(team, preview):
    team.member.learn("Newer", kind="fix")

    again = OpenForm(team.curator, preview, "Move them").send()

    assert moved(team) == set()
    assert "3 memories would move" in words_on(again)


def test_a_form_sent_by_key_before_its_preview_moves_nothing(team, preview):
    form = open_form(team.curator, "Show what would move", "move_many")
    del form.values["preview"]

    assert "4 memories would move" in words_on(form.send(target="ops"))
    assert moved(team) == set()


def withdrawal_of(team, person):
    return team.admin.visit("withdrawals", writer=person.user.pk, since=timezone.localdate())


def active(person):
    return len(person.ok("GET", "memories?status=active")["results"])


def test_a_withdrawal_counts_what_the_admin_cannot_read_and_does_not_show_it(team):
    create_domain(actor=team.owner.actor, name="Pay", is_restricted=True, members=[team.member.membership])
    team.member.learn("In the open")
    team.member.learn("Salaries", domain="pay")
    team.member.ok("POST", "tickets", {"title": "A task"})

    page = withdrawal_of(team, team.member)

    assert "Memories retired2" in words_on(page)
    assert "Tickets closed1" in words_on(page)
    assert "1 memory in domains that you cannot read" in words_on(page)
    assert "Salaries" not in page.text
    OpenForm(team.admin, page, "Withdraw all this").send()
    assert active(team.member) == 0


def test_a_person_chosen_after_the_preview_is_previewed_first(team):
    team.member.learn("One")
    team.teammate.learn("Another")

    form = OpenForm(team.admin, withdrawal_of(team, team.member), "Withdraw all this")
    again = form.send(writer=team.teammate.user.pk)

    assert active(team.member) == 2
    assert "What Teammate wrote" in words_on(again)


def test_a_holdout_that_the_page_did_not_show_is_not_stopped(team):
    team.admin.submit("start_holdout")
    form = open_form(team.admin, "Stop the holdout", "worth")
    team.owner.submit("stop_holdout")
    team.owner.submit("start_holdout")

    assert "is running now" in words_on(form.send())
