"""Which builds of PostgreSQL, Valkey and the other programs are used, and the step that installs one."""

import asyncio
import fcntl
import hashlib
import os
import shutil
import stat
import sys
from pathlib import Path

import rattler

from config.home import Home, cache_folder
from config.ops.services import processes
from config.ops.services.account import Account
from config.ops.services.console import CannotRun, cause, say

CHANNEL = "conda-forge"
# A data folder can only be read by the major version of PostgreSQL that made it.
POSTGRES_MAJOR = "18"
PACKAGES = {
    "postgres": (f"postgresql {POSTGRES_MAJOR}.*", "pgvector >=0.8,<1"),
    "valkey": ("valkey-server 9.*",),
    "nginx": ("nginx >=1.26,<2",),
    "restic": ("restic >=0.18,<1",),
    # For SFTP on a machine that has no ssh, as in a container.
    "ssh": ("openssh",),
}
TITLES = {
    "postgres": "PostgreSQL and pgvector",
    "valkey": "Valkey",
    "nginx": "nginx",
    "restic": "restic",
    "ssh": "OpenSSH",
}

SYSTEM_CACHE = Path("/var/cache/teamlore")
# The builds have room for 255 bytes of their own location.
LONGEST_CACHE_PATH = 200
FINISHED = ".finished"


def ensure(home: Home, name: str) -> Path:
    """The folder with the executables of one of `PACKAGES`, fetched if need be."""
    prefix = _prefix(name)
    if not (prefix / FINISHED).exists():
        say(f"Fetching {TITLES[name]} (first start only) ...")
        processes.run(home, "programs", name, str(prefix))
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


def install(name: str, prefix: Path) -> None:
    # The servers may run as another account, which has to read their programs.
    os.umask(0o022)
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with prefix.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # Several data folders share one installation.
            if not (prefix / FINISHED).exists():
                _install_afresh(name, prefix)
    except Exception as error:
        # Rattler's errors have no common base.
        raise CannotRun(
            f"{TITLES[name]} could not be fetched from {CHANNEL} into {prefix.parent} ({cause(error)}); "
            "check the network and start again."
        ) from error


def _install_afresh(name: str, prefix: Path) -> None:
    downloads = prefix.with_suffix(".downloads")
    for remains in (prefix, downloads):
        shutil.rmtree(remains, ignore_errors=True)
    try:
        asyncio.run(_solve_and_link(PACKAGES[name], prefix, downloads))
    finally:
        shutil.rmtree(downloads, ignore_errors=True)
    (prefix / FINISHED).touch()


async def _solve_and_link(packages: tuple[str, ...], prefix: Path, downloads: Path) -> None:
    on_terminal = sys.stderr.isatty()
    records = await rattler.solve(
        [CHANNEL],
        packages,
        gateway=rattler.Gateway(cache_dir=downloads / "index", show_progress=on_terminal),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    megabytes = sum(record.size or 0 for record in records) / 1e6
    print(f"  {len(records)} packages, {megabytes:.0f} MB", file=sys.stderr, flush=True)
    await rattler.install(
        records,
        prefix,
        cache_dir=downloads / "packages",
        execute_link_scripts=False,
        show_progress=on_terminal,
    )


if __name__ == "__main__":
    processes.answer(lambda: install(sys.argv[1], Path(sys.argv[2])))
