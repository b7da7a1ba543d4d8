"""Backups go by the real restic to a real S3 server and a real SFTP server, and come back."""

import contextlib
import io
import json
import os
import signal
import subprocess
import threading

import psutil
import pytest
from django.core.management import call_command

from config.home import Home
from config.ops.backups import archive, records, replay, schedule, tasks, trial
from config.ops.backups.models import Origin, RemoteAttempt
from config.ops.backups.remote import history, password, places, restic, sending, status
from config.ops.backups.remote import schedule as remote_schedule
from config.ops.services import postgres, programs
from config.ops.services.console import CannotRun
from tests.ops.backups.test_round_trip import succeeded
from tests.ops.services.observing import sql
from tests.support import storage
from tests.support.cast import later
from tests.support.server import Server, wait_for
from workspaces import revocations

MARKER = "zanzibarmarker"


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with storage.seaweedfs(tmp_path_factory.mktemp("s3")) as server:
        server.new_bucket("main")
        yield server


@pytest.fixture
def home(team, s3, settings, tmp_path, monkeypatch):
    Origin.objects.create()
    home = Home(tmp_path / "old")
    home.write(home.settings_file, f"TEAMLORE_EMAIL_FROM={MARKER}@example.com")
    monkeypatch.setenv("TEAMLORE_HOME", str(home.path))
    monkeypatch.setenv("TEAMLORE_SETTINGS_FILE", str(home.settings_file))
    settings.BACKUP_REMOTES = {"default": places.parse(s3.place("main"))}
    settings.REVOCATIONS_FILE = home.revocations
    replay.begin_journal()
    return home


def texts():
    return [alert.text for alert in status.alerts()]


@pytest.mark.committed
def test_each_region_goes_to_its_own_place_is_checked_and_restores_on_another_machine(
    home, team, far, s3, settings, tmp_path, caplog, monkeypatch
):
    caplog.set_level("INFO", "config")
    with storage.sshd() as sftp:
        settings.BACKUP_REMOTES["far"] = places.parse(sftp)
        settings.BACKUP_CHECK_DAYS = 0
        remote_schedule.look_after()
        assert texts() == [status.UNSAVED.text]
        # With no folder, these are the backups that are not overdue.
        assert records.last_good()

        revocations.record(revocations.Kind.KEY, team.workspace.pk, id=team.member.key.pk)
        os.utime(home.revocations, (0, 0))
        remote_schedule.look_after()
        assert (remote_schedule.due(), remote_schedule.revocations_are_due()) == ([], False)
        home.revocations.unlink()

        env = {"TEAMLORE_REGIONS": "default,far", "TEAMLORE_BACKUP_PASSWORD": password.current()}
        env |= {"TEAMLORE_BACKUP_REMOTE": s3.place("main"), "TEAMLORE_REGION_FAR_BACKUP_REMOTE": sftp}
        new = Server(tmp_path, env=env)
        said = succeeded(new.run("restore", "--remote"))

    assert "Restoring the region far from sftp://" in said
    assert "are made again" in said
    assert "CLOSED" in said
    assert new.home.secret_key() == settings.SECRET_KEY
    assert MARKER in (new.home.path / "settings.env.restored").read_text()
    assert "\nTEAMLORE_REGIONS='default,far'" in new.home.settings_file.read_text()
    with postgres.standalone(new.home, durable=False) as url:
        assert sql(url, "SELECT slug FROM workspaces_workspace") == [("acme",)]
        assert str(team.member.key.pk) in str(sql(url, f"SELECT entry FROM {replay.TABLE}"))
        assert sql(url, "SELECT DISTINCT is_inherited, is_finished FROM backups_remoteattempt") == [
            (True, True)
        ]
    markers = [MARKER.encode(), settings.SECRET_KEY.encode()]
    assert s3.find(markers) == []
    s3.put("plain", {"settings.env": home.settings_file.read_bytes()})
    assert s3.find(markers) == markers[:1]
    told = said + caplog.text + str(list(RemoteAttempt.objects.values()))
    assert "Sending the backup of the region far succeeded" in told
    assert storage.SECRET not in told
    assert password.current() not in told

    # The next pushes the first out, although a dead restic has left its lock. The region's place is gone.
    settings.BACKUP_KEEP, settings.BACKUP_REMOTE_DAYS, settings.BACKUP_CHECK_DAYS = 1, 0, 7
    leave_a_lock(sending.repository("default"), s3)
    with later(1.1):
        remote_schedule.look_after()
        assert "The last remote backup of the region far failed." in texts()
        assert not any("control" in text for text in texts())
        assert "restored as a check 0 minutes ago" in next(status.achievements())
    [kept] = history.read(sending.repository("default"))
    assert (kept.database, len(kept.follows)) == ("default", 1)

    monkeypatch.setattr("sys.stdin", io.StringIO(f"{password.current()}\n"))
    call_command("backup_password", "--confirm")
    assert status.UNSAVED not in status.alerts()


