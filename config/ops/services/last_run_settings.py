"""What the server was started with, for the commands beside it.

The settings file gives them its own lines. This covers the rest: what the server took from its environment,
which a shell need not have, and a file that was edited since the start.
"""

import contextlib
import fcntl
import hashlib
import json
import os
from collections.abc import Iterator

from config import environment, settings_file, settings_table
from config.environment import Origin, Source
from config.home import Home
from config.ops.services.console import CannotRun, warn

REGIONS = "TEAMLORE_REGIONS"
SERVERS = ("DATABASE_URL", "CELERY_BROKER_URL")
# A command finds these by itself, or has no use for them.
NOT_COMPARED = ("TEAMLORE_HOME", "TEAMLORE_ACCEPT_NEW_KEY", "PROMETHEUS_MULTIPROC_DIR")


def remember(home: Home) -> None:
    """Keeps the regions and servers: "" for one from the file, and None for an address from elsewhere.

    No value is kept that may hold a password.
    """
    layout: dict[str, str | None] = {}
    for name in environment.names_in_use():
        value = os.environ[name]
        if not (value and (name in (REGIONS, *SERVERS) or name.startswith("TEAMLORE_REGION_"))):
            continue
        if environment.source(name).origin == Origin.FILE:
            layout[name] = ""
        elif name.endswith(SERVERS):
            layout[name] = None
        elif environment.without_secrets(name, value) == value:
            layout[name] = value
    home.remember_layout(layout)


def warn_of_dropped_databases(home: Home) -> None:
    """An embedded database would stand in unnoticed, and look as if everything were lost."""
    for name in home.layout():
        if name.endswith("DATABASE_URL") and "DIRECT" not in name and not os.environ.get(name):
            warn(f"The last start had {name} and this one has not, so that database is not used.")


def recall(home: Home) -> None:
    """Adds the regions that the server had. A shell that names regions is taken at its word."""
    names_regions = bool(os.environ.get(REGIONS)) and environment.source(REGIONS).origin != Origin.FILE
    lacking = {
        name: value
        for name, value in home.layout().items()
        if name not in os.environ and (name in SERVERS or not names_regions)
    }
    if unknown := sorted(name for name, value in lacking.items() if value is None):
        raise CannotRun(
            f"The server on the data folder {home.path} was started with {' and '.join(unknown)}; "
            f"give this command the same, or put it in {settings_file.path()}."
        )
    environment.add({name: (value, Source(Origin.LAST_START)) for name, value in lacking.items() if value})


@contextlib.contextmanager
def published(home: Home) -> Iterator[None]:
    """Lets `doctor` see the running server's settings. The lock tells that it is running, however it ends."""
    file = home.subfolder("run") / "settings.json"
    home.write(file, json.dumps(_fingerprints()))
    with file.open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def differences(home: Home) -> tuple[list[str], list[str]]:
    """The settings in which the running server differs: from the file as it is now, and from this shell."""
    server, own = _of_the_running_server(home), _fingerprints()
    edited: list[str] = []
    in_environment: list[str] = []
    if server is None:
        return edited, in_environment
    for name in sorted({*server, *own}):
        unset = [Origin.DEFAULT, _fingerprint(name, None)]
        (their_origin, theirs), (our_origin, ours) = server.get(name, unset), own.get(name, unset)
        is_remembered_url = name == "TEAMLORE_URL" and our_origin == Origin.DEFAULT
        if theirs == ours:
            continue
        if Origin.ENVIRONMENT not in (their_origin, our_origin):
            edited.append(name)
        elif not is_remembered_url:
            in_environment.append(name)
    return edited, in_environment


def _of_the_running_server(home: Home) -> dict[str, list[str]] | None:
    with contextlib.suppress(OSError), (home.path / "run/settings.json").open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return dict(json.load(file))
    return None


def _fingerprints() -> dict[str, list[str]]:
    return {
        name: [environment.source(name).origin, _fingerprint(name, os.environ[name])]
        for name in environment.names_in_use()
        if name not in NOT_COMPARED
    }


def _fingerprint(name: str, value: str | None) -> str:
    """Long enough to notice a change, and too short to single out a password."""
    if value is None:
        setting = settings_table.find(name)
        value = setting.default if setting else ""
    return hashlib.sha256(os.fsencode(f"{name}={value}")).hexdigest()[:5]
