"""A bad setting is found at start, with its remedy. No message repeats a secret."""

from collections.abc import Iterator
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.checks import Error, register

LONGEST_GRACE_DAYS = 365


@register()
def check_billing(**kwargs: Any) -> list[Error]:
    return list(_errors(settings.STRIPE_SECRET_KEY, settings.STRIPE_WEBHOOK_SECRET))


def _errors(key: str, secret: str) -> Iterator[Error]:
    if (key or secret) and not key.startswith(("sk_", "rk_")):
        hint = "Give a secret (sk_…) or restricted (rk_…) key from Stripe's API keys page, not the pk_… one."
        yield Error("TEAMLORE_STRIPE_SECRET_KEY is missing, or is not a secret key.", hint, id="billing.E001")
    if (key or secret) and not secret.startswith("whsec_"):
        hint = f"Add {settings.SITE_URL}/webhooks/stripe as a webhook at Stripe, and give its whsec_… secret."
        yield Error("TEAMLORE_STRIPE_WEBHOOK_SECRET is missing or malformed.", hint, id="billing.E002")
    if not _is_private_channel(settings.STRIPE_API_URL):
        hint = "Leave it unset, or give an https address. Plain http is only for a loopback address."
        yield Error(
            "TEAMLORE_STRIPE_API_URL is not a safe address to send the key to.", hint, id="billing.E003"
        )
    if not 0 <= settings.BILLING_GRACE_DAYS <= LONGEST_GRACE_DAYS:
        hint = f"Give the days that a plan outlasts a failed payment, from 0 to {LONGEST_GRACE_DAYS}."
        yield Error("TEAMLORE_BILLING_GRACE_DAYS is out of range.", hint, id="billing.E004")


def _is_private_channel(url: str) -> bool:
    try:
        parts = urlsplit(url)
        host = parts.hostname or ""
        if parts.scheme == "http":
            return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False
    return parts.scheme == "https" and bool(host)
