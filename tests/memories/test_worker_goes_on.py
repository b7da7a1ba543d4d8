"""One worker does everything, so nothing may keep it for long."""

import threading

import pytest

from memories.embeddings import remote
from memories.embeddings.base import EncoderAway
from memories.embeddings.settings import Choice
from memories.search import hnsw
from tests.benchmarks.drill.stages import Spelling
from tests.search.endpoint import Endpoint
from tests.support.server import wait_for
from workspaces.tenancy import background, scope


@pytest.mark.committed
def test_lessons_are_indexed_while_a_graph_is_being_built(team, monkeypatch):
    may_end, builds = threading.Event(), []
    monkeypatch.setattr(background, "TURN", 0.1)
    monkeypatch.setattr(hnsw, "is_up_to_date", lambda: False)
    monkeypatch.setattr(hnsw, "update", lambda: builds.append(scope.workspace_id()) or not may_end.wait(60))

    for title in ("The gateway restarts at noon", "Invoices are sent on Fridays"):
        team.member.learn(title)
        team.work()

    assert builds == [team.workspace.pk]
    assert background._aside["graphs"].is_alive()
    may_end.set()
    background._aside["graphs"].join()


def test_after_a_hang_only_a_probe_waits_for_the_endpoint(monkeypatch):
    with Endpoint(Spelling()) as endpoint:
        encoder = remote.RemoteEncoder(Choice("openai:sample", url=endpoint.url), "")
        wait_for(encoder.is_ready)
        monkeypatch.setattr(remote, "REST", 0)
        monkeypatch.setitem(remote.IN_A_REQUEST, "timeout", 0.05)
        monkeypatch.setitem(remote.IN_THE_WORKER, "timeout", 0.3)
        endpoint.faults = ["hang"] * 100

        with pytest.raises(EncoderAway, match="TimeoutError"):
            encoder.encode(["a lesson"], is_patient=True)
        assert not encoder.is_ready()

        endpoint.faults = []
        wait_for(encoder.is_ready)
