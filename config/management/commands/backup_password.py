import getpass
import sys
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser

from config.ops.backups import backup, connections, records, schedule
from config.ops.backups.remote import password
from config.ops.services.console import CannotRun, warn
from config.regions import DEFAULT


class Command(BaseCommand):
    help = "Prints the password of the remote backups, which you must keep away from this machine."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--confirm", action="store_true", help="show that you have saved it, by pasting it from there"
        )

    def handle(self, *args: Any, confirm: bool, **options: Any) -> None:
        with connections.unless_serving([DEFAULT]):
            # The usual password comes from the secret key, so another key would give a useless one.
            if not backup.has_the_right_key():
                raise CannotRun(backup.WRONG_KEY)
            password.check_is_in_use()
            if confirm:
                prompt = "Paste the password from where you saved it: "
                password.confirm(getpass.getpass(prompt) if sys.stdin.isatty() else sys.stdin.readline())
                schedule.forget()
                self.stdout.write("That is it. With it and the storage's keys, another machine can restore.")
                return
        self.stdout.write(password.current())
        variables = " and ".join(map(records.remote_variable, settings.BACKUP_REMOTES or [DEFAULT]))
        warn(
            "\nNobody can restore without it. Save it away from this machine, as in a password manager, "
            f"with {variables} and any key that the storage needs. "
            "Then run `teamlore backup_password --confirm`."
        )
