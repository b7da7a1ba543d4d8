import hashlib
import json
from typing import Any


def digest_of(*parts: Any) -> str:
    """The same for equal JSON, however its keys were ordered or its whole numbers written."""
    written = json.dumps(parts, default=str)
    plain = json.loads(written, parse_float=lambda number: number.removesuffix(".0"), parse_int=str)
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()
