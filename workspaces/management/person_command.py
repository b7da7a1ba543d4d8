from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from workspaces.errors import Refusal
from workspaces.models import User


class PersonCommand(BaseCommand):
    """A command about one person's account."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("email", help="the person's e-mail address")

    def handle(self, *args: Any, email: str, **options: Any) -> str:
        user = User.objects.filter(email=email.strip().lower()).first()
        if user is None:
            raise CommandError(f"Nobody has the address {email}. `teamlore provision` adds a person.")
        try:
            return self.handle_person(user, **options)
        except Refusal as refusal:
            raise CommandError(refusal) from None

    def handle_person(self, user: User, **options: Any) -> str:
        raise NotImplementedError
