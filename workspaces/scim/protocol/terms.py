"""The form in which values are compared. Stored attributes and a filter's operands both pass through it."""

import re
import unicodedata
from datetime import UTC, datetime
from typing import Any

from scim2_models import BaseModel, CaseExact

# PostgreSQL holds neither NUL nor half of a surrogate pair.
UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def fold(text: str) -> str:
    return unicodedata.normalize("NFC", text.lower())


def comparable(value: Any, case: CaseExact | None = None) -> Any:
    match value:
        case BaseModel():
            model = type(value)
            parts = {
                field: comparable(getattr(value, field), model.get_field_annotation(field, CaseExact))
                for field in model.model_fields
            }
            return {field: part for field, part in parts.items() if part not in (None, [], {})}
        case list():
            return [comparable(item, case) for item in value]
        case datetime():
            return value.replace(tzinfo=value.tzinfo or UTC).timestamp()
        case str():
            return value if case == CaseExact.true else fold(value)
    return value


def is_storable(value: Any) -> bool:
    match value:
        case dict():
            return all(map(is_storable, value.values()))
        case list():
            return all(map(is_storable, value))
    return not (isinstance(value, str) and UNSTORABLE.search(value))
