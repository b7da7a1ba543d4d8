import pytest

from tests.scim.provider import Provider, prove


@pytest.fixture
def provider(team):
    """The provider of a workspace that has proved acme.example."""
    prove(team, "acme.example")
    return Provider(team)


@pytest.fixture
def trusted(team, provider):
    """The same, when the workspace has also proved the domain that its standing cast is in."""
    prove(team, team.owner.user.email.partition("@")[2])
    return provider
