import pytest

from tests.support.cast import Team


@pytest.fixture
def overseas(team, far):
    """A workspace in the second region."""
    return Team("Overseas", region=far.name)
