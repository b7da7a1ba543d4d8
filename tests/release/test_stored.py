"""What was stored with each release opens, whole. `tests.release.record` keeps a new release's samples."""

import httpx2
import pytest
from django.test import override_settings

from config.version import version as present_version
from tests.ops.services.observing import sql
from tests.release import tables
from tests.release.record import FOLDER
from tests.release.stored import EMAIL, KEY, MARKER, SECRET_KEY, SETTINGS, WEBHOOK, export, lost, records
from tests.release.surface import PARTS
from tests.support.remote import PASSWORD, Remote
from tests.support.server import Server
from tests.transfer import files
from workspaces.crypto import decrypt

RELEASES = sorted(path.parent.name for path in FOLDER.glob("*/tools.json"))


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


def keeps_what_no_export_has(server, agent, memory):
    def stored(query):
        return sql(server.home.database_url(), query)

    assert [one["text"] for one in agent.api("GET", f"memories/{memory}/comments")["results"]] == [MARKER]
    assert stored("SELECT provider, uid FROM socialaccount_socialaccount") == [("github", "7")]
    [(sealed,)] = stored("SELECT sealed_url FROM deliveries_channel")
    with override_settings(SECRET_KEY=SECRET_KEY):
        assert decrypt(sealed) == WEBHOOK


def test_a_lost_field_or_record_is_noticed():
    assert lost([{"a": [1], "b": 2}], [{"a": [1], "b": 2, "new": 3}]) == []
    assert lost([{"a": [1], "b": 2}], [{"a": []}]) == ["/0/a", "/0/b"]


def test_the_upgrade_script_notices_a_lost_row_or_value():
    before = {"memories_memory": {"1": {"id": "1", "body": "a"}, "2": {"id": "2", "body": "b"}}}
    after = {"memories_memory": {"1": {"id": "1", "body": "changed", "new": 1}}}

    assert tables.report("eu", before, before) == []
    assert tables.report("eu", before, after) == [
        f"eu: memories_memory has lost {what}." for what in ("body", "rows")
    ]


def test_this_version_and_every_earlier_one_are_recorded_in_full():
    files = {f"{part}.json" for part in PARTS} | {"backup.zip", "export.jsonl"}

    assert {"0.1.0", present_version()} <= set(RELEASES)
    assert all({path.name for path in (FOLDER / version).iterdir()} == files for version in RELEASES)


@pytest.mark.parametrize("version", RELEASES)
def test_its_backup_is_restored_migrated_and_served(version, tmp_path, encoder):
    server = Server(tmp_path, env=SETTINGS)
    restored = server.run("restore", FOLDER / version / "backup.zip")
    assert restored.returncode == 0, restored.stderr

    assert "CLOSED" in restored.stderr
    assert ("0.1.0 kept no list" in restored.stderr) == (version == "0.1.0")

    with server:
        key = {"Authorization": f"Bearer {KEY}"}
        assert server.status("/api/v1/status", key) == 503
        assert reopens_and_reads(server)
        assert lost(records(released(version)), records(export(server))) == []
        agent = Remote(server, KEY)
        # A write has the worker look for unfinished work now, and not at its next sweep.
        assert agent.learn("Written after the upgrade")
        agent.wait_until_indexed()
        found = agent.api("POST", "search", {"query": "sockets close when nothing is sent"})["results"]
        assert found[0]["title"] == f"The {MARKER} gateway drops idle connections"
        if version != "0.1.0":
            keeps_what_no_export_has(server, agent, found[0]["id"])


@pytest.mark.parametrize("version", RELEASES)
def test_its_export_is_imported(version, team):
    files.finish(team.owner, files.post(team.owner, released(version), name="export.jsonl").json())

    assert lost(records(released(version)), records(files.export(team.owner))) == []
