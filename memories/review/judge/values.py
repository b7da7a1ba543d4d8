"""A value is whatever could have been another: 30 seconds, Tuesday, `main`, Redis."""

import math
from dataclasses import dataclass

# A month against 30 days, or 1 GB against 1000 MB, is no disagreement.
ROUNDING = {"duration": 0.02, "size": 0.025}
MEASURES = frozenset({"duration", "size", "share", "money", "rate", "time"})


@dataclass(frozen=True)
class Value:
    kind: str
    """Only values of one kind can stand in for each other."""
    key: str | float

    def agrees_with(self, other: "Value") -> bool:
        if isinstance(self.key, float) and isinstance(other.key, float):
            tolerance = ROUNDING.get(self.kind, 1e-9)
            return (
                self.kind == other.kind
                or "number" in (self.kind, other.kind)
                and {self.kind, other.kind} <= {"number", "port"}
            ) and math.isclose(self.key, other.key, rel_tol=tolerance)
        if self.kind in MEASURES or other.kind in MEASURES:
            return False
        shorter, longer = sorted((_spelling(self.key), _spelling(other.key)), key=len)
        return shorter == longer or _refines(longer, shorter)


def _spelling(key: str | float) -> str:
    return f"{key:g}" if isinstance(key, float) else key


def _refines(longer: str, shorter: str) -> bool:
    """3.12.4 is a 3.12, and `app/config.py` may well be `config.py`."""
    return longer.startswith((f"{shorter}.", f"{shorter}/", f"{shorter} ", f"{shorter}:")) or longer.endswith(
        (f"/{shorter}", f" {shorter}")
    )
