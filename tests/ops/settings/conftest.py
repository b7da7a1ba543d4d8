import os
from unittest import mock

import pytest

from config import settings_file, settings_table
from config.home import Home


class Shell:
    """Starts as `teamlore` does, each time from an environment with no settings but the data folder."""

    def __init__(self, folder):
        self.home = Home(folder / "home")
        self.file = self.home.settings_file
        self._others = {
            name: value
            for name, value in os.environ.items()
            if not ("TEAMLORE" in name or settings_table.find(name))
        }

    def write(self, content):
        self.home.create()
        self.file.touch(0o600)
        self.file.write_bytes(content.encode() if isinstance(content, str) else content)

    def start(self, **variables):
        os.environ.clear()
        os.environ.update(self._others, TEAMLORE_HOME=str(self.home.path), **variables)
        settings_file.load()


@pytest.fixture
def shell(tmp_path):
    with mock.patch.dict(os.environ):
        yield Shell(tmp_path)
