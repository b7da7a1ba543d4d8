"""A small Stripe that keeps state. `fake_api.py` serves it; its shapes follow the SDK's classes."""

import copy
import itertools
import time

MONTH = 30 * 86_400
OVER = ("canceled", "incomplete_expired")


class Rejected(Exception):
    def __init__(self, message, status=400):
        super().__init__(message)
        self.status = status


def listing(rows):
    return {"object": "list", "data": list(rows), "has_more": False}


class Stripe:
    def __init__(self):
        self.url = ""
        self.objects, self.events, self.requests = {}, [], []
        self.is_down = self.declines = False
        self._numbers = itertools.count(1)

    def remember(self):
        self._start = copy.deepcopy(self.objects)

    def restart(self):
        """Back to what it remembers, and giving out the same ids each time."""
        self.objects, self.events, self.declines = copy.deepcopy(self._start), [], False
        self._numbers = itertools.count(1000)

    def add(self, kind, prefix, **fields):
        made = {
            "id": f"{prefix}_{next(self._numbers):04}",
            "object": kind,
            "created": int(time.time()),
        } | fields
        self.objects[made["id"]] = made
        return made

    def get(self, name):
        if name not in self.objects:
            raise Rejected(f"No such object: '{name}'", 404)
        return self.objects[name]

    def all(self, kind, **wanted):
        """Newest first."""
        found = (one for one in reversed(self.objects.values()) if one["object"] == kind)
        return [one for one in found if wanted.items() <= one.items()]

    def latest(self, kind, **wanted):
        return self.all(kind, **wanted)[0]

    def emit(self, kind, about):
        number = next(self._numbers)
        data = {"object": copy.deepcopy(about)}
        self.events.append({"id": f"evt_{number}", "object": "event", "type": kind, "data": data})

    def price(self, amount, **fields):
        recurring = {"interval": "month", "interval_count": 1, "usage_type": "licensed"}
        usual = {"active": True, "billing_scheme": "per_unit", "transform_quantity": None, "currency": "usd"}
        return self.add("price", "price", **usual | {"unit_amount": amount, "recurring": recurring} | fields)

    def complete(self, session):
        if session["status"] != "open":
            raise Rejected("This Checkout Session is no longer open.")
        line, data = session["line_items"]["0"], session["subscription_data"]
        days = int(data.get("trial_period_days", 0))
        subscription = self.subscribe(
            session["customer"], line["price"], line["quantity"], data["metadata"], days
        )
        session.update(status="complete", subscription=subscription["id"])
        self.emit("checkout.session.completed", session)
        return subscription

    def subscribe(self, customer, price, quantity, metadata, trial_days=0):
        now = int(time.time())
        period = {"current_period_start": now, "current_period_end": now + (trial_days * 86_400 or MONTH)}
        item = self.add("subscription_item", "si", price=self.get(price), quantity=int(quantity), **period)
        subscription = self.add(
            "subscription",
            "sub",
            customer=customer,
            status="trialing" if trial_days else "active",
            items=listing([item]),
            metadata=dict(metadata),
            cancel_at_period_end=False,
            **dict.fromkeys(["cancel_at", "ended_at", "pending_update"]),
        )
        self.emit("customer.subscription.created", subscription)
        self.bill(subscription, 0 if trial_days else _cost(item))
        return subscription

    def bill(self, subscription, total):
        invoice = self.add(
            "invoice",
            "in",
            customer=subscription["customer"],
            status="open" if self.declines and total > 0 else "paid",
            total=total,
            currency="usd",
            due_date=None,
            status_transitions={"finalized_at": int(time.time())},
            parent={
                "type": "subscription_details",
                "subscription_details": {"subscription": subscription["id"]},
            },
        )
        invoice["number"] = f"SAMPLE-{len(self.all('invoice')):04}"
        invoice["hosted_invoice_url"] = f"{self.url}/hosted/{invoice['id']}"
        self.emit("invoice.paid" if invoice["status"] == "paid" else "invoice.payment_failed", invoice)
        return invoice

    def renew(self, subscription):
        """Its period ends now."""
        if subscription["cancel_at_period_end"]:
            self.cancel(subscription)
            return
        item, now = subscription["items"]["data"][0], int(time.time())
        item.update(current_period_start=now, current_period_end=now + MONTH)
        is_paid = self.bill(subscription, _cost(item))["status"] == "paid"
        self.update(subscription, status="active" if is_paid else "past_due")

    def pay(self, invoice):
        invoice["status"], self.declines = "paid", False
        self.emit("invoice.paid", invoice)
        subscription = self.get(invoice["parent"]["subscription_details"]["subscription"])
        if pending := subscription["pending_update"]:
            subscription["items"]["data"][0].update(pending["subscription_items"][0])
        if subscription["status"] not in OVER and invoice is self.latest("invoice"):
            self.update(subscription, status="active", pending_update=None)

    def prorate(self, subscription, wanted, at):
        item = subscription["items"]["data"][0]
        if wanted["id"] != item["id"] or not item["current_period_start"] <= at <= item["current_period_end"]:
            raise Rejected("No such item, or the proration date is outside its period.")
        new = {"price": self.get(wanted["price"]), "quantity": int(wanted["quantity"])}
        share_left = 0 if subscription["status"] == "trialing" else (item["current_period_end"] - at) / MONTH
        return new, round((_cost(new) - _cost(item)) * share_left)

    def change(self, subscription, wanted, at, waits_for_payment=False):
        new, total = self.prorate(subscription, wanted, at)
        if subscription["pending_update"]:
            # As Stripe documents it: a new update takes the pending one's place, and voids its invoice.
            self.latest("invoice")["status"] = "void"
        is_paid = not total or self.bill(subscription, total)["status"] == "paid"
        if waits_for_payment and not is_paid:
            self.update(subscription, pending_update={"subscription_items": [new]})
        else:
            subscription["items"]["data"][0].update(new)
            self.update(
                subscription, pending_update=None, status=subscription["status"] if is_paid else "past_due"
            )

    def cancel(self, subscription):
        subscription.update(status="canceled", ended_at=int(time.time()), pending_update=None)
        self.emit("customer.subscription.deleted", subscription)

    def update(self, subscription, **fields):
        subscription.update(fields)
        self.emit("customer.subscription.updated", subscription)


def _cost(item):
    return item["price"]["unit_amount"] * item["quantity"]
