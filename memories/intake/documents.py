"""JSON from outside, within limits that bound the memory and the stack that it can take."""

import json
from collections.abc import Iterable
from typing import Any

from workspaces.errors import Invalid

DEEPEST = 32
# Parsed, each takes up to 80 bytes, however short it was written. The largest sync has 750,000.
MOST_VALUES = 1_500_000


def read_json(data: bytes) -> Any:
    """In UTF-8, -16 or -32, with or without a byte order mark. Raw control characters in strings pass."""
    openings = data.count(b"[") + data.count(b"{")
    if openings + data.count(b",") > MOST_VALUES:
        raise Invalid(f"The body has over {MOST_VALUES:,} commas and brackets. Send it in parts.")
    try:
        value = json.loads(data, strict=False)
    except json.JSONDecodeError as error:
        raise Invalid(
            f"The body is not JSON: {error.msg} at line {error.lineno}, column {error.colno}."
        ) from None
    except UnicodeDecodeError:
        raise Invalid("The body is not UTF-8. Save it as UTF-8 and send it again.") from None
    except (RecursionError, ValueError):
        raise Invalid("The body is nested too deeply, or has a number that is too long.") from None
    if openings > DEEPEST and is_too_deep(value):
        raise Invalid(f"The body is nested too deeply; the limit is {DEEPEST} levels.")
    return value


def is_too_deep(value: Any) -> bool:
    """What the parser just manages would overflow the stack of whatever walks it later."""
    level = [value]
    for _ in range(DEEPEST):
        level = [inner for outer in level for inner in _inside(outer) if isinstance(inner, dict | list)]
        if not level:
            return False
    return True


def _inside(value: Any) -> Iterable[Any]:
    return value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
