from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from config.ops.backups import archive, connections, schedule, trial
from config.ops.backups.remote import fetching, sending
from config.ops.backups.remote import schedule as remote_schedule
from config.ops.services.console import CannotRun
from config.regions import DEFAULT


class Command(BaseCommand):
    help = "Restores the latest remote backup into a scratch database, and compares each table's count."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("files", metavar="FILE", nargs="*", type=Path, help="check these files instead")

    def handle(self, *args: Any, files: list[Path], **options: Any) -> None:
        for path in files:
            with archive.reading(path.expanduser().absolute()) as reader:
                self.stdout.write(trial.run(reader))
        if not files:
            self._check_remote()

    def _check_remote(self) -> None:
        if not sending.here():
            raise CannotRun("Backups go to no remote place; set TEAMLORE_BACKUP_REMOTE, or name a FILE.")
        failed = []
        with connections.unless_serving([DEFAULT]), remote_schedule.alone(wait=True):
            for attempt, held in map(fetching.check, sending.here()):
                if attempt.failure:
                    failed.append(str(attempt))
                else:
                    self.stdout.write(held)
        schedule.forget()
        if failed:
            raise CannotRun("\n".join(failed))
