"""Which builds of PostgreSQL, pgvector and Valkey are used, and where they are installed."""

import hashlib
import os
import stat
from pathlib import Path

from config.home import Home, cache_folder
from config.services import steps
from config.services.account import Account
from config.services.console import say

CHANNEL = "conda-forge"
# A data folder can only be read by the major version of PostgreSQL that made it.
POSTGRES_MAJOR = "18"
PACKAGES = {
    "postgres": (f"postgresql {POSTGRES_MAJOR}.*", "pgvector >=0.8,<1"),
    "valkey": ("valkey-server 9.*",),
}
TITLES = {"postgres": "PostgreSQL and pgvector", "valkey": "Valkey"}

SYSTEM_CACHE = Path("/var/cache/teamlore")
# The builds have room for 255 bytes of their own location.
LONGEST_CACHE_PATH = 200
FINISHED = ".finished"


def ensure(home: Home, name: str) -> Path:
    """The folder with the executables of "postgres" or "valkey", fetched if need be."""
    prefix = _prefix(name)
    if not (prefix / FINISHED).exists():
        say(f"Fetching {TITLES[name]} (first start only) ...")
        steps.run(home, "install", name, str(prefix))
    return prefix / "bin"


def _prefix(name: str) -> Path:
    cache = _cache()
    # An installation does not survive being moved, so its place is part of its name.
    digest = hashlib.sha256(repr((PACKAGES[name], str(cache))).encode()).hexdigest()
    return cache / "programs" / f"{name}-{digest[:8]}"


def _cache() -> Path:
    cache = cache_folder()
    if Account.for_services().is_another and not (_is_open_to_others(cache) and _is_short(cache)):
        return SYSTEM_CACHE
    return cache if _is_short(cache) else Path.home() / ".cache/teamlore"


def _is_short(folder: Path) -> bool:
    return len(os.fsencode(folder)) <= LONGEST_CACHE_PATH


def _is_open_to_others(folder: Path) -> bool:
    return all(each.stat().st_mode & stat.S_IXOTH for each in (folder, *folder.parents) if each.exists())
