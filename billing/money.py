"""Stripe states amounts in a currency's smallest unit."""

from decimal import Decimal

WHOLE = "bif clp djf gnf jpy kmf krw mga pyg rwf vnd vuv xaf xof xpf"
THOUSANDTHS = "bhd jod kwd omr tnd"
PLACES = dict.fromkeys(WHOLE.split(), 0) | dict.fromkeys(THOUSANDTHS.split(), 3)
SIGNS = {"usd": "$", "eur": "€", "gbp": "£"}


def money(amount: int, currency: str) -> str:
    places = PLACES.get(currency, 2)
    number = f"{Decimal(abs(amount)).scaleb(-places):,.{places}f}"
    text = f"{SIGNS[currency]}{number}" if currency in SIGNS else f"{number} {currency.upper()}"
    return f"−{text}" if amount < 0 else text
