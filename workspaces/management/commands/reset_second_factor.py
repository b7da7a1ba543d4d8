from typing import Any

from workspaces.actions import people
from workspaces.management.person_command import PersonCommand
from workspaces.models import User


class Command(PersonCommand):
    help = "Removes a person's second factors, and ends their sign-ins."

    def handle_person(self, user: User, **options: Any) -> str:
        people.reset_second_factor(user, operator=None)
        return f"{user.email} now signs in without a second factor, and can set up a new one."
