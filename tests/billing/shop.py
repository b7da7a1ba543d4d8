"""An installation that sells plans, and a team that buys one."""

import hmac
import json
import time

from django.test import Client

from billing.actions import plans
from billing.models import Plan
from workspaces.models import User

SECRET = "whsec_sample"


def signed(body, secret=SECRET, age=0):
    stamp = int(time.time()) - age
    digest = hmac.new(secret.encode(), f"{stamp}.".encode() + body, "sha256").hexdigest()
    return {"Stripe-Signature": f"t={stamp},v1={digest}"}


def post(body, headers):
    return Client().post("/webhooks/stripe", body, "application/json", headers=headers)


def deliver(event):
    body = json.dumps(event).encode()
    return post(body, signed(body)).status_code


def as_operator():
    client = Client()
    client.force_login(User.objects.get_or_create(email="operator@example.com", is_operator=True)[0])
    return client


class Shop:
    def __init__(self, team, stripe):
        self.team, self.stripe = team, stripe
        self.free = Plan.objects.create(name="Free", is_default=True, seat_limit=2, memory_limit=5)
        self.basic = self.sell("Team", 1000, seat_limit=10, memory_limit=1000)
        self.large = self.sell("Business", 2500, trial_days=14)
        plans.refresh(team.workspace)

    def sell(self, name, amount, currency="usd", **fields):
        price_id = self.stripe.price(amount, currency=currency)["id"]
        return Plan.objects.create(name=name, price_id=price_id, **plans.read_price(price_id), **fields)

    @property
    def account(self):
        return plans.account_of(self.team.workspace)

    @property
    def subscription(self):
        return self.stripe.latest("subscription")

    @property
    def limits(self):
        self.team.workspace.refresh_from_db()
        return self.account.applied, self.team.workspace.seat_limit, self.team.workspace.memory_limit

    def order(self, plan, seats):
        return self.team.owner.submit("billing_checkout", plan=plan.pk, seats=seats)

    def buy(self, plan, seats):
        self.order(plan, seats)
        self.stripe.complete(self.stripe.latest("checkout.session"))
        self.send_events()

    def quote(self, plan, seats):
        return self.team.owner.visit("billing_change", plan=plan.pk, seats=seats)

    def token(self, plan, seats):
        return self.quote(plan, seats).context["quote"].token

    def confirm(self, token):
        return self.team.owner.submit("billing_change", quote=token)

    def change(self, plan, seats):
        return self.confirm(self.token(plan, seats))

    def fail_payment(self):
        self.stripe.declines = True
        self.stripe.renew(self.subscription)
        self.send_events()

    def send_events(self):
        while self.stripe.events:
            assert deliver(self.stripe.events.pop(0)) == 200

    def page(self):
        return " ".join(self.team.owner.visit("billing").text.split())
