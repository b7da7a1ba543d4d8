import sys
from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from workspaces.actions import workspaces
from workspaces.erasure import actions, tasks
from workspaces.erasure.models import Erasure
from workspaces.errors import Refusal


class Command(BaseCommand):
    help = "Erases a person's account, and what every workspace in every region holds about them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--email", required=True, help="the person's e-mail address")
        parser.add_argument(
            "--with-writing", action="store_true", help="also erase their memories, tickets and comments"
        )
        parser.add_argument("--no-input", action="store_true", help="do not ask for confirmation")

    def handle(self, *args: Any, email: str, with_writing: bool, no_input: bool, **options: Any) -> None:
        if not no_input and sys.stdin.isatty():
            typed = input("This cannot be undone. Type the address again: ")
            if typed.strip().lower() != email.strip().lower():
                raise CommandError("That is another address, so nothing was erased.")
        had_operator = workspaces.has_operator()
        try:
            known_in = actions.erase_as_operator(email, with_writing=with_writing)
        except Refusal as refusal:
            raise CommandError(refusal) from None
        tasks.go_on()
        waiting = set(Erasure.objects.filter(first_done_at=None).values_list("workspace", flat=True))
        self.stdout.write("Erased from the control database.")
        for workspace in known_in:
            later = f"waits for the region {workspace.region}; the worker keeps trying"
            self.stdout.write(f"{workspace.slug}: {later if workspace.pk in waiting else 'erased'}")
        if had_operator and (link := workspaces.first_owner_link()):
            self.stdout.write(f"That was the only operator. This link makes the next one: {link}")
