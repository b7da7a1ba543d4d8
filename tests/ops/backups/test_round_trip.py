"""A real server with two embedded regions is backed up under writes and a move, restored, and upgraded."""

import json
import stat
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import pytest
import requests

from config.ops.backups import archive
from config.ops.services import postgres
from tests.ops.services.observing import refusal, sql
from tests.support.server import Server, wait_for

REGIONS = {"TEAMLORE_REGIONS": "eu,us", "TEAMLORE_RATE_LIMIT": "0", "TEAMLORE_BACKUP_REMOTE": "none"}
SECRET_KEY = "a key that came from the environment, and is in no file of the data folder"
WORKSPACES = {"quiet-eu": "eu", "quiet-us": "us", "busy": "us", "moving": "eu"}
# In one process, since each command takes seconds to start.
PROVISION = f"""
import json
from workspaces.management.commands.provision import provision
regions = {WORKSPACES}
print(json.dumps({{name: provision(name, "a@example.com", None, regions[name])["key"] for name in regions}}))
"""
# The `move` command would wait for the end.
MOVE = """
from workspaces.tenancy.actors import Actor
from workspaces.models import Workspace
from workspaces.regions.relocation.actions import start_move
start_move("us", actor=Actor.system(Workspace.objects.get(slug="moving")))
"""


@dataclass
class Taken:
    files: list[Path]
    keys: dict[str, str]
    exports: dict[str, str]
    # The busy workspace's writes that were acknowledged before the backup began, and in all.
    before: set[str]
    written: set[str]


def api(server, key, path, body=None):
    method, headers = "POST" if body else "GET", {"Authorization": f"Bearer {key}"}
    return requests.request(method, f"{server.url}/api/v1/{path}", json=body, headers=headers, timeout=60)


def learn(server, key, title):
    return api(server, key, "memories", {"title": title, "body": f"About {title}: 连接池, café."})


def ids(export):
    return {line["id"] for line in map(json.loads, export.splitlines()) if line["type"] == "memory"}


def succeeded(result):
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


@pytest.fixture(scope="module")
def original(tmp_path_factory, encoder):
    return Server(tmp_path_factory.mktemp("original"), env=REGIONS | {"TEAMLORE_SECRET_KEY": SECRET_KEY})


@pytest.fixture(scope="module")
def taken(original, tmp_path_factory):
    """The server is stopped again afterwards."""
    main, us = (tmp_path_factory.mktemp("files") / name for name in ("main.zip", "us.zip"))
    written, is_over = [], threading.Event()

    def write():
        for number in count():
            written.append(learn(original, keys["busy"], f"Lesson {number}").json()["id"])
            if is_over.wait(0.1):
                return

    with original, ThreadPoolExecutor() as pool:
        keys = json.loads(original.run("shell", "--no-imports", "-c", PROVISION).stdout)
        for name, key in keys.items():
            for title in (f"The gateway of {name}", "Retry on 503"):
                api(
                    original,
                    key,
                    f"memories/{learn(original, key, title).json()['id']}/reactions",
                    {"verdict": "helped"},
                )
        wait_for(lambda: not any(api(original, key, "status").json()["indexing"] for key in keys.values()))
        exports = {name: api(original, key, "export").text for name, key in keys.items()}
        writing = pool.submit(write)
        try:
            succeeded(original.run("shell", "--no-imports", "-c", MOVE))
            before = set(written)
            succeeded(original.run("backup", main, "--region-file", f"us={us}"))
        finally:
            is_over.set()
        writing.result()
    return Taken([main, us], keys, exports, before, set(written) | ids(exports["busy"]))


def test_the_files_are_private_and_keep_the_regions_apart(taken):
    members = [set(zipfile.ZipFile(file).namelist()) - {"manifest.json"} for file in taken.files]

    assert members == [{"control.dump", "region-eu.dump", "secret-key"}, {"region-us.dump"}]
    assert {stat.S_IMODE(file.stat().st_mode) for file in taken.files} == {0o600}


def test_a_restored_backup_gives_the_same_exports_to_the_old_keys(taken, tmp_path):
    server = Server(tmp_path, env=REGIONS)
    cut = tmp_path / "cut.zip"
    cut.write_bytes(taken.files[1].read_bytes()[:-100])
    assert "is damaged or cut short" in refusal(server.run("restore", taken.files[0], cut))
    assert not server.home.path.exists()

    assert "TEAMLORE_REGIONS=eu,us teamlore serve" in succeeded(server.run("restore", *taken.files))
    assert server.home.secret_key() == SECRET_KEY
    with server:
        exports = {name: api(server, key, "export").text for name, key in taken.keys.items()}
        assert taken.before < ids(exports.pop("busy")) <= taken.written
        assert exports == {name: taken.exports[name] for name in exports}
        hits = api(server, taken.keys["quiet-us"], "search", {"query": "gateway"}).json()["results"]
        assert hits[0]["title"] == "The gateway of quiet-us"

        assert succeeded(server.run("doctor")).endswith("All is well.\n")
        wait_for(lambda: learn(server, taken.keys["moving"], "It is open for writes").ok)


def test_an_upgrade_backs_up_first_and_a_full_folder_is_not_restored_into(original, taken):
    assert "is not empty, and is left as it is" in refusal(original.run("restore", *taken.files))
    with postgres.standalone(original.home) as url:
        sql(url, "DROP TABLE django_session; DELETE FROM django_migrations WHERE app = 'sessions'")

    said = succeeded(original.run("migrate"))
    [file] = (original.home.path / "backups").iterdir()
    assert said.index(str(file)) < said.index("Migrating the control database")
    databases = archive.manifest_of(file).databases
    assert list(databases) == ["default", "eu", "us"]
    assert "sessions.0001_initial" not in databases["default"]


def test_the_deployment_checks_are_clean_behind_tls(tmp_path):
    """On loopback `doctor` has run them."""
    server = Server(tmp_path, env={"TEAMLORE_URL": "https://lore.example.com"})

    assert "no issues" in succeeded(server.run("check", "--deploy", "--fail-level", "WARNING"))
