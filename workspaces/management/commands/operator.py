from argparse import ArgumentParser
from typing import Any

from workspaces.actions import people
from workspaces.management.person_command import PersonCommand
from workspaces.models import User


class Command(PersonCommand):
    help = "Makes a person an operator of this server."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--remove", action="store_true", help="take that role away instead")

    def handle_person(self, user: User, **options: Any) -> str:
        people.set_operator(user, not options["remove"])
        if options["remove"]:
            return f"{user.email} is not an operator now."
        return f"{user.email} is an operator. They sign in with a password, which `password_link` can set."
