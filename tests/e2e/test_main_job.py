"""The main job against a new `teamlore serve`: that of the environment TEAMLORE_INSTALLED, if it is set."""

import os
import subprocess
from pathlib import Path

import httpx2
import pytest

from tests.e2e.main_job import do_the_main_job
from tests.support.mailbox import Mailbox
from tests.support.server import Server

INSTALLED = os.environ.get("TEAMLORE_INSTALLED")


class Installed(Server):
    """Run from an empty folder, with no way to the checkout."""

    def __init__(self, folder, env):
        super().__init__(folder, env)
        self.command = [Path(INSTALLED, "bin/teamlore")]
        self.environment.pop("PYTHONPATH", None)
        self.folder = folder / "empty"
        self.folder.mkdir()

    def __enter__(self):
        self._files = self._own_files()
        return super().__enter__()

    def __exit__(self, *exception):
        super().__exit__(*exception)
        assert self._own_files() == self._files

    def _own_files(self):
        files = (file for folder in (Path(INSTALLED), self.folder) for file in folder.rglob("*"))
        return {file: file.stat().st_mtime for file in files if file.is_file() and file.suffix != ".pyc"}

    def _call(self, arguments):
        return super()._call(arguments) | {"cwd": self.folder}


@pytest.fixture
def mailbox():
    with Mailbox() as running:
        yield running


@pytest.fixture
def new_server(tmp_path, encoder, mailbox):
    with (Installed if INSTALLED else Server)(tmp_path, env={"TEAMLORE_EMAIL_URL": mailbox.url}) as running:
        yield running


def test_one_agent_learns_a_teammates_finds_it_and_a_curator_corrects_it(
    new_server, mailbox, new_page, tmp_path
):
    do_the_main_job(new_server, mailbox, new_page)

    lore = tmp_path / "lore"
    lore.write_bytes(httpx2.get(f"{new_server.url}/client/lore").content)
    assert "connect" in subprocess.check_output(["sh", lore, "--help"], cwd=tmp_path, text=True)
