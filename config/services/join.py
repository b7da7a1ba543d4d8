"""The step that makes ready for serving, and turns away a server that has the wrong secret key."""

import os
from typing import Any

from config.services import steps
from config.services.console import CannotRun
from config.services.prepare import prepare

ACCEPT_KEY = "TEAMLORE_ACCEPT_NEW_KEY"


def join() -> dict[str, Any]:
    prepared = prepare()

    from config import secret_key  # It needs the app registry.

    if os.environ.get(ACCEPT_KEY) == "true":
        secret_key.accept()
    if not secret_key.is_the_known_one():
        raise CannotRun(
            "This database was set up with another secret key; set TEAMLORE_SECRET_KEY to that one, "
            f"or start once with {ACCEPT_KEY}=true if you mean to change it."
        )
    return prepared


if __name__ == "__main__":
    steps.answer(join)
