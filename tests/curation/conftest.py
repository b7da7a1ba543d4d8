import pytest

from workspaces.actions.domains import create_domain


@pytest.fixture(autouse=True)
def by_words_alone(request):
    """Nothing here depends on a model."""
    if "team" in request.fixturenames:
        request.getfixturevalue("no_encoder")


@pytest.fixture
def secret(team):
    return create_domain(
        name="Secret", is_restricted=True, members=[team.curator.membership], actor=team.owner.actor
    )
