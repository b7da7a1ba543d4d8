"""The prices at which runs are costed. None is built in: they change, and teams have their own."""

import re
from typing import Any

from memories.intake.drafts import NAME_LIMIT
from memories.intake.reader import Reader
from memories.teamwork.models import Pricing
from workspaces import scope
from workspaces.actions.audit import record
from workspaces.actors import Actor
from workspaces.errors import Invalid
from workspaces.models import Role

KINDS = ("input", "cached", "output")
ANY_OTHER = "*"
MOST_MODELS = 100
HIGHEST = 10_000_000


def current() -> Pricing:
    return Pricing.objects.first() or Pricing()


def rates(pricing: Pricing, model: str) -> list[float] | None:
    """For a million tokens of each of `KINDS`."""
    prices = pricing.by_model.get(model) or pricing.by_model.get(ANY_OTHER)
    return [prices[kind] for kind in KINDS] if prices else None


def set_prices(arguments: Any, *, actor: Actor) -> Pricing:
    """Replaces them all. They apply to past runs too."""
    actor.require(Role.ADMIN)
    currency = Reader(arguments).line("currency", NAME_LIMIT).upper() or "USD"
    if not re.fullmatch("[A-Z]{3}", currency):
        raise Invalid("currency must be a code of three letters, such as USD.", field="currency")
    per_memory = _amount(arguments.get("per_memory") or 0, "per_memory")
    by_model = _by_model(arguments.get("models") or {})
    with scope.changing():
        pricing = current()
        pricing.currency, pricing.per_memory, pricing.by_model = currency, per_memory, by_model
        pricing.save()
    record("prices.changed", actor.workspace, actor=actor)
    return pricing


@scope.changing()
def change_prices(changes: dict[str, Any], models: dict[str, Any], *, actor: Actor) -> Pricing:
    """Leaves what is not given as it is. A model that maps to None loses its prices."""
    now = current()
    kept = {name: prices for name, prices in (now.by_model | models).items() if prices}
    whole = {"currency": now.currency, "per_memory": now.per_memory} | changes | {"models": kept}
    return set_prices(whole, actor=actor)


def _by_model(models: Any) -> dict[str, dict[str, float]]:
    if not isinstance(models, dict) or not all(isinstance(prices, dict) for prices in models.values()):
        raise Invalid(f"models must map each name to its prices for: {', '.join(KINDS)}.", field="models")
    if len(models) > MOST_MODELS:
        raise Invalid(f"models has {len(models):,} items; the limit is {MOST_MODELS}.", field="models")
    return {
        Reader({"model": name}).line("model", NAME_LIMIT, required=True): {
            kind: _amount(prices.get(kind), kind) for kind in KINDS
        }
        for name, prices in models.items()
    }


def _amount(value: Any, field: str) -> float:
    if type(value) not in (int, float) or not 0 <= value <= HIGHEST:
        raise Invalid(f"{field} must be a number from 0 to {HIGHEST:,}.", field=field)
    return float(value)
