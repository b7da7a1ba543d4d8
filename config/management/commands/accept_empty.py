import contextlib
from typing import Any

from django.core.management.base import BaseCommand, CommandParser
from django.db import connections

from config.regions import DEFAULT
from config.services.console import CannotRun
from config.upgrades import emptiness, gate, places


class Command(BaseCommand):
    help = "Gives up a region's lost content, so that its workspaces go on, empty, in its new database."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--region", metavar="NAME", required=True)

    def handle(self, *args: Any, region: str, **options: Any) -> None:
        if region == DEFAULT or region not in places.here():
            raise CannotRun(f"This node has no region {region} with a database of its own.")
        connection = connections[places.here()[region]]
        with gate.lifted(), contextlib.closing(connection), connection.cursor() as cursor:
            if not emptiness.accept(cursor):
                raise CannotRun(f"{places.subject(region)} is not empty, and is left as it is.")
        self.stdout.write(
            f"The workspaces of {places.title(region)} open, empty, within a minute or at the next start. "
            "Rename any scheduled backup of it that you want to keep, or it will be pruned."
        )
