import json
from typing import Any

from workspaces.errors import Invalid


def read_json(data: bytes) -> Any:
    """In UTF-8, -16 or -32, with or without a byte order mark. Raw control characters in strings pass."""
    try:
        return json.loads(data, strict=False)
    except json.JSONDecodeError as error:
        raise Invalid(
            f"The body is not JSON: {error.msg} at line {error.lineno}, column {error.colno}."
        ) from None
    except UnicodeDecodeError:
        raise Invalid("The body is not UTF-8. Save it as UTF-8 and send it again.") from None
    except (RecursionError, ValueError):
        raise Invalid("The body is nested too deeply, or has a number that is too long.") from None
