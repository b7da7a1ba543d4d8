import pytest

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
