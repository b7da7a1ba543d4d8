import pytest

from memories.conflicts.judge import conflicts


@pytest.fixture
def words_alone(monkeypatch):
    """A server that could not fetch the inference model."""
    monkeypatch.setattr(conflicts, "get_reasoner", lambda: None)


@pytest.fixture(params=["encoder", "words_alone"], ids=["inferring", "by_words"])
def either_way(request):
    request.getfixturevalue(request.param)
