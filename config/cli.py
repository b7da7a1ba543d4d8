"""The `teamlore` command."""

import argparse
import json
import os
import sys
from pathlib import Path

from config import environment, settings_file
from config.home import NO_SECRET_KEY, Home
from config.ops.services import data_folder, last_run_settings, supervisor
from config.ops.services.console import CannotRun, cause, warn
from config.version import version

# These work on a database of any version: they write nothing to it, or see to that themselves.
ANY_VERSION = {
    *("backup", "restore", "doctor", "fetch_model", "help", "check", "dbshell", "diffsettings"),
    *("makemigrations", "showmigrations", "sqlmigrate", "spectacular", "sendtestemail"),
}
HELP = {"-h", "--help"}


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
    arguments = sys.argv[1:]
    try:
        if arguments[:1] == ["serve"]:
            _serve(arguments[1:])
        elif arguments in (["version"], ["--version"]):
            print(f"Teamlore {version()}")
        else:
            _manage(arguments)
    except CannotRun as refusal:
        if arguments[:1] == ["doctor"] and "--json" in arguments:
            finding = {"check": "settings", "status": "problem", "text": str(refusal), "remedy": ""}
            print(json.dumps({"ok": False, "version": version(), "findings": [finding], "settings": []}))
        sys.exit(str(refusal))


def _serve(arguments: list[str]) -> None:
    """Goes round Django, which the supervisor has no use for and would keep in memory."""
    parser = argparse.ArgumentParser(prog="teamlore serve", description=supervisor.DESCRIPTION)
    supervisor.add_arguments(parser)
    options = parser.parse_args(arguments)
    _load_settings()
    for text in settings_file.warnings():
        warn(text)
    supervisor.serve(options.host, options.port, options.only)


def _load_settings() -> None:
    settings_file.load()
    environment.check()


def _manage(arguments: list[str]) -> None:
    from django.db import OperationalError

    _load_settings()
    home = Home.from_environment()
    # A restore is on its way to other databases than those that were served.
    if arguments[:1] not in ([], ["help"], ["restore"]) and not HELP & set(arguments):
        last_run_settings.recall(home)
    is_embedded = not os.environ.get("DATABASE_URL")
    data_folder.check_socket_folder(home)
    if is_embedded and arguments[:1] == ["dbshell"]:
        os.environ["PGHOST"] = str(home.sockets)  # Django does not hand psql the URL's `host` option.
    if arguments[:1] == ["restore"] and not os.environ.get("TEAMLORE_SECRET_KEY"):
        os.environ["TEAMLORE_SECRET_KEY"] = NO_SECRET_KEY
    try:
        _execute(arguments)
    except OSError as error:
        if Path(str(error.filename)).is_relative_to(home.path):
            raise data_folder.unusable(home, error) from error
        raise
    except OperationalError as error:
        if "--traceback" in arguments:
            raise
        if is_embedded and not data_folder.is_listening(home.database_socket):
            raise CannotRun(
                f"Teamlore is not running on the data folder {home.path}; "
                "start it with bin/start or `teamlore serve`, then run this command beside it."
            ) from error
        raise CannotRun(f"The database failed this command ({cause(error)}).") from error


def _execute(arguments: list[str]) -> None:
    from django.core.management import execute_from_command_line, get_commands

    from config.ops.services.prepare import load_settings

    load_settings()

    from config.ops.upgrades import migrate, version_gate
    from config.overview import overview

    if set(arguments) <= {"help", *HELP}:
        print(overview())
        return
    command = arguments[0]
    if command in get_commands() and command not in ANY_VERSION and not HELP & set(arguments):
        migrate.refuse_other_versions(may_be_behind=command == "migrate")
    if command != "migrate":
        execute_from_command_line(["teamlore", *arguments])
    elif set(arguments[1:]) <= {"--noinput", "--no-input"}:
        migrate.migrate_all()
    else:
        with version_gate.lifted():
            execute_from_command_line(["teamlore", *arguments])
