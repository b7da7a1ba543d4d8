import pytest

from tests.drift.checkouts import Checkout, code
from tests.drift.listings import FILES, Lister


@pytest.fixture
def checkout(team, no_encoder, live_server, tmp_path):
    """A pushed repository that has not been synced yet. Its tests are marked `committed`."""
    made = Checkout.create(tmp_path, live_server.url, team.member.secret)
    made.commit({path: code(path) for path in FILES})
    return made


@pytest.fixture
def shop(team, no_encoder):
    """A repository without git, synced once over REST."""
    lister = Lister(team.member, FILES)
    lister.sync()
    return lister


@pytest.fixture
def vault(team):
    """A restricted domain that only the admin reads."""
    domain = team.workspace.domains.create(name="Vault", slug="vault", is_restricted=True)
    domain.members.add(team.admin.membership)
    return domain
