import contextlib
import os
import shlex
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from config.home import Home
from config.ops.backups import archive, restore
from config.ops.upgrades import databases
from config.regions import DEFAULT, database_variable


class Command(BaseCommand):
    help = "Restores a backup into an empty data folder, or into empty databases."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("files", metavar="FILE", nargs="+", type=Path, help="all the files of the backup")
        parser.add_argument(
            "--without", action="append", default=[], metavar="REGION", help="do not restore that region"
        )
        parser.add_argument("--regions-only", action="store_true", help="keep the present control database")
        parser.add_argument(
            "--reopen", action="store_true", help="vouch that nothing unlisted was revoked or erased since"
        )
        parser.add_argument(
            "--check", action="store_true", help="only check the files, and say what they hold"
        )

    def handle(self, *args: Any, files: list[Path], without: list[str], **options: Any) -> None:
        with contextlib.ExitStack() as stack:
            readers = [stack.enter_context(archive.reading(path.expanduser().absolute())) for path in files]
            if options["check"]:
                self._check(readers)
                return
            plan = restore.plan(readers, without=without, regions_only=options["regions_only"])
            warnings = restore.restore(plan, reopen=options["reopen"])
        self.stdout.write(f"Restored the backup of {plan.newest.taken_at:%Y-%m-%d %H:%M:%S} UTC.")
        warnings += [f"NOT RESTORED, as you asked: {databases.title(name)}." for name in without]
        for line in warnings:
            self.stderr.write(line)
        if DEFAULT in plan.sources:
            self._tell_how_to_start(plan)

    def _check(self, readers: list[archive.Reader]) -> None:
        restore.check_files(readers)
        for reader in readers:
            manifest = reader.manifest
            self.stdout.write(
                f"{reader.path} is whole. It holds {databases.titles(manifest.databases)} "
                f"as of {manifest.taken_at:%Y-%m-%d %H:%M:%S} UTC, from Teamlore {manifest.teamlore}."
            )

    def _tell_how_to_start(self, plan: restore.Plan) -> None:
        home = Home.from_environment()
        chosen = {"TEAMLORE_HOME": str(home.path)} if os.environ.get("TEAMLORE_HOME") else {}
        former = plan.sources[DEFAULT].manifest.settings
        chosen |= {name: os.environ.get(name) or value for name, value in former.items()}
        if regions := os.environ.get("TEAMLORE_REGIONS"):
            chosen["TEAMLORE_REGIONS"] = regions
        assignments = [f"{shlex.quote(name)}={shlex.quote(value)}" for name, value in chosen.items()]
        command = " ".join([*assignments, "teamlore serve"])
        # Only by name, since an address may hold a password.
        if own := [database_variable(name) for name in databases.here() if not databases.is_embedded(name)]:
            self.stdout.write(f"Keep {' and '.join(own)} as now, or the server will not find this data.")
        self.stdout.write(f"Start it with your other settings, such as TEAMLORE_URL, and:\n  {command}")
        if not plan.secret_key:
            self.stdout.write("Keep TEAMLORE_SECRET_KEY as it is now.")
        elif not databases.is_embedded(DEFAULT):
            self.stdout.write(
                f"Other nodes need the line in {home.path / 'secret-key'} as TEAMLORE_SECRET_KEY."
            )
