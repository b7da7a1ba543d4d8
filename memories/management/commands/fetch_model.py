from typing import Any

from django.core.management.base import BaseCommand, CommandError

from memories.search import model, nli
from memories.search.encoder import get_encoder


class Command(BaseCommand):
    help = "Fetches the models that are missing or damaged. A running server picks them up."
    requires_system_checks: list[str] = []

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            if get_encoder() is None:
                model.fetch()
        except model.ModelUnavailable as error:
            raise CommandError(error) from None
        self.stdout.write("The embedding model is ready.")
        try:
            if nli.get_reasoner() is None:
                nli.fetch()
        except model.ModelUnavailable as error:
            # No failure of the command: search is whole without this one.
            self.stderr.write(f"{error}\nFewer conflicts are found until `teamlore fetch_model` gets it.")
        else:
            self.stdout.write("The inference model is ready.")
