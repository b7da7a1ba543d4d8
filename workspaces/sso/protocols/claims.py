import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

MOST_SHOWN = 50


@dataclass(frozen=True)
class Claims:
    subject: str
    email: str
    name: str
    # None where the provider does not say.
    is_verified: bool | None = None
    sent: Mapping[str, Any] = field(default_factory=dict)

    def shown(self) -> dict[str, str]:
        """All that the provider sent, for an admin's eyes."""
        return {readable(name): readable(value) for name, value in [*self.sent.items()][:MOST_SHOWN]}


def readable(value: object, limit: int = 300) -> str:
    """A provider's value as text that can be stored and shown."""
    text = value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
    return "".join(character if character.isprintable() else " " for character in text[:limit]).strip()
