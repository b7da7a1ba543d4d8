import pytest

from memories.teamwork import holdouts
from memories.teamwork.models import Arm
from tests.teamwork.agents import POOL, POOL_BODY, Agent


@pytest.fixture
def agent(team):
    return Agent(team.member)


@pytest.fixture
def pool(team):
    """A lesson that the usual prompt clearly fits, and that no brief for the usual repository holds."""
    short_id = team.teammate.learn(POOL, POOL_BODY, kind="fix")
    team.work()
    return short_id


@pytest.fixture
def draws(team, monkeypatch):
    """A running holdout with loaded dice: new tasks take the arms in this list, and then are held out."""
    arms = []
    team.owner.ok("POST", "holdout", {"percent": 50})
    monkeypatch.setattr(holdouts, "draw", lambda percent: arms.pop(0) if arms else Arm.HELD_OUT)
    return arms
