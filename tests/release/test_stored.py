"""What was stored with each release opens, whole. `record_stored` keeps a new release's samples."""

import json

import httpx2
import pytest

from tests.release.record import FOLDER
from tests.release.record_stored import EMAIL, KEY, MARKER, SETTINGS, export
from tests.support.remote import PASSWORD, Remote
from tests.support.server import Server
from tests.transfer import files

RELEASES = sorted(path.parent.name for path in FOLDER.glob("*/tools.json"))


def lost(then, now, place=""):
    """Where a later export differs. It may have gained fields, and the format's version may be higher."""
    if isinstance(then, dict) and isinstance(now, dict):
        return [where for name in then for where in lost(then[name], now.get(name), f"{place}/{name}")]
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return [
            where
            for n, pair in enumerate(zip(then, now, strict=True))
            for where in lost(*pair, f"{place}/{n}")
        ]
    return [] if then == now else [place]


def records(data):
    return [json.loads(line) for line in data.splitlines()][1:]


def released(version):
    return (FOLDER / version / "export.jsonl").read_bytes()


def reopens_and_reads(server):
    with httpx2.Client(base_url=server.url, timeout=120) as browser:
        token = browser.get("/accounts/login/").cookies["teamlore_csrf"]
        browser.post(
            "/accounts/login/", data={"login": EMAIL, "password": PASSWORD, "csrfmiddlewaretoken": token}
        )
        assert "what was revoked or erased since then is not known" in browser.get("/w/sample/").text
        browser.post(
            "/w/sample/settings/reopen/", data={"csrfmiddlewaretoken": browser.cookies["teamlore_csrf"]}
        )
        return MARKER in browser.get("/w/sample/memories/").text


def test_a_lost_field_or_record_is_noticed():
    assert lost([{"a": [1], "b": 2}], [{"a": [1], "b": 2, "new": 3}]) == []
    assert lost([{"a": [1], "b": 2}], [{"a": []}]) == ["/0/a", "/0/b"]


@pytest.mark.parametrize("version", RELEASES)
def test_its_backup_is_restored_migrated_and_served(version, tmp_path, encoder):
    server = Server(tmp_path, env=SETTINGS)
    restored = server.run("restore", FOLDER / version / "backup.zip")
    assert restored.returncode == 0, restored.stderr

    assert "CLOSED" in restored.stderr

    with server:
        key = {"Authorization": f"Bearer {KEY}"}
        assert server.status("/api/v1/status", key) == 503
        assert reopens_and_reads(server)
        assert lost(records(released(version)), records(export(server))) == []
        agent = Remote(server, KEY)
        agent.wait_until_indexed()
        found = agent.api("POST", "search", {"query": "sockets close when nothing is sent"})["results"]
        assert found[0]["title"] == f"The {MARKER} gateway drops idle connections"
        assert agent.learn("Written after the upgrade")


@pytest.mark.parametrize("version", RELEASES)
def test_its_export_is_imported(version, team):
    files.finish(team.owner, files.post(team.owner, released(version), name="export.jsonl").json())

    assert lost(records(released(version)), records(files.export(team.owner))) == []
