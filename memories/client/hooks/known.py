"""The repositories that a workspace knows. They are compared here, so that no other's name is sent."""

from __future__ import annotations

import hashlib
import time
from contextlib import suppress
from typing import Any

from .. import home
from ..errors import Failure
from ..server import Server

KEPT_SECONDS = 600
FIELDS = ("repositories", "other_names", "roots")


def repositories(server: Server, *, afresh: bool) -> dict[str, Any]:
    name = hashlib.sha256(f"{server.url} {server.key}".encode()).hexdigest()[:16]
    file = home.folder() / "repositories" / f"{name}.json"
    with suppress(OSError, Failure):
        if not afresh and 0 <= time.time() - file.stat().st_mtime < KEPT_SECONDS:
            return home.load(file)
    known = {field: value for field, value in server.get("hooks").items() if field in FIELDS}
    with suppress(Failure):
        home.save(file, known)
    return known
