import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from config.home import Home, cache_folder
from config.ops.services import data_folder
from config.ops.services.console import CannotRun


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_racing_readers_all_get_the_one_secret_key(tmp_path):
    with ThreadPoolExecutor(16) as pool:
        keys = set(pool.map(Home.secret_key, [Home(tmp_path / "home")] * 16))

    assert keys == {Home(tmp_path / "home").secret_key()}
    assert keys != {Home(tmp_path / "other").secret_key()}


def test_an_empty_folder_made_by_hand_becomes_private(tmp_path):
    tmp_path.chmod(0o755)

    Home(tmp_path).secret_key()

    assert mode(tmp_path) == 0o700


def test_a_folder_in_other_use_keeps_its_mode_and_still_hides_the_key(tmp_path):
    (tmp_path / "holiday.jpg").touch()
    tmp_path.chmod(0o755)

    Home(tmp_path).secret_key()

    assert (mode(tmp_path), mode(tmp_path / "secret-key")) == (0o755, 0o600)


def test_every_spelling_of_a_folder_and_every_shell_finds_the_same_sockets(tmp_path, monkeypatch):
    expected = Home(tmp_path / "home").database_url()
    (tmp_path / "link").symlink_to("home")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TEAMLORE_HOME", "link")
    monkeypatch.setenv("TMPDIR", str(tmp_path))

    assert Home.from_environment().database_url() == expected
    assert Home(tmp_path / "other").database_url() != expected


def test_the_folders_follow_xdg_by_default(tmp_path, monkeypatch):
    monkeypatch.delenv("TEAMLORE_HOME", raising=False)
    monkeypatch.delenv("TEAMLORE_CACHE", raising=False)
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "elsewhere"))

    assert Home.from_environment().path == tmp_path / ".local/share/teamlore"
    assert cache_folder() == tmp_path / "elsewhere/teamlore"


def test_a_link_in_place_of_the_socket_folder_is_not_trusted(tmp_path):
    home = Home(tmp_path / "home")
    home.sockets.symlink_to(tmp_path)
    try:
        with pytest.raises(CannotRun, match="will not trust"), data_folder.socket_folder(home):
            pass
    finally:
        home.sockets.unlink()
