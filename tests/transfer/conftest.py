import pytest

from memories.transfer import actions
from tests.drift.checkouts import Checkout
from tests.transfer.files import NOTES, OTHERS


@pytest.fixture
def checkout(team, no_encoder, live_server, tmp_path, monkeypatch):
    # No worker runs here.
    monkeypatch.setattr(actions, "AT_ONCE", 600)
    made = Checkout.create(tmp_path, live_server.url, team.member.secret)
    (tmp_path / "private.md").write_text("Private.")
    made.commit(NOTES | OTHERS)
    return made


@pytest.fixture
def patient(monkeypatch):
    """The request does all of the work, however slow the machine."""
    monkeypatch.setattr(actions, "AT_ONCE", 600)
