"""What was revoked or erased after a backup stays so when it is restored."""

import json
import shutil
from types import SimpleNamespace

import pytest
import requests
from django.utils import timezone

from config.home import Home
from config.ops.backups import replay
from tests.ops.backups.test_round_trip import api, learn, succeeded
from tests.support.server import Server

SET_UP = """
import json
from workspaces.management.commands.provision import provision
people = [("acme", "owner"), ("acme", "careless"), ("acme", "leaver"), ("locked", "keeper")]
print(json.dumps({name: provision(slug, f"{name}@example.com", None)["key"] for slug, name in people}))
"""
AFTERWARDS = """
from workspaces.actions import audit, keys
from workspaces.tenancy.actors import Actor
from workspaces.erasure.actions import erase_as_operator
from workspaces.models import Key, Workspace
key = Key.objects.get(user__email="careless@example.com")
keys.revoke_key(key, actor=Actor.system(key.workspace))
erase_as_operator("leaver@example.com")
audit.record("domain.withheld", "a reader", actor=Actor.system(Workspace.objects.get(slug="locked")))
"""


@pytest.fixture(scope="module")
def past(tmp_path_factory, encoder):
    folder = tmp_path_factory.mktemp("past")
    with Server(folder) as server:
        keys = json.loads(server.run("shell", "--no-imports", "-c", SET_UP).stdout)
        kept = learn(server, keys["leaver"], "It stays").json()["id"]
        erased = learn(server, keys["owner"], "It goes").json()["id"]
        succeeded(server.run("backup", folder / "yesterday.zip"))
        succeeded(server.run("shell", "--no-imports", "-c", AFTERWARDS))
        owner = {"Authorization": f"Bearer {keys['owner']}"}
        requests.delete(
            f"{server.url}/api/v1/memories/{erased}", headers=owner, timeout=60
        ).raise_for_status()
    return SimpleNamespace(file=folder / "yesterday.zip", keys=keys, kept=kept, erased=erased)


def test_a_restore_revokes_and_erases_again_and_closes_what_it_cannot_redo(past, tmp_path):
    server = Server(tmp_path)
    assert "CLOSED" not in succeeded(server.run("restore", past.file))

    with server:
        statuses = {name: api(server, key, "status").status_code for name, key in past.keys.items()}
        assert statuses == {"owner": 200, "careless": 401, "leaver": 401, "keeper": 503}
        assert api(server, past.keys["owner"], f"memories/{past.erased}").status_code == 404
        assert "leaver" not in api(server, past.keys["owner"], f"memories/{past.kept}").text
        assert "locked is closed until an owner signs in and reopens it" in server.output()
        assert "domain.withheld (1)" in server.output()


@pytest.fixture
def listed(tmp_path, settings, monkeypatch):
    monkeypatch.setattr(replay.databases, "is_embedded", lambda name: True)
    settings.REVOCATIONS_FILE = Home(tmp_path / "home").revocations
    settings.REVOCATIONS_FILE.parent.mkdir()
    replay.begin_journal()
    return settings.REVOCATIONS_FILE


def is_whole(file):
    return replay.find_journal([file], timezone.now()).covers(timezone.now())


def test_a_list_is_whole_after_a_move_and_not_as_a_copy(listed, tmp_path):
    copy = shutil.copy(listed, tmp_path)
    moved = Home(listed.parent.rename(tmp_path / "broken")).revocations

    assert (is_whole(moved), is_whole(tmp_path / copy), is_whole(listed)) == (True, False, False)


def test_a_list_says_nothing_of_the_time_before_it_began_or_before_a_torn_line(listed):
    before = timezone.now()
    with listed.open("a") as file:
        file.write('{"at": "20')
    replay.begin_journal()

    assert is_whole(listed)
    assert not replay.find_journal([listed], before).covers(before)


def test_a_list_is_followed_into_the_folder_that_was_restored_from_it(listed, tmp_path, settings):
    settings.REVOCATIONS_FILE = later = Home(tmp_path).revocations
    replay.begin_journal()
    replay.hand_over(replay.find_journal([listed], timezone.now()))
    with later.open("a") as file:
        print(json.dumps({"at": timezone.now().isoformat(), "kind": "key revoked"}), file=file)

    assert [one["kind"] for one in replay.find_journal([listed], timezone.now()).entries] == ["key revoked"]
    later.unlink()
    assert not is_whole(listed)


def test_only_an_owner_gets_into_a_closed_workspace_and_reopens_it(team):
    assert team.admin.api("GET", "status").status_code == 200
    team.workspace.closed_as_of = timezone.now()
    team.workspace.save()

    assert team.owner.api("GET", "status").status_code == team.owner.rpc("tools/list").status_code == 503
    assert team.admin.visit("members").status_code == team.admin.submit("reopen_workspace").status_code == 403
    assert team.owner.visit("members").status_code == 200
    assert "Reopen it" in team.owner.visit("overview").text
    team.owner.submit("reopen_workspace")
    assert team.admin.api("GET", "status").status_code == 200
