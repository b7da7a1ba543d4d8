from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from tests.oauth.agent import Agent


@pytest.fixture
def agent(team):
    """A member's agent that has registered and not yet signed in."""
    return Agent(team.member)


@pytest.fixture
def wait():
    """Time stands still, except when this is called."""
    with time_machine.travel(timezone.now(), tick=False) as clock:
        yield lambda **span: clock.shift(timedelta(**span))
