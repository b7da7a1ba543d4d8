import pytest

from billing.models import Plan
from tests.support.cast import Team, said
from workspaces.actions.invitations import invite
from workspaces.actions.workspaces import create_workspace
from workspaces.models import Role


def test_a_new_workspace_has_the_default_plan_at_once_and_the_sample_has_none(shop, team):
    fresh = Team("Fresh").workspace
    sample = create_workspace("Sample", owner=team.owner.user, is_sample=True)

    assert (fresh.seat_limit, fresh.memory_limit) == (2, 5)
    assert (sample.seat_limit, sample.memory_limit) == (None, None)


def test_paying_gives_the_seats_and_coming_back_unpaid_gives_nothing(shop, team, stripe):
    leaving = shop.order(shop.basic, 4)
    session = stripe.latest("checkout.session")
    assert session["url"] in leaving.text
    team.owner.visit("billing_return")
    assert shop.limits == ("Free", 2, 5)

    stripe.complete(session)
    team.owner.visit("billing_return")

    assert shop.limits == ("Team", 4, 1000)
    assert "4 seats at $10.00 each per month" in shop.page()
    assert stripe.latest("invoice")["hosted_invoice_url"] in shop.page()


def test_the_owners_own_limit_is_no_way_around_a_plan(shop, team):
    for limit in (50, ""):
        assert "The Free plan sets" in said(team.owner.submit("seat_limit", limit=limit))

    assert shop.limits == ("Free", 2, 5)
    assert "Seat limit" not in team.owner.visit("general").text


@pytest.mark.parametrize(
    ("seats", "why"),
    [(1, "take 2 of the seats"), (11, "at most 10"), ("many", "whole number"), (10**30, "less")],
)
def test_an_order_that_cannot_be_met_says_why(shop, team, stripe, seats, why):
    invite({"guest@example.com": Role.MEMBER}, actor=team.owner.actor)

    assert why in shop.order(shop.basic, seats).text
    assert stripe.all("checkout.session") == []


def test_only_what_is_on_offer_can_be_bought(shop):
    Plan.objects.filter(name="Team").update(is_offered=False)

    assert "not on offer" in shop.order(shop.basic, 2).text
    assert "not on offer" in shop.order(shop.free, 2).text


def test_a_second_checkout_closes_the_first_and_none_follows_a_payment(shop, stripe):
    shop.order(shop.basic, 3)
    shop.order(shop.basic, 4)
    second, first = stripe.all("checkout.session")
    assert (first["status"], second["status"], len(stripe.all("customer"))) == ("expired", "open", 1)

    stripe.complete(second)

    assert "has a subscription already" in shop.order(shop.basic, 5).text
    assert len(stripe.all("checkout.session")) == 2
    assert shop.limits == ("Team", 4, 1000)


def test_a_checkout_for_the_operators_other_goods_stays_open(shop, stripe):
    shop.order(shop.basic, 3)
    customer = shop.account.customer_id
    other = stripe.add("checkout.session", "cs", status="open", customer=customer, client_reference_id=None)

    shop.order(shop.basic, 4)

    assert other["status"] == "open"


def test_of_two_subscriptions_the_later_is_ended_and_credited_and_other_goods_are_left(shop, stripe):
    shop.buy(shop.basic, 3)
    first = shop.subscription
    second = stripe.subscribe(first["customer"], shop.large.price_id, 9, first["metadata"])
    support = stripe.subscribe(first["customer"], stripe.price(9900)["id"], 1, {})
    shop.send_events()

    assert [one["status"] for one in (first, second, support)] == ["active", "canceled", "active"]
    assert [one["params"] for one in stripe.requests if one["call"].startswith("DELETE")] == [
        {"prorate": "true", "invoice_now": "true"}
    ]
    assert shop.limits == ("Team", 3, 1000)


def test_a_workspace_has_one_trial(shop, stripe):
    shop.buy(shop.large, 3)
    assert (shop.account.status, shop.limits) == ("trialing", ("Business", 3, None))
    assert "Nothing. The trial runs until" in shop.quote(shop.large, 5).text
    stripe.cancel(shop.subscription)
    shop.send_events()
    assert "Start the trial" not in shop.page()

    shop.buy(shop.large, 3)

    assert (shop.account.status, stripe.latest("invoice")["total"]) == ("active", 7500)


def test_the_portal_is_the_workspaces_own(shop, team, stripe):
    assert "nothing to manage" in said(team.owner.submit("billing_portal"))
    shop.buy(shop.basic, 3)

    response = team.owner.browser.post(team.url("billing_portal"), headers={"HX-Request": "true"})

    portal = stripe.latest("billing_portal.session", customer=shop.account.customer_id)
    assert response["HX-Redirect"] == portal["url"]


def test_while_stripe_is_down_the_plan_holds_and_the_page_opens(shop, team, stripe):
    shop.buy(shop.basic, 3)
    token = shop.token(shop.basic, 5)
    stripe.is_down = True

    assert "SAMPLE-0001" in shop.page()
    assert "not answering" in shop.quote(shop.basic, 5).text
    assert "not answering" in said(shop.confirm(token))
    assert "not answering" in said(team.owner.submit("billing_portal"))
    assert "could not be asked" in said(team.owner.browser.get(team.url("billing_return"), follow=True))
    assert shop.limits == ("Team", 3, 1000)


def test_a_wrong_key_is_the_operators_to_read(shop, settings, caplog):
    settings.STRIPE_SECRET_KEY = "sk_test_revoked"

    page = shop.order(shop.basic, 3).text

    assert "Stripe refused that" in page
    assert "Invalid API Key" not in page
    assert "Invalid API Key" in caplog.text


def test_the_sdk_sends_no_telemetry(shop, stripe):
    shop.buy(shop.basic, 3)

    assert len(stripe.requests) > 5
    for request in stripe.requests:
        assert "HTTP_X_STRIPE_CLIENT_TELEMETRY" not in request
        assert "platform" not in request["HTTP_X_STRIPE_CLIENT_USER_AGENT"]
