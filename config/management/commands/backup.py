import argparse
import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser
from django.db import DatabaseError

from config.ops.backups import archive, backup, connections, schedule
from config.ops.services.console import CannotRun
from config.ops.upgrades import databases
from config.regions import DEFAULT


class Command(BaseCommand):
    help = "Writes every database of this node, and the secret key, to a file. Teamlore may be running."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", type=_path)
        parser.add_argument(
            "--region-file",
            action="append",
            default=[],
            type=_region_file,
            metavar="REGION=FILE",
            help="keep that region's content in a file of its own; can be repeated",
        )
        parser.add_argument(
            "--without", action="append", default=[], metavar="REGION", help="leave that region out"
        )

    def handle(self, *args: Any, file: Path, without: list[str], **options: Any) -> None:
        files = _files(file, dict(options["region_file"]), without)
        with connections.unless_serving(files):
            made = backup.make(files, "manual")
            # Before an upgrade the table may be older than its model.
            with contextlib.suppress(DatabaseError):
                made.record()
        if not made.files:
            raise CannotRun(f"Nothing was backed up: {made.failed[DEFAULT]}")
        schedule.forget()
        self.stdout.write("\n".join(made.describe()))
        self.stdout.write(f"Keep {made.files[DEFAULT]} private: it also holds the secret key.")
        for remark in _remarks(made, without):
            self.stderr.write(remark)
        missing = [f"It lacks {databases.title(name)}: {reason}" for name, reason in made.failed.items()]
        if stranded := databases.stranded(made.workspaces_by_region):
            missing.append(" ".join(stranded))
        missing += _redirected(files, made)
        if missing:
            raise CannotRun("\n".join(f"THE BACKUP IS INCOMPLETE. {line}" for line in missing))


def _files(main: Path, apart: dict[str, Path], without: list[str]) -> dict[str, Path]:
    for name in (*apart, *without):
        if name == DEFAULT:
            raise CannotRun(
                f"The region {DEFAULT} lies in the control database, which always goes into FILE."
            )
        if name not in (databases.here() if name in apart else settings.REGIONS):
            raise CannotRun(f"This node has no region {name}; it has {', '.join(databases.here())}.")
    files = {name: apart.get(name, main) for name in databases.here() if name not in without}
    for path in files.values():
        if not path.parent.is_dir():
            raise CannotRun(f"The folder {path.parent} does not exist.")
        if path.exists() and not (path.is_file() and (path.stat().st_size == 0 or archive.manifest_of(path))):
            raise CannotRun(f"{path} exists and is not a Teamlore backup; name another file.")
    return files


def _redirected(asked: dict[str, Path], made: backup.Made) -> list[str]:
    others = {asked[name]: path for name, path in made.files.items() if path != asked[name]}
    return [
        f"It went to {path}, because {kept} holds a region that it lacks, and so is kept. "
        "Rename that file to have its name used again."
        for kept, path in others.items()
    ]


def _remarks(made: backup.Made, without: list[str]) -> Iterator[str]:
    for name in settings.REGIONS:
        if name in without:
            yield f"LEFT OUT, as you asked: {databases.title(name)}."
        elif name not in databases.here():
            yield f"LEFT OUT: {databases.title(name)}. Back it up on a node that has its database."
    for name, path in made.files.items():
        if name != DEFAULT and path == made.files[DEFAULT] and not databases.is_embedded(name):
            yield (
                f"The content of {databases.title(name)} is now also in {path}; --region-file keeps it apart."
            )


def _path(text: str) -> Path:
    return Path(text).expanduser().resolve()


def _region_file(text: str) -> tuple[str, Path]:
    name, _, file = text.partition("=")
    if not (name and file):
        raise argparse.ArgumentTypeError("give REGION=FILE, such as eu=/mnt/eu/teamlore.zip")
    return name, _path(file)
