import io
import json
import logging

import pytest

from config.ops.monitoring import logs


class Log:
    """What the configured handler writes."""

    def __init__(self):
        self.stream = io.StringIO()

    @property
    def text(self):
        return self.stream.getvalue()

    def entries(self, message=None):
        entries = map(json.loads, self.text.splitlines())
        return [entry for entry in entries if message in (None, entry["message"])]


@pytest.fixture
def handler():
    return next(one for one in logging.getLogger().handlers if one.name == "stderr")


@pytest.fixture
def log(handler, monkeypatch, caplog):
    caplog.set_level(logging.INFO, "config")
    monkeypatch.setattr(handler, "stream", (written := Log()).stream)
    monkeypatch.setattr(handler, "level", logging.DEBUG)
    monkeypatch.setattr(handler, "formatter", logs.Json())
    return written
