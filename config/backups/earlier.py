"""A backup replaces the earlier one of its name, unless that may be the last copy of something."""

from collections.abc import Collection, Mapping
from itertools import count
from pathlib import Path

from config.backups import archive
from config.backups.snapshots import Failed, Moment
from config.regions import DEFAULT


def spare(files: Mapping[str, Path], moment: Moment, failed: Collection[str]) -> dict[str, Path]:
    """The file that each database goes to after all."""
    lacking = {*failed, *moment.workspaces.values()} - files.keys()
    return {name: _place(path, moment.installation, lacking) for name, path in files.items()}


def _place(path: Path, installation: str, lacking: set[str]) -> Path:
    found = archive.manifest_of(path)
    if found and found.installation != installation:
        # As when cron goes on after a lost data folder has been made anew.
        raise Failed(DEFAULT, f"{path} is a backup of another installation; rename it, or name another file.")
    if not (found and lacking & found.databases.keys()):
        return path
    endings = (f"-{number}" if number > 1 else "" for number in count(1))
    others = (path.with_stem(f"{path.stem}-incomplete{ending}") for ending in endings)
    return next(other for other in others if _is_free(other, installation, lacking))


def _is_free(path: Path, installation: str, lacking: set[str]) -> bool:
    if found := archive.manifest_of(path):
        return found.installation == installation and not lacking & found.databases.keys()
    return not path.exists()
