import argparse
import contextlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser
from django.db import DatabaseError

from config.ops.backups import archive, backup, connections, records, schedule
from config.ops.backups.remote import places, sending, status
from config.ops.backups.remote import schedule as remote_schedule
from config.ops.services.console import CannotRun
from config.ops.upgrades import databases, migrate
from config.regions import DEFAULT


class Command(BaseCommand):
    help = "Writes every database of this node, and the secret key, to a file or its remote place."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", nargs="?", type=_path)
        parser.add_argument("--remote", action="store_true", help="send a backup to the remote places now")
        parser.add_argument(
            "--take-over",
            action="store_true",
            help="with --remote: let what other copies of this installation sent there expire too",
        )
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

    def handle(self, *args: Any, file: Path | None, without: list[str], remote: bool, **options: Any) -> None:
        apart = dict(options["region_file"])
        if not file and (apart or not remote):
            raise CannotRun("Name the FILE to write, or give --remote alone.")
        if options["take_over"] and not remote:
            raise CannotRun("--take-over goes with --remote.")
        _check_regions(apart, without)
        steps = [partial(self._write, _files(file, apart, without), without)] if file else []
        steps += [partial(self._send, without, options["take_over"])] if remote else []
        refusals = []
        # Neither is given up because the other failed.
        for step in steps:
            try:
                step()
            except CannotRun as refusal:
                refusals.append(str(refusal))
        if refusals:
            raise CannotRun("\n".join(refusals))

    def _send(self, without: list[str], take_over: bool) -> None:
        if not (names := [name for name in sending.here() if name not in without]):
            raise CannotRun(f"Backups have no remote place; set TEAMLORE_BACKUP_REMOTE to {places.FORMS}.")
        with connections.unless_serving(names), remote_schedule.alone(wait=True):
            migrate.refuse_other_versions()
            if not sending.has_something_to_send():
                raise CannotRun(
                    "Nothing was sent, since this installation has no workspace; check TEAMLORE_HOME."
                )
            attempts = sending.send(names, "manual", take_over=take_over)
            attempts += [sending.send_revocations()] if remote_schedule.revocations_are_due() else []
            is_unsaved = status.UNSAVED in status.alerts()
        schedule.forget()
        for one in attempts:
            if one.is_good and one.kind == one.Kind.BACKUP:
                self.stdout.write(
                    f"{one.place} holds {databases.title(one.database)}, as backup {one.backup}."
                )
            if one.remark:
                self.stderr.write(one.remark)
        for name in records.all_databases():
            if name not in names:
                self.stderr.write(f"NOT SENT: {databases.title(name)}. {_why_not_sent(name, without)}")
        if is_unsaved:
            self.stderr.write(f"NOT SAFE YET. {status.UNSAVED.text} {status.UNSAVED.remedy}")
        if failed := [str(one) for one in attempts if one.failure]:
            raise CannotRun("\n".join(failed))

    def _write(self, files: dict[str, Path], without: list[str]) -> None:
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


def _why_not_sent(name: str, without: list[str]) -> str:
    if name in without:
        return "You left it out."
    if name not in databases.here():
        return "Send it from a node that has its database."
    return f"It goes nowhere but to {records.remote_variable(name)}, which names no place."


def _check_regions(apart: dict[str, Path], without: list[str]) -> None:
    for name in (*apart, *without):
        if name == DEFAULT:
            raise CannotRun(
                f"The region {DEFAULT} lies in the control database, which always goes into FILE."
            )
        if name not in (databases.here() if name in apart else settings.REGIONS):
            raise CannotRun(f"This node has no region {name}; it has {', '.join(databases.here())}.")


def _files(main: Path, apart: dict[str, Path], without: list[str]) -> dict[str, Path]:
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
