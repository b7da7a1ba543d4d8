import time

import pytest
import time_machine
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from billing.models import Plan
from tests.support.cast import said


@pytest.fixture(autouse=True)
def subscribed(shop):
    with time_machine.travel(timezone.now(), tick=False):
        shop.buy(shop.basic, 3)
        yield


@pytest.fixture
def halfway(team):
    with time_machine.travel(time.time() + 15 * 86_400, tick=False) as clock:
        team.owner.browser.force_login(team.owner.user)
        yield clock


def test_more_seats_cost_what_was_shown_and_are_in_the_history(shop, team, stripe, halfway):
    shown = shop.quote(shop.basic, 7)
    assert "<strong>$20.00</strong> is charged" in shown.text
    assert shop.limits == ("Team", 3, 1000)
    halfway.shift(25 * 60)

    shop.confirm(shown.context["quote"].token)

    assert (stripe.latest("invoice")["total"], shop.limits) == (2000, ("Team", 7, 1000))
    entry = team.owner.visit("billing").context["page"][0]
    assert (entry.action, entry.subject, entry.actor_name) == ("seats.limited", "7", team.owner.user.email)


def test_fewer_seats_earn_a_credit_but_never_go_below_those_in_use(shop, team, halfway):
    shown = shop.quote(shop.basic, 1)
    assert "credit of <strong>$10.00" in shown.text
    team.add("Newcomer")

    assert "take 2 of the seats" in said(shop.confirm(shown.context["quote"].token))
    shop.change(shop.basic, 2)

    assert shop.limits == ("Team", 2, 1000)
    assert "−$5.00" in shop.page()


def test_confirming_twice_charges_once(shop, stripe):
    token = shop.token(shop.large, 4)
    shop.confirm(token)

    assert "already" in said(shop.confirm(token))
    assert [invoice["total"] for invoice in stripe.all("invoice")] == [7000, 3000]
    assert shop.limits == ("Business", 4, None)


def test_a_change_cannot_be_backdated_for_a_larger_credit(shop, halfway):
    payload, seal = shop.token(shop.basic, 1).split(":", 1)
    halfway.shift(60)
    _, later_seal = shop.token(shop.basic, 1).split(":", 1)

    for token in (f"{payload}:{later_seal}", "", "é:\0"):
        assert "out of date" in said(shop.confirm(token))
    assert "is changed" in said(shop.confirm(f"{payload}:{seal}"))


def test_a_price_holds_for_half_an_hour(shop, halfway):
    token = shop.token(shop.basic, 1)
    halfway.shift(31 * 60)

    assert "out of date" in said(shop.confirm(token))
    assert shop.limits == ("Team", 3, 1000)


def test_a_credit_cannot_be_earned_twice_from_one_quote(shop, halfway):
    token = shop.token(shop.basic, 1)
    shop.confirm(token)
    halfway.shift(29 * 60)
    shop.change(shop.basic, 3)

    assert "out of date" in said(shop.confirm(token))
    assert shop.limits == ("Team", 3, 1000)


def test_a_price_shown_before_another_change_is_not_charged(shop):
    token = shop.token(shop.basic, 4)
    shop.change(shop.basic, 1)

    assert "out of date" in said(shop.confirm(token))
    assert shop.limits == ("Team", 1, 1000)


def test_a_price_shown_before_a_renewal_is_out_of_date(shop, stripe, halfway):
    token = shop.token(shop.basic, 4)
    halfway.shift(60)
    stripe.renew(shop.subscription)

    assert "out of date" in said(shop.confirm(token))


def test_an_owner_who_was_charged_is_not_told_that_nothing_happened(shop, stripe, monkeypatch):
    change = stripe.change

    def change_and_go_down(*arguments):
        change(*arguments)
        stripe.is_down = True

    monkeypatch.setattr(stripe, "change", change_and_go_down)

    assert "Stripe took the change" in said(shop.change(shop.basic, 5))
    stripe.is_down = False
    shop.send_events()
    assert shop.limits == ("Team", 5, 1000)


def test_a_declined_change_waits_for_its_invoice(shop, stripe):
    stripe.declines = True

    assert "did not go through" in said(shop.change(shop.basic, 8))
    assert shop.limits == ("Team", 3, 1000)
    assert "Pay the open invoice" in shop.page()

    stripe.pay(stripe.latest("invoice"))
    shop.send_events()
    assert shop.limits == ("Team", 8, 1000)


def test_of_two_declined_changes_only_the_second_can_be_paid(shop, stripe):
    stripe.declines = True
    shop.change(shop.basic, 8)
    first = stripe.latest("invoice")
    shop.change(shop.basic, 6)

    assert first["status"] == "void"
    assert shop.team.owner.visit("billing").context["open_invoice"].pk == stripe.latest("invoice")["id"]


def test_an_owner_hears_of_a_failed_payment_on_every_page(shop, team):
    shop.fail_payment()

    assert "A payment failed" in team.owner.visit("memories").text
    assert "A payment failed" not in team.member.visit("memories").text


def test_nothing_changes_while_an_invoice_is_owed(shop):
    token = shop.token(shop.basic, 8)
    shop.fail_payment()

    assert "once its open invoice is paid" in said(shop.confirm(token))


def test_nobody_is_urged_to_pay_for_a_subscription_that_has_ended(shop, stripe):
    shop.fail_payment()
    assert "Pay the open invoice</a>" in shop.page()

    stripe.cancel(shop.subscription)
    shop.send_events()

    assert "Pay the open invoice" not in shop.page()

    stripe.declines = False
    shop.buy(shop.basic, 3)
    assert "Pay the open invoice" not in shop.page()


def test_a_smaller_plan_warns_first_and_deletes_nothing(shop, team):
    small = shop.sell("Small", 300, memory_limit=1)
    lessons = [team.owner.learn("Use pnpm"), team.owner.learn("Deploy on Tuesdays")]

    assert "All of them stay" in shop.quote(small, 3).text
    shop.change(small, 3)

    assert shop.limits == ("Small", 3, 1)
    assert [team.owner.read(lesson)["status"] for lesson in lessons] == ["active", "active"]


def test_a_subscriber_keeps_a_withdrawn_plan_and_sees_no_other_currency(shop, team):
    shop.sell("Euro", 900, "eur")
    Plan.objects.filter(name="Team").update(is_offered=False)

    assert list(team.owner.visit("billing").context["plans"]) == [shop.basic, shop.large]


def test_a_price_that_no_plan_has_still_gives_its_seats(shop, stripe):
    item = shop.subscription["items"]["data"][0]
    stripe.change(shop.subscription, item | {"price": stripe.price(700)["id"], "quantity": 40}, time.time())
    shop.send_events()

    assert shop.limits == ("Custom", 40, None)
    assert "40 seats." in shop.page()


def test_the_pages_queries_do_not_grow_with_its_rows(shop, team):
    def queries():
        with CaptureQueriesContext(connection) as made:
            shop.page()
        return len(made)

    few = queries()
    for seats in (4, 5, 6):
        shop.change(shop.basic, seats)
        shop.sell(f"Plan {seats}", seats)

    assert queries() == few


@pytest.mark.parametrize(
    "paid_by", [{"default_payment_method": "sepa_debit"}, {"collection_method": "send_invoice"}]
)
def test_those_who_pay_by_debit_or_invoice_can_change_too_and_are_billed_once(shop, stripe, paid_by):
    shop.subscription.update(paid_by)

    shop.change(shop.basic, 8)

    assert shop.limits == ("Team", 8, 1000)
    assert len(stripe.all("invoice")) == 2
