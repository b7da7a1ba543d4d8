"""JSON from outside, within limits that bound the memory and the stack that it can take."""

import json
from collections.abc import Iterable
from typing import Any

from workspaces.errors import Invalid

DEEPEST = 32
# Parsed, each takes up to 80 bytes, however short it was written. The largest sync has 750,000.
MOST_VALUES = 1_500_000


class OverLimit(Exception):
    """Its message goes on from a subject, such as "The body"."""


def load_json(data: str | bytes, *, advice: str) -> Any:
    """Raw control characters in strings pass. `advice` says what to do with one that has too many values."""
    arrays, objects, commas = map(data.count, "[{,") if isinstance(data, str) else map(data.count, b"[{,")
    if arrays + objects + commas > MOST_VALUES:
        raise OverLimit(f"has over {MOST_VALUES:,} commas and brackets. {advice}")
    try:
        value = json.loads(data, strict=False)
    except (json.JSONDecodeError, UnicodeDecodeError):
        raise
    except (RecursionError, ValueError):
        raise OverLimit("is nested too deeply, or has a number that is too long.") from None
    if arrays + objects > DEEPEST and _is_too_deep(value):
        raise OverLimit(f"is nested too deeply: nothing may be nested more than {DEEPEST} levels deep.")
    return value


def read_json(data: bytes) -> Any:
    """A request's body, in UTF-8, -16 or -32, with or without a byte order mark."""
    try:
        return load_json(data, advice="Send it in parts.")
    except json.JSONDecodeError as error:
        raise Invalid(
            f"The body is not JSON: {error.msg} at line {error.lineno}, column {error.colno}."
        ) from None
    except UnicodeDecodeError:
        raise Invalid("The body is not UTF-8. Save it as UTF-8 and send it again.") from None
    except OverLimit as error:
        raise Invalid(f"The body {error}") from None


def _is_too_deep(value: Any) -> bool:
    """What the parser just manages would overflow the stack of whatever walks it later."""
    level = [value]
    for _ in range(DEEPEST):
        level = [inner for outer in level for inner in _inside(outer) if isinstance(inner, dict | list)]
        if not level:
            return False
    return True


def _inside(value: Any) -> Iterable[Any]:
    return value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
