import time
from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from workspaces.actions.audit import THE_OPERATOR
from workspaces.errors import Refusal
from workspaces.models import Workspace
from workspaces.regions.relocation import actions, runner
from workspaces.regions.relocation.models import Move, Stage
from workspaces.regions.relocation.views import Progress
from workspaces.tenancy.actors import Actor

PAUSE_SECONDS = 1


class Command(BaseCommand):
    help = "Moves a workspace to another region, and follows the move until it has ended."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--workspace",
            required=True,
            metavar="SLUG",
            help="the workspace's name in its address, such as acme",
        )
        what = parser.add_mutually_exclusive_group(required=True)
        what.add_argument(
            "--region", metavar="NAME", help="the region to move it to; if that move is under way, follow it"
        )
        what.add_argument(
            "--cancel",
            action="store_true",
            help="roll back a move that has not switched yet, or whose copy was lost",
        )

    def handle(self, *args: Any, workspace: str, region: str | None, **options: Any) -> None:
        if (found := Workspace.objects.filter(slug=workspace).first()) is None:
            raise CommandError(f"There is no workspace {workspace}. Give the name that is in its address.")
        operator = Actor.system(found, THE_OPERATOR)
        try:
            if region is None:
                self.cancel(operator)
                return
            joined = found.moves.under_way().filter(target=region, cause="").first()
            self.follow(joined or actions.start_move(region, actor=operator))
        except Refusal as refusal:
            raise CommandError(refusal) from None
        except KeyboardInterrupt:
            raise CommandError("The workers go on with the move. --cancel rolls it back.") from None

    def cancel(self, operator: Actor) -> None:
        slug = operator.workspace.slug
        if runner.take_back_if_lost(actor=operator):
            self.stdout.write(f"{slug} is back in its old region, without any write since the switch.")
        else:
            actions.cancel_move(actor=operator)
            self.stdout.write(f"The move is cancelled, and {slug} stays where it is.")

    def follow(self, move: Move) -> None:
        """It lends a hand where it has the databases, so no worker needs to have both."""
        said = ""
        while not move.has_ended:
            if (line := _line(move)) != said:
                self.stdout.write(said := line)
            if not (runner.take_turn(move.pk, PAUSE_SECONDS) and runner.can_work_on(move)):
                time.sleep(PAUSE_SECONDS)
            move.refresh_from_db()
            runner.give_up_if_stuck(move)
        if move.stage == Stage.UNDONE:
            raise CommandError(f"{move.workspace.slug} stays in {move.source_region}. {move.cause}")
        closed = f"Writes were refused for {move.seconds_closed:.1f} seconds."
        self.stdout.write(f"Moved {move.workspace.slug} {move}: {move.rows:,} rows. {closed}")


def _line(move: Move) -> str:
    progress = Progress(move)
    return " ".join(filter(None, [f"{move.get_stage_display()}…", progress.counted, progress.warning]))
