import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from config.home import Home
from config.ops.services import front
from config.ops.services.console import CannotRun
from memories.embeddings import download, nli
from memories.embeddings.local import get_encoder
from memories.embeddings.settings import Choice, multilingual, needed


class Command(BaseCommand):
    help = "Fetches the models that are missing or damaged, and nginx. A running server picks them up."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--multilingual", action="store_true", help="also fetch the model for multilingual search"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        for choice in [*needed(), *[multilingual()] * options["multilingual"]]:
            _fetch(choice)
        self.stdout.write("The embedding model is ready.")
        try:
            if nli.get_reasoner() is None:
                nli.fetch()
        except download.ModelUnavailable as error:
            # No failure of the command: search is whole without this one.
            self.stderr.write(f"{error}\nFewer conflicts are found until `teamlore fetch_model` gets it.")
        else:
            self.stdout.write("The inference model is ready.")
        try:
            # A node without a network starts from a cache that this command has filled.
            with tempfile.TemporaryDirectory() as scratch:
                front.program(Home(Path(scratch)))
        except CannotRun as error:
            self.stderr.write(str(error))


def _fetch(choice: Choice) -> None:
    try:
        if not download.has_encoder(choice) or get_encoder(choice) is None:
            download.fetch_encoder(choice)
    except download.ModelUnavailable as error:
        raise CommandError(error) from None
    if get_encoder(choice) is None:
        raise CommandError(f"{choice.model} was fetched, but does not run; the line above says why.")
