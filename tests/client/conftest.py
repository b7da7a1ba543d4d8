import pytest

from tests.client.listeners import listening
from tests.client.machine import Machine
from tests.support.remote import Remote

WORKSPACE = "lore-client"


@pytest.fixture
def machine(tmp_path, tmp_path_factory):
    return Machine(tmp_path, cache=tmp_path_factory.getbasetemp() / "cache")


@pytest.fixture(scope="session")
def member(server):
    return Remote.provision(server, WORKSPACE, "developer@example.com")


@pytest.fixture
def laptop(machine, member):
    """Logged in to the running server, in a repository of its own."""
    return machine.log_in(member.server.url, member.key, WORKSPACE)


@pytest.fixture
def recorder():
    """It hears what `lore` sends. Set its `answer` for another reply."""
    with listening(
        lambda request: request.reply({"run": "1", "context": "Heard.", "repositories": []})
    ) as one:
        yield one
