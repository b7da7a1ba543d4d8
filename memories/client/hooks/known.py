"""The repositories that a workspace knows. They are compared here, so that no other's name is sent."""

from __future__ import annotations

import hashlib
import time
from contextlib import suppress

from .. import home
from ..errors import Failure
from ..server import Server

KEPT_SECONDS = 600


def repositories(server: Server, *, afresh: bool) -> list[str]:
    name = hashlib.sha256(f"{server.url} {server.key}".encode()).hexdigest()[:16]
    file = home.folder() / "repositories" / f"{name}.json"
    with suppress(OSError, Failure, KeyError):
        if not afresh and 0 <= time.time() - file.stat().st_mtime < KEPT_SECONDS:
            return home.load(file)["repositories"]
    known = server.get("hooks")["repositories"]
    with suppress(Failure):
        home.save(file, {"repositories": known})
    return known
