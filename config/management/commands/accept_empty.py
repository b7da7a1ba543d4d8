import contextlib
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from config.ops.services.console import CannotRun
from config.ops.upgrades import databases, version_gate
from config.regions import DEFAULT


class Command(BaseCommand):
    help = "Accepts that a region's content is lost, so that its workspaces open again, empty."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--region", metavar="NAME", required=True, help="the region whose content is lost"
        )

    def handle(self, *args: Any, region: str, **options: Any) -> None:
        if region == DEFAULT or region not in databases.here():
            raise CannotRun(f"This node has no region {region} with a database of its own.")
        connection = databases.connection(region)
        with version_gate.lifted(), contextlib.closing(connection), connection.cursor() as cursor:
            if not databases.accept_empty(cursor):
                raise CannotRun(f"{databases.subject(region)} is not empty, and is left as it is.")
        self.stdout.write(
            f"The workspaces of {databases.title(region)} open, empty, within a minute or at the next start. "
            "Rename any scheduled backup of it that you want to keep, or it will be pruned."
        )
