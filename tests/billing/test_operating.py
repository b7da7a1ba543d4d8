"""With nothing configured, the operator's pages, and the settings."""

import re
import subprocess
import sys
from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from billing import tasks
from billing.checks import check_billing
from billing.gateway import money
from billing.models import Account, Plan
from tests.billing.shop import as_operator, deliver
from tests.support.cast import later
from tests.support.server import ROOT

MONEY = re.compile(r"stripe|billing|price|invoice|subscri|payment|trial", re.IGNORECASE)


def money_words(response):
    assert response.status_code == 200
    return MONEY.findall(re.sub(r"<[^>]*>", " ", response.text))


def add_plan(**fields):
    return as_operator().post(reverse("admin:billing_plan_add"), {"name": "New", "trial_days": 0} | fields)


def set_by_hand(team, **fields):
    account = Account.objects.get(workspace=team.workspace)
    return as_operator().post(reverse("admin:billing_account_change", args=[account.pk]), fields, follow=True)


def test_with_nothing_configured_nothing_is_limited_or_speaks_of_money(team, stripe):
    Plan.objects.create(name="Left over", is_default=True, seat_limit=1)
    team.owner.submit("seat_limit", limit=7)
    tasks.apply_plans()
    tasks.reconcile()

    team.workspace.refresh_from_db()
    assert (team.workspace.seat_limit, team.workspace.memory_limit) == (7, None)
    for route in ("overview", "general", "members", "billing", "billing_change", "billing_return"):
        assert money_words(team.owner.browser.get(team.url(route), follow=True)) == []
    for page in ("index", "billing_plan_changelist", "billing_plan_add", "billing_account_changelist"):
        assert money_words(as_operator().get(reverse(f"admin:{page}"))) == []
    assert deliver({}) == 404
    assert stripe.requests == []


def test_the_sdk_is_not_imported_by_starting():
    script = (
        "import sys, django; django.setup(); import config.urls, billing.tasks, billing.templatetags.plans;"
        "print('stripe' in sys.modules)"
    )

    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True) == "False\n"


def test_a_plan_is_set_by_hand_without_stripe_and_runs_out(team, mailoutbox):
    add_plan(name="Pilot", seat_limit=5, memory_limit=100)
    last_day = timezone.now().date() + timedelta(days=10)
    set_by_hand(team, granted_plan=Plan.objects.get().pk, granted_seats=8, granted_until=last_day)

    page = team.owner.visit("billing")
    assert (money_words(page), page.context["seats"].limit) == ([], 8)
    assert team.workspace.audit.get(action="plan.granted").actor_name.endswith("(operator)")
    for day, limits in ((10, (8, 100)), (11, (None, None))):
        with later(day):
            tasks.apply_plans()
        team.workspace.refresh_from_db()
        assert (team.workspace.seat_limit, team.workspace.memory_limit) == limits
    assert [message.subject for message in mailoutbox] == ["Acme: The Pilot plan ends soon"]


def test_a_plan_set_by_hand_outranks_a_subscription_until_it_is_taken_back(shop, team):
    shop.buy(shop.basic, 3)

    assert "still charged" in set_by_hand(team, granted_plan=shop.large.pk).text
    shop.fail_payment()
    assert shop.limits == ("Business", None, None)

    set_by_hand(team)
    assert shop.limits == ("Team", 3, 1000)


def test_under_a_plan_the_operator_too_changes_seats_through_it(shop, team):
    address = reverse("admin:workspaces_workspace_change", args=[team.workspace.pk])

    assert as_operator().post(address, {"seat_limit": 50}).status_code == 403
    assert as_operator().get(address).status_code == 200


def test_taking_the_keys_away_lifts_the_limits(shop, settings):
    settings.STRIPE_SECRET_KEY = ""
    tasks.apply_plans()

    assert shop.limits == ("", None, None)


def test_a_plan_takes_its_price_from_stripe(shop, stripe):
    quarterly = {"interval": "month", "interval_count": 3, "usage_type": "licensed"}
    add_plan(price_id=stripe.price(4500, currency="jpy", recurring=quarterly)["id"], is_offered="on")

    assert '4,500 JPY</span> <span class="hint">a seat per 3 months' in shop.page()
    assert "4,500 JPY" in as_operator().get(reverse("admin:billing_plan_changelist")).text


def test_a_plan_that_cannot_work_is_refused(shop, stripe):
    for why, fields in [
        ("No such object", {"price_id": "price_mistyped"}),
        ("recurring price", {"price_id": stripe.price(5, recurring=None)["id"]}),
        ("not tiered", {"price_id": stripe.price(None, billing_scheme="tiered")["id"]}),
        ("archived", {"price_id": stripe.price(5, active=False)["id"]}),
        ("Another plan has this price", {"price_id": shop.basic.price_id}),
        ("Another plan is the default", {"is_default": "on"}),
    ]:
        assert why in add_plan(**fields).text
    assert Plan.objects.count() == 3


def test_a_plan_with_subscribers_changes_its_limits_but_not_its_price(shop, stripe):
    shop.buy(shop.basic, 3)
    address = reverse("admin:billing_plan_change", args=[shop.basic.pk])
    fields = {"name": "Team", "trial_days": 0, "memory_limit": 2000, "price_id": shop.basic.price_id}

    assert "Add a plan" in as_operator().post(address, fields | {"price_id": stripe.price(5)["id"]}).text
    as_operator().post(address, fields)
    tasks.apply_plans()

    assert shop.limits == ("Team", 3, 2000)


@pytest.mark.parametrize(
    ("changed", "errors"),
    [
        ({}, []),
        ({"STRIPE_SECRET_KEY": "rk_test_x", "STRIPE_WEBHOOK_SECRET": "whsec_x"}, []),
        ({"STRIPE_SECRET_KEY": "pk_test_x", "STRIPE_WEBHOOK_SECRET": "whsec_x"}, ["billing.E001"]),
        ({"STRIPE_WEBHOOK_SECRET": "whsec_x"}, ["billing.E001"]),
        ({"STRIPE_SECRET_KEY": "sk_test_x"}, ["billing.E002"]),
        ({"STRIPE_API_URL": "http://stripe.example"}, ["billing.E003"]),
        ({"BILLING_GRACE_DAYS": -1}, ["billing.E004"]),
    ],
)
def test_a_bad_setting_is_found_at_start(settings, changed, errors):
    for name, value in changed.items():
        setattr(settings, name, value)

    assert [error.id for error in check_billing()] == errors


def test_amounts_are_in_each_currencys_smallest_unit():
    shown = [money(123456, currency) for currency in ("usd", "chf", "jpy", "kwd")]

    assert shown == ["$1,234.56", "1,234.56 CHF", "123,456 JPY", "123.456 KWD"]


@pytest.mark.parametrize("fate", ["unknown", "deleted"])
def test_a_customer_is_forgotten_only_once_stripe_says_it_is_gone(shop, stripe, fate):
    shop.buy(shop.basic, 3)
    customer = shop.account.customer_id

    def forget():
        chosen = {"action": "forget", "_selected_action": shop.account.pk}
        as_operator().post(reverse("admin:billing_account_changelist"), chosen)
        return shop.limits

    assert forget() == ("Team", 3, 1000)
    if fate == "deleted":
        stripe.get(customer)["deleted"] = True
    else:
        del stripe.objects[customer]
    stripe.is_down = True
    assert forget() == ("Team", 3, 1000)
    stripe.is_down = False

    assert forget() == ("Free", 2, 5)
    shop.buy(shop.basic, 4)
    assert (shop.limits, shop.account.invoices.count()) == (("Team", 4, 1000), 1)
