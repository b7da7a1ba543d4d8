"""What a command knows of the settings that the server was started with."""

import os

import pytest

from config import environment
from config.ops.doctor import configuration
from config.ops.services import last_run_settings
from config.ops.services.console import CannotRun

REGIONS = {"TEAMLORE_REGIONS": "default,eu", "TEAMLORE_REGION_EU_OUTSIDE_ENCODER": "forbid"}
OWN = "postgresql://lore:sample-password@db.example.com/lore"


def serve(shell, **variables):
    shell.start(**variables)
    last_run_settings.remember(shell.home)


def recalled(shell, **variables):
    shell.start(**variables)
    last_run_settings.recall(shell.home)
    return {name: os.environ[name] for name in os.environ if environment.source(name).origin == "last start"}


def test_a_command_takes_the_regions_of_the_server_and_nothing_else(shell):
    assert recalled(shell) == {}

    serve(shell, **REGIONS, TEAMLORE_SECRET_KEY="sample", TEAMLORE_REGION_EU_DATABSE_URL=OWN)

    assert recalled(shell) == REGIONS


def test_a_shell_that_names_regions_keeps_its_own(shell):
    serve(shell, **REGIONS, TEAMLORE_REGION_EU_DATABASE_URL=OWN)

    assert recalled(shell, TEAMLORE_REGIONS="default") == {}


@pytest.mark.parametrize("name", ["DATABASE_URL", "CELERY_BROKER_URL", "TEAMLORE_REGION_EU_DATABASE_URL"])
def test_an_address_from_the_servers_environment_is_asked_for_and_never_stored(shell, name):
    shell.write("TEAMLORE_REGIONS=default,eu")
    serve(shell, **{name: OWN})

    assert "sample-password" not in (shell.home.path / "layout.json").read_text()
    with pytest.raises(CannotRun, match=f"started with {name};.*settings.env"):
        recalled(shell)
    assert recalled(shell, **{name: OWN}) == {}
    shell.write(f"{name}={OWN}")
    assert recalled(shell) == {}


def test_a_line_that_was_taken_out_of_the_file_does_not_come_back(shell):
    shell.write("TEAMLORE_REGIONS=default,eu\nTEAMLORE_REGION_EU_LABEL=Dublin")
    serve(shell)
    shell.write("")

    assert recalled(shell) == {}


def test_a_start_that_has_lost_its_database_says_so(shell, capsys):
    shell.write(f"DATABASE_URL={OWN}")
    serve(shell, TEAMLORE_REGION_EU_DATABASE_URL=f"{OWN}-eu")
    shell.write(f"#DATABASE_URL={OWN}")
    shell.start(TEAMLORE_REGION_EU_DATABASE_URL=f"{OWN}-eu")

    last_run_settings.warn_of_dropped_databases(shell.home)

    [line] = capsys.readouterr().err.splitlines()
    assert "had DATABASE_URL and" in line


def doctors_warnings(shell, **variables):
    shell.start(**variables)
    return [one.text for one in configuration.mistakes() if "the server" in one.text]


def test_doctor_tells_when_the_running_server_has_other_values(shell):
    mail = {"TEAMLORE_EMAIL_URL": "smtp://me:sample-password@mail.example.com"}
    shell.write("TEAMLORE_RATE_LIMIT=5\nHF_TOKEN=one")
    shell.start(**mail)
    with last_run_settings.published(shell.home):
        assert "sample-password" not in (shell.home.path / "run/settings.json").read_text()
        assert doctors_warnings(shell, **mail) == []
        [differs] = doctors_warnings(shell)
        assert "differ in TEAMLORE_EMAIL_URL," in differs

        shell.write("HF_TOKEN=two\nTEAMLORE_BACKUP_KEEP=7\nTEAMLORE_OPEN_SIGNUP=true")
        [edited] = doctors_warnings(shell, **mail)
        assert edited.endswith("started: HF_TOKEN, TEAMLORE_OPEN_SIGNUP, TEAMLORE_RATE_LIMIT.")

    assert doctors_warnings(shell) == []
