"""Lists `serve` in `teamlore help`. The `teamlore` command itself reaches the supervisor directly."""

from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from config.ops.services import supervisor
from config.ops.services.console import CannotRun


class Command(BaseCommand):
    help = supervisor.DESCRIPTION
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        supervisor.add_arguments(parser)

    def handle(self, *args: Any, host: str, port: int, only: list[str], **options: Any) -> None:
        try:
            supervisor.serve(host, port, only)
        except CannotRun as refusal:
            raise CommandError(refusal) from refusal
