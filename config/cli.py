"""The `teamlore` command."""

import argparse
import os
import sys
from pathlib import Path

from config.home import Home
from config.services import claim, supervisor
from config.services.console import CannotRun, cause


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
    arguments = sys.argv[1:]
    try:
        if arguments[:1] == ["serve"]:
            _serve(arguments[1:])
        else:
            _manage(arguments)
    except CannotRun as refusal:
        sys.exit(str(refusal))


def _serve(arguments: list[str]) -> None:
    """Goes round Django, which the supervisor has no use for and would keep in memory."""
    parser = argparse.ArgumentParser(prog="teamlore serve", description=supervisor.DESCRIPTION)
    supervisor.add_arguments(parser)
    options = parser.parse_args(arguments)
    supervisor.serve(options.host, options.port)


def _manage(arguments: list[str]) -> None:
    from django.core.management import execute_from_command_line
    from django.db import OperationalError

    home = Home.from_environment()
    is_embedded = not os.environ.get("DATABASE_URL")
    claim.check_socket_folder(home)
    if is_embedded and arguments[:1] == ["dbshell"]:
        os.environ["PGHOST"] = str(home.sockets)  # Django does not hand psql the URL's `host` option.
    try:
        execute_from_command_line(["teamlore", *arguments])
    except OSError as error:
        if Path(str(error.filename)).is_relative_to(home.path):
            raise claim.unusable(home, error) from error
        raise
    except OperationalError as error:
        if "--traceback" in arguments:
            raise
        if is_embedded and not claim.is_listening(home.database_socket):
            raise CannotRun(
                f"Teamlore is not running on the data folder {home.path}; "
                "start it with bin/start or `teamlore serve`, then run this command beside it."
            ) from error
        raise CannotRun(f"The database failed this command ({cause(error)}).") from error
