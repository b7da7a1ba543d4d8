"""The one way to Stripe. Its SDK is large, so it is imported only by the first call."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import TYPE_CHECKING

import requests
from django.conf import settings

from workspaces.errors import Conflict, Invalid

if TYPE_CHECKING:
    from stripe._v1_services import V1Services
    from stripe.params import SubscriptionUpdateParams

WHOLE = "bif clp djf gnf jpy kmf krw mga pyg rwf vnd vuv xaf xof xpf"
THOUSANDTHS = "bhd jod kwd omr tnd"
PLACES = dict.fromkeys(WHOLE.split(), 0) | dict.fromkeys(THOUSANDTHS.split(), 3)
SIGNS = {"usd": "$", "eur": "€", "gbp": "£"}

logger = logging.getLogger(__name__)

# To connect, and to answer. A page waits for these.
TIMEOUT_SECONDS = (3, 15)
RETRIES = 1


def money(amount: int, currency: str) -> str:
    places = PLACES.get(currency, 2)
    number = f"{Decimal(abs(amount)).scaleb(-places):,.{places}f}"
    text = f"{SIGNS[currency]}{number}" if currency in SIGNS else f"{number} {currency.upper()}"
    return f"−{text}" if amount < 0 else text


class Failed(Conflict):
    """`cause` is for the operator: it may name the account's keys and objects."""

    def __init__(self, message: str, cause: str) -> None:
        super().__init__(message)
        self.cause = cause


class Unreachable(Failed):
    pass


def is_configured() -> bool:
    return bool(settings.STRIPE_SECRET_KEY)


@contextmanager
def calling() -> Iterator["V1Services"]:
    """Yields the API, and turns its errors into refusals."""
    if not is_configured():
        raise Conflict("This Teamlore has no plans to choose from.")
    import stripe

    stripe.enable_telemetry = False
    with requests.Session() as session:
        try:
            yield stripe.StripeClient(
                settings.STRIPE_SECRET_KEY,
                base_addresses={"api": settings.STRIPE_API_URL},
                max_network_retries=RETRIES,
                http_client=stripe.RequestsClient(timeout=TIMEOUT_SECONDS, session=session),
            ).v1
        except (stripe.APIConnectionError, stripe.APIError, stripe.RateLimitError) as error:
            logger.warning("Stripe is not answering: %s", error)
            message = "Stripe is not answering. The workspace works as before; try again in a few minutes."
            raise Unreachable(message, str(error)) from error
        except stripe.StripeError as error:
            logger.error("Stripe refused a request: %s", error)
            message = "Stripe refused that. Whoever runs this Teamlore finds the reason in its log."
            raise Failed(message, str(error)) from error


def change_subscription(api: "V1Services", subscription_id: str, change: "SubscriptionUpdateParams") -> None:
    """The change waits for its payment where Stripe allows that, which is not for debits or invoices."""
    import stripe

    try:
        api.subscriptions.update(subscription_id, {**change, "payment_behavior": "pending_if_incomplete"})
    except stripe.InvalidRequestError:
        # A refused request has changed nothing. Asking first would need the right to read payment methods.
        api.subscriptions.update(subscription_id, {**change, "payment_behavior": "allow_incomplete"})


def knows_customer(customer_id: str) -> bool:
    import stripe

    with calling() as api:
        try:
            return not getattr(api.customers.retrieve(customer_id), "deleted", False)
        except stripe.InvalidRequestError as error:
            if error.code != "resource_missing":
                raise
            return False


def customer_in_event(body: bytes, signature: str) -> str:
    """Verifies a webhook, and returns whom it is about, or "". Nothing else in it is believed."""
    import stripe

    try:
        stripe.WebhookSignature.verify_header(
            body, signature, settings.STRIPE_WEBHOOK_SECRET, stripe.Webhook.DEFAULT_TOLERANCE
        )
    except (stripe.SignatureVerificationError, ValueError, TypeError):
        raise Invalid("The signature is missing, wrong or more than five minutes old.") from None
    try:
        customer = json.loads(body)["data"]["object"]["customer"]
    except (ValueError, LookupError, TypeError):
        return ""
    return customer if isinstance(customer, str) and customer.isprintable() else ""
