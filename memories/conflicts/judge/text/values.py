"""A value is whatever could have been another: 30 seconds, Tuesday, `main`, Redis."""

import math
from dataclasses import dataclass

MEASURES = frozenset({"duration", "size", "share", "money", "rate", "time"})
# A month against 30 days, or 1 GB against 1000 MB, is no disagreement.
ROUNDING = {"duration": 0.02, "size": 0.025}


@dataclass(frozen=True)
class Value:
    kind: str
    """Only values of one kind, or of kindred ones, can stand in for each other."""
    key: str | float

    def agrees_with(self, other: "Value") -> bool:
        if self.kind in MEASURES or other.kind in MEASURES:
            tolerance = ROUNDING.get(self.kind, 1e-9)
            return self.kind == other.kind and math.isclose(
                float(self.key), float(other.key), rel_tol=tolerance
            )
        if self.kind == other.kind == "number":
            return self.key == other.key
        shorter, longer = sorted((_spelling(self.key), _spelling(other.key)), key=len)
        return shorter == longer or _refines(longer, shorter)


def ratio(one: Value, other: Value) -> float:
    """How many times the larger amount is the smaller; 1 where that means nothing."""
    amounts = [
        value.key
        for value in (one, other)
        if isinstance(value.key, float) and value.kind not in ("port", "time")
    ]
    return max(amounts) / min(amounts) if amounts and 0 < min(amounts) <= max(amounts) < math.inf else 1


def _spelling(key: str | float) -> str:
    return f"{key:.15g}" if isinstance(key, float) else key


def _refines(longer: str, shorter: str) -> bool:
    """3.12.4 is a 3.12, and `app/config.py` may well be `config.py`."""
    extends = longer.startswith(shorter) and longer[len(shorter)] in "./ :"
    return extends or (longer.endswith(shorter) and longer[-len(shorter) - 1] in "/ :")
