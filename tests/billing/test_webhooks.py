import json
import time
from random import Random

import pytest
import time_machine
from django.db import transaction
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from billing import tasks
from billing.models import Account
from tests.billing.fake import OVER
from tests.billing.shop import deliver, post, signed
from tests.support.cast import at_once, later

HAPPENINGS = ["renew", "fail", "pay", "add a seat", "switch plan", "give notice", "cancel"]
OWN_BOOKKEEPING = ("checked_at", "told")


def happen(shop, what):
    stripe, subscription = shop.stripe, shop.subscription
    item = subscription["items"]["data"][0]
    stripe.declines = what == "fail"
    if subscription["status"] in OVER:
        stripe.subscribe(subscription["customer"], shop.basic.price_id, 2, subscription["metadata"])
    elif what in ("renew", "fail"):
        stripe.renew(subscription)
    elif what == "pay":
        for invoice in reversed(stripe.all("invoice", status="open")):
            stripe.pay(invoice)
    elif what == "give notice":
        stripe.update(subscription, cancel_at_period_end=True)
    elif what == "cancel":
        stripe.cancel(subscription)
    elif subscription["status"] == "active":
        price = shop.large.price_id if what == "switch plan" else item["price"]["id"]
        stripe.change(subscription, item | {"price": price, "quantity": item["quantity"] + 1}, time.time())


def play(shop, happenings, arrivals):
    """From the same start each time. `arrivals(new, is_last)` gives the events that come after each step."""
    with transaction.atomic(), time_machine.travel(1_800_000_000, tick=False) as clock:
        shop.stripe.restart()
        shop.stripe.complete(shop.stripe.latest("checkout.session"))
        for step, what in enumerate(happenings, 1):
            clock.shift(8 * 86_400)
            happen(shop, what)
            new, shop.stripe.events = shop.stripe.events, []
            assert {deliver(event) for event in arrivals(new, step == len(happenings))} <= {200}
        tasks.apply_plans()
        account = Account.objects.values().get()
        state = {name: value for name, value in account.items() if name not in OWN_BOOKKEEPING}
        outcome = shop.limits, state, list(shop.account.invoices.values())
        transaction.set_rollback(True)
    return outcome


@pytest.fixture
def ordered(shop):
    shop.order(shop.basic, 3)
    shop.stripe.remember()
    return shop


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(happenings=st.lists(st.sampled_from(HAPPENINGS), min_size=1, max_size=4), seed=st.integers(0, 999))
@example(happenings=["fail", "pay"], seed=1)
@example(happenings=["fail", "fail", "fail"], seed=2)
@example(happenings=["cancel", "renew", "switch plan"], seed=3)
def test_shuffled_late_and_repeated_webhooks_end_in_the_same_state(ordered, happenings, seed):
    chance, waiting = Random(seed), []

    def in_disorder(new, is_last):
        waiting.extend(new + chance.sample(new, len(new) // 2))
        chance.shuffle(waiting)
        return [waiting.pop() for _ in range(len(waiting) if is_last else chance.randint(0, len(waiting)))]

    in_order = play(ordered, happenings, lambda new, is_last: new)

    assert play(ordered, happenings, in_disorder) == in_order
    truth = ordered.subscription
    assert (in_order[1]["status"], in_order[1]["seats"]) == (
        truth["status"],
        truth["items"]["data"][0]["quantity"],
    )


@pytest.mark.committed
def test_webhooks_that_come_at_once_are_recorded_and_mailed_once(shop, team, stripe, mailoutbox):
    shop.order(shop.basic, 3)
    subscription = stripe.complete(stripe.latest("checkout.session"))
    stripe.declines = True
    stripe.renew(subscription)

    assert set(at_once([lambda event=event: deliver(event) for event in stripe.events * 2])) == {200}

    assert shop.limits == ("Team", 3, 1000)
    assert team.workspace.audit.filter(action="seats.limited", subject="3").count() == 1
    assert len(mailoutbox) == 1


def test_only_a_fresh_signature_over_the_same_body_is_heard(shop, stripe):
    shop.order(shop.basic, 3)
    stripe.complete(stripe.latest("checkout.session"))
    body = json.dumps(stripe.events[0]).encode()
    malformed = [{"Stripe-Signature": header} for header in ("t=x", "v1", "t=1,v1=é", "t=1,v1")]

    for headers in ({}, signed(body, "whsec_other"), signed(body, age=400), signed(body + b" "), *malformed):
        assert post(body, headers).status_code == 400
    assert post(b"\xff", signed(b"\xff")).status_code == 400
    assert shop.limits[0] == "Free"

    assert post(body, signed(body)).status_code == 200
    assert shop.limits[0] == "Team"


def test_events_about_nobody_here_are_accepted_and_ask_stripe_nothing(shop, stripe):
    stripe.requests.clear()
    strangers = [
        {"data": {"object": {"customer": one}}} for one in ("cus_other", "", None, "\0", "\ud800", {})
    ]

    assert {deliver(event) for event in [*strangers, {}, [], "text"]} == {200}
    assert stripe.requests == []


def test_an_event_that_cannot_be_checked_is_asked_for_again(shop, stripe):
    shop.buy(shop.basic, 3)
    stripe.cancel(shop.subscription)
    stripe.is_down = True

    assert deliver(stripe.events[0]) == 503
    assert shop.limits[0] == "Team"


def test_reconciling_makes_up_for_lost_webhooks_past_a_customer_that_is_gone(shop, rivals, stripe):
    Account.objects.filter(workspace=rivals.workspace).update(customer_id="cus_gone")
    shop.order(shop.basic, 3)
    stripe.complete(stripe.latest("checkout.session"))

    with later(0.05):
        tasks.reconcile()
        stripe.requests.clear()
        tasks.reconcile()

    assert shop.limits == ("Team", 3, 1000)
    assert "No such object" in Account.objects.get(workspace=rivals.workspace).failure
    assert stripe.requests == []


def test_an_answer_that_cannot_be_read_holds_up_no_other_account(shop, rivals, stripe, caplog):
    odd = stripe.add("customer", "cus")["id"]
    del stripe.subscribe(odd, shop.basic.price_id, 1, {})["pending_update"]
    Account.objects.filter(workspace=rivals.workspace).update(customer_id=odd)
    shop.order(shop.basic, 3)
    stripe.complete(stripe.latest("checkout.session"))

    with later(0.05):
        tasks.reconcile()

    assert shop.limits == ("Team", 3, 1000)
    assert "could not be compared" in caplog.text
