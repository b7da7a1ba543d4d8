"""Lets a command find the same databases as the last `serve` on its data folder."""

import os
from collections.abc import Mapping

from config.home import Home
from config.ops.services.console import CannotRun, warn

REGIONS = "TEAMLORE_REGIONS"
SERVERS = ("DATABASE_URL", "CELERY_BROKER_URL")


def remember(home: Home, environment: Mapping[str, str]) -> None:
    """A server's address may hold a password, so only that it was set is kept."""
    home.remember_layout(
        {
            name: None if name.endswith(SERVERS) else value
            for name, value in environment.items()
            if value and (name in (REGIONS, *SERVERS) or name.startswith("TEAMLORE_REGION_"))
        }
    )


def warn_of_dropped_databases(home: Home) -> None:
    """An embedded database would stand in unnoticed, and look as if everything were lost."""
    for name in home.layout():
        if name.endswith("DATABASE_URL") and "DIRECT" not in name and not os.environ.get(name):
            warn(f"The last start had {name} and this one has not, so that database is not used.")


def recall(home: Home) -> dict[str, str]:
    """The server's settings that this shell lacks. A shell that names regions is taken at its word."""
    names_regions = bool(os.environ.get(REGIONS))
    lacking = {
        name: value
        for name, value in home.layout().items()
        if name not in os.environ and (name in SERVERS or not names_regions)
    }
    if unknown := sorted(name for name, value in lacking.items() if value is None):
        raise CannotRun(
            f"The server on the data folder {home.path} was started with {' and '.join(unknown)}; "
            "give this command the same."
        )
    return {name: value for name, value in lacking.items() if value}
