from typing import Any
from uuid import UUID

from django.core.management.base import BaseCommand, CommandParser
from django.db import DatabaseError

from config.ops.backups import strays
from config.ops.services.console import CannotRun, cause
from config.ops.upgrades import databases
from workspaces.errors import Refusal
from workspaces.tenancy import regions


class Command(BaseCommand):
    help = "Lists or erases content that a restore brought back for a moved or erased workspace."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--region", metavar="NAME", help="look only in this region")
        parser.add_argument(
            "--erase",
            metavar="ID",
            type=UUID,
            help="permanently erase this workspace's leftover content from --region",
        )

    def handle(self, *args: Any, region: str | None, erase: UUID | None, **options: Any) -> None:
        names = [one.name for one in regions.here()]
        if region and region not in names:
            raise CannotRun(f"This node has no region {region}; it has {', '.join(names)}.")
        if not erase:
            self._list([region] if region else names)
            return
        if not region:
            raise CannotRun("--erase needs --region.")
        try:
            strays.erase(region, erase)
        except Refusal as refusal:
            raise CannotRun(str(refusal)) from refusal
        self.stdout.write(f"It is erased from {databases.title(region)}.")

    def _list(self, names: list[str]) -> None:
        failures = []
        for name in names:
            try:
                found = [f"{stray.text} {stray.remedy}" for stray in strays.find(name)]
            except DatabaseError as error:
                failures.append(f"{databases.subject(name)} could not be read ({cause(error)}).")
            else:
                self.stdout.write("\n".join(found) or f"The region {name} has no strays.")
        if failures:
            raise CannotRun("\n".join(failures))
