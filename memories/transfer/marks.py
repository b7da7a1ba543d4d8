"""Hashes by which a note is recognised again, without keeping its text."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from memories.models import CONTENT_FIELDS, Kind

TEXT_FIELDS = ("title", "body", "why")
# Among the marks of a section whose memory has its title from another file.
COPY = "is_copy"
# Among a section's marks, those of its paths one by one.
EACH_PATH = "each_path"
EMPTY: dict[str, Any] = dict.fromkeys(CONTENT_FIELDS, "") | {
    "kind": Kind.FACT.value,
    "paths": [],
    "tags": [],
    "expires_on": None,
}


def mark(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:32]


def content_of(lesson: Mapping[str, Any]) -> dict[str, Any]:
    return {name: lesson.get(name) or empty for name, empty in EMPTY.items()}


def marks_of(lesson: Mapping[str, Any]) -> dict[str, str]:
    return {name: mark(value)[:12] for name, value in content_of(lesson).items()}


def gist_of(lesson: Mapping[str, Any]) -> str:
    return mark(lesson["body"].split())
