"""The tutorial against a new `teamlore serve`: that of the environment TEAMLORE_INSTALLED, if it is set."""

import os
from pathlib import Path

import pytest

from config.manual import pages
from tests.manual.tutorial import follow_the_tutorial
from tests.support.mailbox import Mailbox
from tests.support.remote import Remote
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


def test_the_tutorial_works_as_it_is_written(new_server, mailbox, new_page, tmp_path):
    sam = Remote(new_server, follow_the_tutorial(new_server, new_page, tmp_path))

    # What the tutorial does without, and an installed Teamlore must have too: MCP, mail and the manual.
    assert "Ask the provider" in sam.tool("lore_search", query="a refunded purchase shows as paid")
    assert "/join/" in mailbox.text_for("sam@example.com")
    for address in map(pages.url_of, [*pages.sources().values(), "docs/images/review.png"]):
        assert new_server.status(address) == 200, address
