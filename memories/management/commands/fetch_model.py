from typing import Any

from django.core.management.base import BaseCommand, CommandError

from memories.search import model
from memories.search.encoder import get_encoder


class Command(BaseCommand):
    help = "Fetches the embedding model if it is missing or damaged. A running server picks it up."
    requires_system_checks: list[str] = []

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            if get_encoder() is None:
                model.fetch()
        except model.ModelUnavailable as error:
            raise CommandError(error) from None
        self.stdout.write("The embedding model is ready.")