def leave_a_lock(repository, s3):
    """A check holds the exclusive lock, and is slowed down so that it can be killed with it."""
    program = programs.ensure(Home.from_environment(), "restic") / "restic"
    command = [program, "--no-cache", "check", "--read-data", "--limit-download=8"]
    with subprocess.Popen(command, env=repository._environment(), stdout=subprocess.DEVNULL) as process:
        wait_for(lambda: list(s3.objects("/buckets/main/locks")))
        process.kill()


@pytest.mark.committed
def test_storage_that_hangs_is_given_up_and_told_and_holds_nothing_else_up(home, s3, monkeypatch):
    monkeypatch.setattr(restic, "PATIENCE_SECONDS", 1.5)
    backed_up = threading.Event()
    monkeypatch.setattr(schedule, "back_up_if_due", backed_up.set)

    def restics():
        with contextlib.suppress(psutil.Error):
            return [one.cmdline() for one in psutil.Process().children() if one.name() == "restic"]

    s3.process.send_signal(signal.SIGSTOP)
    try:
        tasks.look_after()
        [command] = wait_for(restics)
        assert backed_up.wait(30)
        with tasks._sending, tasks._busy:
            assert restics() == []
    finally:
        s3.process.send_signal(signal.SIGCONT)

    assert not any(secret in str(command) for secret in (storage.SECRET, password.current()))
    [alert] = schedule.urgent()
    assert "did not finish within 2 seconds" in alert.remedy
    assert remote_schedule.due() == []
    with later(0.02):
        assert remote_schedule.due() == ["default"]


@pytest.mark.committed
def test_a_check_notices_rows_that_do_not_come_back_and_leaves_nothing(home, tmp_path):
    call_command("backup", tmp_path / "a.zip")
    with archive.reading(tmp_path / "a.zip") as reader:
        rows = reader.manifest.rows["default"]
        assert rows["public.workspaces_workspace"] == 1
        rows["public.workspaces_workspace"] = 2
        with pytest.raises(CannotRun, match=r"\(public.workspaces_workspace has 1 rows and had 2\)"):
            trial.run(reader)

        reader.manifest.sizes["default"] = 2**60
        with pytest.raises(CannotRun, match="make room"):
            trial.run(reader)
    assert not (home.path / trial.FOLDER).exists()

    (home.path / trial.FOLDER / "left by a kill").mkdir(parents=True)
    trial.clear_away()
    assert not (home.path / trial.FOLDER).exists()


def test_an_error_that_quotes_a_secret_is_told_without_it():
    repository = restic.Repository(places.parse("s3:https://AKIA1:top/secret@example.com/bucket"), "hunter2")
    said = json.dumps({"message": "Fatal: AKIA1 may not use top/secret or hunter2\nMore"})

    assert "([hidden] may not use [hidden] or [hidden])" in str(repository._failure(said))
    assert "secret" not in repr(repository)
