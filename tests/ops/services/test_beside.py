import os

import pytest

from config.home import Home
from config.ops.services import last_run_settings
from config.ops.services.console import CannotRun

REGIONS = {"TEAMLORE_REGIONS": "default,eu", "TEAMLORE_REGION_EU_OUTSIDE_ENCODER": "forbid"}
OWN = "postgresql://lore:sample-password@db.example.com/lore"


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith("TEAMLORE_REGION") or name in last_run_settings.SERVERS:
            monkeypatch.delenv(name)
    return Home(tmp_path)


def test_a_command_takes_the_regions_of_the_server_and_nothing_else(home):
    assert last_run_settings.recall(home) == {}

    last_run_settings.remember(home, REGIONS | {"TEAMLORE_SECRET_KEY": "sample"})

    assert last_run_settings.recall(home) == REGIONS


def test_a_shell_that_names_regions_keeps_its_own(home, monkeypatch):
    last_run_settings.remember(home, REGIONS | {"TEAMLORE_REGION_EU_DATABASE_URL": OWN})
    monkeypatch.setenv("TEAMLORE_REGIONS", "default")

    assert last_run_settings.recall(home) == {}


@pytest.mark.parametrize("name", ["DATABASE_URL", "CELERY_BROKER_URL", "TEAMLORE_REGION_EU_DATABASE_URL"])
def test_a_servers_address_is_asked_for_and_never_stored(home, monkeypatch, name):
    last_run_settings.remember(home, REGIONS | {name: OWN})

    assert "sample-password" not in (home.path / "layout.json").read_text()
    with pytest.raises(CannotRun, match=f"started with {name};"):
        last_run_settings.recall(home)
    monkeypatch.setenv(name, OWN)
    assert last_run_settings.recall(home) == REGIONS


def test_a_start_that_has_lost_its_database_says_so(home, monkeypatch, capsys):
    last_run_settings.remember(home, {"DATABASE_URL": OWN, "TEAMLORE_REGION_EU_DATABASE_URL": f"{OWN}-eu"})
    monkeypatch.setenv("TEAMLORE_REGION_EU_DATABASE_URL", f"{OWN}-eu")

    last_run_settings.warn_of_dropped_databases(home)

    [line] = capsys.readouterr().err.splitlines()
    assert "had DATABASE_URL and" in line
