"""Each check finds its fault. `test_round_trip` has them all pass on a real server."""

import json
import shutil
from types import SimpleNamespace

import pytest
from django.core.management import call_command
from django.db import connections

from config.ops.backups.models import Origin
from config.ops.doctor import backups, configuration, services, storage
from tests.support.cast import later
from tests.support.server import free_port
from workspaces.models import Workspace


def told(findings):
    return " ".join(f"{one.status}: {one.text} {one.remedy}" for one in findings)


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(services, "PATIENCE_SECONDS", 0)


def test_without_workers_it_names_each_queue_and_exits_with_1(team, far, capsys, monkeypatch):
    # It closes the connections that it examines, which the test's transaction would not survive.
    for alias in ("default", "far"):
        monkeypatch.setattr(connections[alias], "close", lambda: None)
    with pytest.raises(SystemExit, match="1"):
        call_command("doctor", "--json")

    report = json.loads(capsys.readouterr().out)
    problems = [one for one in report["findings"] if one["status"] == "problem"]
    assert not report["ok"]
    assert [one["check"] for one in problems] == ["workers", "workers"]
    assert "regions.far" in problems[1]["text"]
    assert [one["check"] for one in report["findings"] if one["status"] == "skipped"] == ["scheduler"]


def test_a_silent_scheduler_a_backlog_and_old_backups_are_found(team):
    Origin.objects.create()
    team.member.learn("Retry on 503")
    assert told(services.backlog()).startswith("ok")

    with later(3):
        assert "problem: None of its tasks" in told(services.scheduler())
        assert "warning: Memories awaiting indexing: 1" in told(services.backlog())
        assert "problem: There is no backup of the control database" in told(backups.backups())


def test_workspaces_from_before_the_regions_were_named_are_found(team, settings):
    settings.REGIONS = {"eu": settings.REGIONS["default"] | {"DATABASE": ""}}

    assert Workspace.objects.get().region == "default"
    assert "1 in default. Set TEAMLORE_REGIONS=eu,default" in told(storage.regions())


def test_a_missing_model_and_a_dead_mail_server_are_found(no_encoder, settings):
    settings.SENDS_MAIL, settings.DELIVERY_BACKEND = True, "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()

    assert "by keywords only. Run `teamlore fetch_model`" in told(services.models())
    assert "problem: The mail server cannot be used" in told(services.mail())


def test_a_full_disk_and_an_unusable_folder_are_found(settings, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    settings.BACKUP_FOLDERS = {"default": tmp_path / "file/backups"}
    assert "cannot be written to" in told(storage.disks())

    settings.BACKUP_FOLDERS = {"default": tmp_path / "backups"}
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=2**20))
    assert "problem: 1.0 MB are free" in told(storage.disks())


def test_plain_http_beyond_this_machine_and_an_uncounted_proxy_are_found(settings):
    assert "warning: http://testserver is plain HTTP" in told(configuration.address())
    settings.SITE_URL = "https://lore.example.com"
    assert "Set TEAMLORE_PROXY_COUNT" in told(configuration.address())
    settings.PROXY_COUNT = 1
    assert told(configuration.address()).startswith("ok")
