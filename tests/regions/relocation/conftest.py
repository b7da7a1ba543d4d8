from datetime import timedelta

import pytest

from tests.regions.relocation import everything
from tests.regions.relocation.moving import MARKER
from workspaces.regions.relocation import stages


@pytest.fixture
def full(team):
    """The team, with a row in every regional table."""
    everything.fill(team, MARKER)
    return team


@pytest.fixture(autouse=True)
def _no_wait_before_erasing(monkeypatch):
    monkeypatch.setattr(stages, "SOURCE_KEPT", timedelta())
