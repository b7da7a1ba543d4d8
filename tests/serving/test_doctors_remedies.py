import socket
from pathlib import Path

from config.doctor import databases
from config.home import Home


def test_an_embedded_region_that_is_down_is_told_from_a_stopped_server(tmp_path, monkeypatch):
    monkeypatch.delenv("DATABASE_URL")
    monkeypatch.setenv("TEAMLORE_HOME", str(tmp_path))
    monkeypatch.setenv("TEAMLORE_REGIONS", "eu")
    # A relative path is short enough for a socket.
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Home, "sockets", Path())

    assert f"not running on {tmp_path}" in databases._how_to_reach("eu")
    with socket.socket(socket.AF_UNIX) as control:
        control.bind(str(Home(tmp_path).database_socket))
        control.listen()
        assert f"See {tmp_path}/regions/eu/logs/postgres.log" in databases._how_to_reach("eu")
