import pytest

from memories.embeddings.local import get_encoder
from memories.embeddings.settings import DEFAULT, needed
from memories.search.models import Vector
from tests.search.endpoint import Endpoint
from tests.support.server import wait_for


@pytest.fixture
def provider(team, overseas, encoder, settings):
    """An outside provider, which the far region forbids."""
    settings.REGIONS["far"]["OUTSIDE_ENCODER"] = False
    with Endpoint(encoder) as running:
        settings.ENCODER, settings.ENCODER_URL, settings.ENCODER_KEY = "openai:small", running.url, "sample"
        wait_for(get_encoder)
        yield running


def use(team, word):
    lesson = team.member.learn(f"Refund events of {word} can arrive before the charge")
    team.member.ok("POST", "memories/bulk", {"memories": [{"title": f"Doors of {word}", "body": "Locked."}]})
    team.work()
    team.member.visit("memories", q=f"{word} reimbursements")
    assert team.member.search(f"{word} billing webhooks come out of order")[0] == lesson


def test_a_region_that_forbids_providers_encodes_by_itself(team, overseas, provider):
    use(team, "atlantis")
    use(overseas, "zanzibar")

    assert "atlantis" in str(provider.requests)
    assert "zanzibar" not in str(provider.requests)
    with overseas.scope():
        assert set(Vector.objects.values_list("model", flat=True)) == {DEFAULT}
    assert [choice.model for choice in needed()] == [DEFAULT]


def test_the_residency_page_says_where_text_goes(team, overseas, provider):
    assert "is sent to <strong>127.0.0.1</strong>" in team.admin.visit("residency").text
    far_page = overseas.admin.visit("residency").text
    assert "lives in Far away" in far_page
    assert "No text goes to a provider, and this region forbids it" in far_page
