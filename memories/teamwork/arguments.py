"""Reading and digesting the arguments that teamwork's actions share."""

import hashlib
import json
from typing import Any

from memories.validation.reader import Reader
from workspaces.errors import Invalid

AGENT_LIMIT = 60


def read_agent(reader: Reader) -> str:
    return reader.line("agent", AGENT_LIMIT)


def read_flag(reader: Reader, field: str) -> bool:
    value = reader.arguments.get(field)
    word = str(value).lower()
    if word not in ("true", "false", "none", ""):
        raise Invalid(f"{field} must be true or false.", field=field)
    return word == "true"


def digest_of(*parts: Any) -> str:
    """The same for equal JSON, however its keys were ordered or its whole numbers written."""
    written = json.dumps(parts, default=str)
    plain = json.loads(written, parse_float=lambda number: number.removesuffix(".0"), parse_int=str)
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()
