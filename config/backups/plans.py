"""Decides what a restore will do, and refuses whatever can be seen to be wrong before it begins."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from django.conf import settings

from config.backups import archive
from config.backups.archive import Reader
from config.backups.manifest import SECRET_KEY, Manifest
from config.home import NO_SECRET_KEY
from config.regions import DEFAULT
from config.services.console import CannotRun
from config.upgrades import places, versions


@dataclass(frozen=True)
class Plan:
    # The file that each database comes from; the control database is last.
    sources: dict[str, Reader]
    # What the data folder must be given. None if the environment has it, or only regions are restored.
    secret_key: str | None
    # The regions of this node that the installation is to go on without.
    given_up: Sequence[str] = ()

    @property
    def newest(self) -> Manifest:
        return max((each.manifest for each in self.sources.values()), key=lambda one: one.taken_at)


def plan(files: Sequence[Reader], *, without: Collection[str], regions_only: bool) -> Plan:
    check_files(files)
    # Of two parts for one database, the later wins.
    by_age = sorted(files, key=lambda file: file.manifest.taken_at)
    sources = {name: file for file in by_age for name in file.manifest.databases}
    control = sources.pop(DEFAULT, None)
    sources = {name: file for name, file in sources.items() if name not in without}
    if regions_only:
        if not sources:
            raise CannotRun("That leaves no region to restore.")
        _check_regions(sources, by_age[-1].manifest)
        return Plan(sources, None)
    if control is None:
        raise CannotRun("No file holds the control database; add the one that does, or give --regions-only.")
    in_use = set(control.manifest.workspaces.values()) - set(without)
    if missing := sorted(in_use - {DEFAULT, *sources}):
        raise CannotRun(
            f"No file holds {places.titles(missing)}; add the file that does, "
            f"or go on with {' '.join(f'--without {name}' for name in missing)}."
        )
    _check_regions(in_use | set(sources), control.manifest)
    given_up = [name for name in places.here() if name in without and name != DEFAULT]
    return Plan(sources | {DEFAULT: control}, _secret_key(control), given_up)


def check_files(files: Sequence[Reader]) -> None:
    for file in files:
        if any(set(applied) - versions.known() for applied in file.manifest.databases.values()):
            raise archive.newer(file.path)
        if file.manifest.installation != files[0].manifest.installation:
            raise CannotRun(f"{file.path} and {files[0].path} are backups of different installations.")
        file.verify()


def _check_regions(names: Collection[str], manifest: Manifest) -> None:
    if undefined := sorted(set(names) - set(settings.REGIONS)):
        former = manifest.settings.get("TEAMLORE_REGIONS", "").lower().replace(",", " ").split()
        present = settings.REGIONS if os.environ.get("TEAMLORE_REGIONS") else ()
        listed = ",".join(dict.fromkeys([*present, *former, *undefined]))
        raise CannotRun(
            f"The settings do not define {', '.join(undefined)}, which the backup needs; "
            f"set TEAMLORE_REGIONS={listed} for this command and for `teamlore serve`."
        )
    for name in sorted(set(names) - set(places.here())):
        raise CannotRun(
            f"This node has no database for the region {name}; set {places.variable(name)}, or give "
            f"--without {name} and restore it with --regions-only on a node that has."
        )


def _secret_key(control: Reader) -> str | None:
    key = os.fsdecode(b"".join(control.pieces(SECRET_KEY)))
    if settings.SECRET_KEY == NO_SECRET_KEY:
        return key
    if key != settings.SECRET_KEY:
        raise CannotRun(
            "TEAMLORE_SECRET_KEY is not the backup's, so second factors and sign-on secrets could not be "
            f"read; unset it, or set it to what `unzip -p {control.path} {SECRET_KEY}` prints."
        )
    return None
