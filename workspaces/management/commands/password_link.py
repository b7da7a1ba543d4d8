from typing import Any

from workspaces.auth.accounts import password_link
from workspaces.management.person_command import PersonCommand
from workspaces.models import User


class Command(PersonCommand):
    help = "Prints a one-time link with which a person chooses a new password."

    def handle_person(self, user: User, **options: Any) -> str:
        return password_link(user)
