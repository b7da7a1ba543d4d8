import contextlib
import getpass
import os
import shlex
import sys
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser

from config import environment, settings_file
from config.environment import Origin
from config.home import NO_SECRET_KEY, Home
from config.ops.backups import archive, replay, restore
from config.ops.backups.remote import fetching, password, places
from config.ops.services.console import CannotRun
from config.ops.upgrades import databases
from config.regions import DEFAULT, database_variable


class Command(BaseCommand):
    help = "Restores a backup, from files or its remote place, into an empty data folder or empty databases."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("files", metavar="FILE", nargs="*", type=Path, help="all the files of the backup")
        parser.add_argument(
            "--remote", nargs="*", metavar="ID", help="take the remote backup with that id, or the latest"
        )
        parser.add_argument("--list", action="store_true", help="only list the remote backups")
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
        if options["list"]:
            self.stdout.write(fetching.table(_look(without)))
            return
        if not files and options["remote"] is None:
            raise CannotRun("Name each FILE of the backup, or give --remote for the latest remote one.")
        with contextlib.ExitStack() as stack:
            readers = [stack.enter_context(archive.reading(path.expanduser().absolute())) for path in files]
            revoked: list[replay.Entry] = []
            if options["remote"] is not None:
                revoked = self._download(readers, options["remote"], without, options["regions_only"], stack)
            if options["check"]:
                self._check(readers)
                return
            plan = restore.plan(readers, without=without, regions_only=options["regions_only"])
            warnings = restore.restore(plan, reopen=options["reopen"], revoked=revoked)
            self.stdout.write(f"Restored the backup of {plan.newest.taken_at:%Y-%m-%d %H:%M:%S} UTC.")
            warnings += [f"NOT RESTORED, as you asked: {databases.title(name)}." for name in without]
            for line in warnings:
                self.stderr.write(line)
            if DEFAULT in plan.sources:
                self._tell_how_to_start(plan)
                if options["remote"] is not None:
                    self.stdout.write(
                        "Keep the settings of the remote backups too, so that it goes on sending them."
                    )

    def _download(
        self,
        readers: list[archive.Reader],
        ids: list[str],
        without: list[str],
        regions_only: bool,
        stack: contextlib.ExitStack,
    ) -> list[replay.Entry]:
        """Adds to `readers` the databases that they lack. Returns what was revoked or erased since."""
        in_files = [name for reader in readers for name in reader.manifest.databases]
        sources = _look([*without, *in_files, *([DEFAULT] if regions_only else [])])
        chosen = fetching.choose(sources, ids, readers[0].manifest.installation if readers else "")
        for name, one in chosen.items():
            self.stdout.write(
                f"Downloading {databases.title(name)} as of {one.taken_at:%Y-%m-%d %H:%M:%S} UTC ..."
            )
            readers.append(stack.enter_context(fetching.downloaded(sources[name].repository, one)))
        if not readers:
            raise CannotRun("No remote backup of a region was found; see `teamlore restore --list`.")
        fetching.require_regions(readers, without)
        return fetching.revocations_since(sources[DEFAULT], chosen[DEFAULT]) if DEFAULT in chosen else []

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
        control = plan.sources[DEFAULT]
        needed = {name: os.environ.get(name) or value for name, value in control.manifest.settings.items()}
        if regions := os.environ.get("TEAMLORE_REGIONS"):
            needed["TEAMLORE_REGIONS"] = regions
        chosen |= needed
        lacking = {name: needed[name] for name in needed if environment.source(name).origin != Origin.FILE}
        # A settings file that several nodes share may be read-only. The command below names them too.
        with contextlib.suppress(OSError):
            if lacking:
                settings_file.append(lacking, "From the backup that was restored.")
        if archive.SETTINGS in control.manifest.sha256:
            # Not put into effect, since it may name the former machine's databases and folders.
            former = home.path / f"{archive.SETTINGS}.restored"
            home.write(former, b"".join(control.pieces(archive.SETTINGS)).decode(errors="replace"))
            self.stdout.write(
                f"The former settings are in {former}; copy those you need to {settings_file.path()}."
            )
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


def _look(without: list[str]) -> dict[str, fetching.Source]:
    if not settings.BACKUP_REMOTES:
        raise CannotRun(f"No remote place is named; set TEAMLORE_BACKUP_REMOTE to {places.FORMS}.")
    return fetching.look([name for name in settings.BACKUP_REMOTES if name not in without], _password())


def _password() -> str:
    if settings.BACKUP_PASSWORD or settings.SECRET_KEY != NO_SECRET_KEY:
        return password.current()
    home = Home.from_environment()
    if (home.path / "secret-key").exists():
        return password.derived(home.secret_key())
    if sys.stdin.isatty() and (typed := getpass.getpass("The password of the remote backups: ").strip()):
        return typed
    raise CannotRun(
        "The remote backups are encrypted; set TEAMLORE_BACKUP_PASSWORD to the password that "
        "`teamlore backup_password` printed on the machine that made them."
    )
