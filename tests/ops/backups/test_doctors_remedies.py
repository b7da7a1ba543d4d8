import socket
from pathlib import Path

from django.db import connections

from config.home import Home
from config.ops.doctor import storage
from tests.support.cast import Team
from workspaces.models import Workspace


def test_an_embedded_region_that_is_down_is_told_from_a_stopped_server(tmp_path, monkeypatch):
    monkeypatch.delenv("DATABASE_URL")
    monkeypatch.setenv("TEAMLORE_HOME", str(tmp_path))
    monkeypatch.setenv("TEAMLORE_REGIONS", "eu")
    # A relative path is short enough for a socket.
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Home, "sockets", Path())

    assert f"not running on {tmp_path}" in storage._how_to_reach("eu")
    with socket.socket(socket.AF_UNIX) as control:
        control.bind(str(Home(tmp_path).database_socket))
        control.listen()
        assert f"See {tmp_path}/regions/eu/logs/postgres.log" in storage._how_to_reach("eu")


def remedies():
    return " ".join(finding.remedy for finding in storage.regions())


def test_a_regions_stray_content_and_its_loss_each_get_their_remedy(team, far, monkeypatch):
    monkeypatch.setattr(connections["far"], "close", lambda: None)
    distant = Team("Distant", region="far")
    distant.owner.learn("Written before the move")
    assert not remedies().strip()

    Workspace.objects.filter(pk=distant.workspace.pk).update(region="default")
    assert f"strays --region far --erase {distant.workspace.pk}" in remedies()

    Workspace.objects.filter(pk=distant.workspace.pk).update(region="far")
    with connections["far"].cursor() as cursor:
        cursor.execute("DELETE FROM django_migrations")
    assert "accept_empty --region far" in remedies()
