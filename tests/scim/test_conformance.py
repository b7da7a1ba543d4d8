import socket
from collections import Counter

import httpx2
import pytest
from scim2_server.testing import ScimStorageContract

from workspaces.scim.schema import PROVIDER
from workspaces.scim.storage import Directory
from workspaces.tenancy.actors import Actor


@pytest.fixture
def http(provider, live_server, settings, monkeypatch):
    settings.SITE_URL = live_server.url
    # Without these, each of a thousand requests opens a database connection and waits 40 ms for an ACK.
    monkeypatch.setitem(settings.DATABASES["default"], "CONN_MAX_AGE", None)
    live_server.thread.httpd.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    options = {"headers": {"Authorization": f"Bearer {provider.token}"}, "trust_env": False, "timeout": 60}
    with httpx2.Client(base_url=f"{live_server.url}/scim/v2", **options) as client:
        yield client


@pytest.mark.committed
def test_scim2_tester_finds_no_fault_with_users_or_groups(provider, http):
    # Imported here, since it would take a quarter of the time of collecting all tests.
    from scim2_client.engines.httpx2 import SyncSCIMClient
    from scim2_tester import Status, check_server

    results = check_server(SyncSCIMClient(http), seed=1)

    assert [(result.title, result.reason) for result in results if result.status != Status.SUCCESS] == []
    assert Counter(result.resource_type for result in results) == {"User": 176, "Group": 38, None: 15}
    assert provider.workspace.memberships.count() == 1


class TestStorageContract(ScimStorageContract):
    @pytest.fixture
    def provider(self):
        return PROVIDER

    @pytest.fixture
    def storage(self, team):
        return Directory(Actor.system(team.workspace, "SCIM"))


# Sorting and cursors are not offered, and the contract would report each of their tests as skipped.
for name in dir(ScimStorageContract):
    if name.startswith(("test_cursor", "test_search_sort")):
        setattr(TestStorageContract, name, None)
