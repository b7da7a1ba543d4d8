"""The folders that scheduled backups, and those before an upgrade, are kept in."""

import contextlib
import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from config import regions
from config.backups import archive
from config.regions import DEFAULT
from config.upgrades import places

SCHEDULED, UPGRADE = "scheduled", "upgrade"
OURS = re.compile(rf"teamlore-\d{{8}}T\d{{6}}Z-({SCHEDULED}|{UPGRADE})(-{regions.NAME.pattern})?\.zip")


def here() -> dict[str, Path]:
    """Of this node's databases, those that have a folder."""
    return {name: folder for name in places.here() if (folder := settings.BACKUP_FOLDERS.get(name))}


def variable(name: str) -> str:
    return "TEAMLORE_BACKUP_FOLDER" if name == DEFAULT else regions.variable(name, "BACKUP_FOLDER")


def new_files(names: Collection[str], reason: str) -> dict[str, Path]:
    """One in each folder. That of a region alone bears its name, in case they are ever put side by side."""
    stem = f"teamlore-{timezone.now():%Y%m%dT%H%M%SZ}-{reason}"
    files: dict[str, Path] = {}
    by_folder: dict[Path, Path] = {}
    for name, folder in here().items():
        if name in names:
            ending = "" if name == DEFAULT else f"-{name}"
            files[name] = by_folder.setdefault(folder, folder / f"{stem}{ending}.zip")
            # Writing the file will report the failure.
            with contextlib.suppress(OSError):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return files


def prune(folder: Path, installation: str) -> None:
    """A file goes once each database in it has enough later scheduled backups in this folder.

    It must have both the name and the manifest of one that this installation made by itself.
    """
    later: Counter[str] = Counter()
    for path in sorted(folder.iterdir(), reverse=True):
        named = OURS.fullmatch(path.name)
        manifest = archive.manifest_of(path) if named and not path.is_symlink() else None
        if not (named and manifest and (manifest.installation, manifest.reason) == (installation, named[1])):
            continue
        if all(later[name] >= settings.BACKUP_KEEP for name in manifest.databases):
            path.unlink(missing_ok=True)
        elif manifest.reason == SCHEDULED:
            later.update(list(manifest.databases))
