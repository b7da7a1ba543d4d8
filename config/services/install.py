"""The step that installs one of the embedded servers."""

import asyncio
import fcntl
import os
import shutil
import sys
from pathlib import Path

import rattler

from config.services import steps
from config.services.console import CannotRun, cause
from config.services.programs import CHANNEL, FINISHED, PACKAGES, TITLES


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
    steps.answer(lambda: install(sys.argv[1], Path(sys.argv[2])))
