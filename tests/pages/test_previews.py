"""An action applies to the rows that were shown, or shows them again."""

from django.utils import timezone

from tests.support.forms import OpenForm, open_form, words_on
from workspaces.actions.domains import create_domain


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
