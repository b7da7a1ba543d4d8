"""Where backups may go, which is the latest, which may be removed, and what operators are told."""

import io
import subprocess
import sys
from dataclasses import replace
from datetime import timedelta

import pytest
from django.core import mail
from django.core.management import call_command
from django.utils import timezone

from config.ops.backups import records, schedule
from config.ops.backups.models import Origin, RemoteAttempt
from config.ops.backups.remote import fetching, history, password, places, sending, status
from config.ops.backups.remote import schedule as remote_schedule
from config.ops.backups.remote.history import JOURNAL, Snapshot
from config.ops.backups.remote.restic import Repository
from config.ops.doctor.backups import backups
from config.ops.services.console import CannotRun
from tests.support.cast import later
from tests.support.server import Server
from workspaces.models import User

Kind = RemoteAttempt.Kind
# Nothing here connects to it.
PLACE = places.parse("s3:http://key:secret@127.0.0.1:9/bucket")


@pytest.mark.parametrize(
    ("text", "address", "given"),
    [
        (
            "s3:https://K:a/b+c@s3.example.com/bucket/lore/",
            "s3:https://s3.example.com/bucket/lore",
            "K a/b+c",
        ),
        ("s3:K:12%2Fa@b@example.com:9000/b?region=eu-1", "s3:https://example.com:9000/b", "eu-1 K 12/a@b"),
        (" s3:http://[::1]:8333/bucket ", "s3:http://[::1]:8333/bucket", ""),
        ("sftp:lore@example.com:/srv/lore", "sftp:lore@example.com:/srv/lore", ""),
        ("sftp://example.com:23//srv?identity=~/key", "sftp://example.com:23//srv", "IdentityFile=~/key"),
    ],
)
def test_an_address_is_parted_from_its_keys(text, address, given):
    place = places.parse(text)

    assert (str(place), " ".join([*place.environment.values(), *place.ssh_options])) == (address, given)


@pytest.mark.parametrize(
    "text",
    [
        *("/mnt/backups", "s3://bucket/folder", "s3:https://example.com", "s3:https://K@example.com/bucket"),
        *("s3:https://example.com:9000/bucket/a@b/c", "s3:example.com/bucket?secret=1", "rclone:a:b"),
        *("sftp://lore:password@example.com/srv", "sftp:lore:password@example.com:/srv", "sftp:-v:/srv"),
        *("sftp:example.com:/srv?identity=/a b", "sftp:example.com:/srv?identity=key", "sftp:example.com"),
    ],
)
def test_an_address_that_could_be_misread_is_refused(text):
    with pytest.raises(ValueError, match=r"^$"):
        places.parse(text)


def test_a_region_never_goes_to_the_main_place_unasked(tmp_path):
    env = {"TEAMLORE_REGIONS": "eu,us", "TEAMLORE_REGION_US_BACKUP_REMOTE": "sftp:us.example.com:/a"}
    server = Server(tmp_path, env=env | {"TEAMLORE_BACKUP_REMOTE": "sftp:example.com:/a"})
    script = "from config.settings.backups import BACKUP_REMOTES as all; print(*all, *all.values())"

    printed = subprocess.check_output([sys.executable, "-c", script], env=server.environment, text=True)

    assert printed == "default us sftp:example.com:/a sftp:us.example.com:/a\n"


def test_the_usual_password_of_a_secret_key_never_changes():
    assert password.derived("a sample key") == "ef97422c-7fb3281d-bd5205d3-09386051-bdfb31f8"


def taken(backup, days_ago, follows="", database="default", installation="ours", **fields):
    at = timezone.now() - timedelta(days=days_ago)
    return Snapshot(installation, database, backup, at, tuple(follows), **fields)


def chosen(snapshots, *ids):
    source = fetching.Source(Repository(PLACE, ""), snapshots)
    found = fetching.choose({"eu": source, "default": source}, ids)
    return {name: one.backup for name, one in found.items()}


def test_a_restore_takes_the_latest_or_the_named_with_the_regions_of_that_time():
    control = [taken("a", 3), taken("b", 1, "a")]
    eu = [taken("x", 4, database="eu"), taken("y", 2, "x", database="eu")]
    strangers = [taken("z", 0, database="eu", installation="theirs")]

    assert chosen([*control, *eu, *strangers]) == {"default": "b", "eu": "y"}
    assert chosen([*control, *eu], "a") == {"default": "a", "eu": "x"}
    assert chosen([*control, *eu], "a", "y") == {"default": "a", "eu": "y"}
    with pytest.raises(CannotRun, match="no remote backup c"):
        chosen(control, "c")


@pytest.mark.parametrize("later_one", [{"installation": "made anew"}, {"follows": "a"}])
def test_a_later_backup_of_a_new_or_restored_installation_does_not_pass_for_the_latest(later_one):
    snapshots = [taken("a", 3), taken("b", 2, "a"), taken("c", 0, **later_one)]

    with pytest.raises(CannotRun, match="could be meant for the control database: b, c"):
        chosen(snapshots)
    assert chosen(snapshots, "b") == {"default": "b"}


def test_many_backups_in_one_day_push_out_no_earlier_days():
    noon = timezone.now().replace(hour=12)
    hours = [24 * 31, 50, 48, 24, 3, 2, 1]
    snapshots = [replace(taken(str(ago), 0), taken_at=noon - timedelta(hours=ago)) for ago in hours]

    assert [one.backup for one in history.expired(snapshots, noon, keep=2, days=30)] == ["744", "50", "3"]


@pytest.fixture
def remote(team, settings):
    Origin.objects.create()
    settings.BACKUP_REMOTES, settings.BACKUP_KEEP, settings.BACKUP_REMOTE_DAYS = {"default": PLACE}, 1, 0
    User.objects.filter(pk=team.owner.user.pk).update(is_operator=True)


def sent(backup="", kind=Kind.BACKUP, failure="", **fields):
    attempt = sending.begin(kind, "default", backup)
    vars(attempt).update(fields)
    attempt.finish(failure)
    return attempt


def expired(upload):
    return "".join(one.backup for one in upload.expired())


def test_a_restored_installation_removes_nothing_that_the_original_may_still_count_on(remote):
    sent("a", is_inherited=True)
    sent("b")
    upload = sending.Upload(sent("c"), [taken("a", 9), taken("b", 1, "a"), taken("c", 0, "ab")])
    assert expired(upload) == "b"

    with later(8):
        assert expired(upload) == "ab"
        upload.found.insert(1, taken("x", 5, "a"))
        assert expired(upload) == "b"
        upload.take_over()
        assert expired(upload) == "axb"


def test_a_database_that_was_made_anew_removes_nothing_of_the_lost_one(remote):
    sent("a", born=timezone.now() - timedelta(days=99))
    upload = sending.Upload(sent("b", born=timezone.now()), [taken("a", 50), taken("b", 0)])

    with later(99):
        assert (expired(upload), upload.others) == ("", upload.found[:1])


def test_the_last_copy_of_the_revocations_stays_as_long_as_a_backup_needs_it(remote):
    lists = [taken(name, 0, database=JOURNAL, journal=name[0]) for name in ("j1", "k1", "k2")]
    sent("a")

    found = [taken("a", 1, journal="j"), taken("b", 0, journal="k"), *lists]
    assert expired(sending.Upload(sent("b"), found)) == "aj1k1"


def test_an_installation_that_never_had_a_workspace_sends_nothing(db, settings):
    Origin.objects.create()
    settings.BACKUP_REMOTES = {"default": PLACE}
    assert remote_schedule.due() == []

    sent("a", at=timezone.now() - timedelta(days=2))
    assert remote_schedule.due() == ["default"]


def found():
    return " ".join(f"{one.status}: {one.text} {one.remedy}" for one in backups())


def page(team, name):
    schedule.forget()
    return team.owner.visit(name).text


def test_operators_are_told_that_the_only_copy_is_local_unless_they_copy_it(remote, team, settings, tmp_path):
    sent("a", is_inherited=True)
    sent(failure="It was tried once, and the setting taken out.", at=timezone.now() - timedelta(days=2))
    settings.BACKUP_REMOTES, settings.BACKUP_FOLDERS = {}, {"default": tmp_path}
    assert "warning: Backups of the control database stay on this machine" in found()

    records.record(timezone.now(), {"default": tmp_path}, {})
    assert "stay on this machine" in page(team, "overview")
    assert "stay on this machine" not in page(team, "members")
    assert schedule.urgent() == []

    settings.BACKUPS_COPIED_OTHERWISE = {"default"}
    assert "warning" not in found()


def test_nothing_looks_safe_until_the_password_has_come_back_from_elsewhere(
    remote, team, settings, monkeypatch, capsys
):
    def confirm(text):
        monkeypatch.setattr("sys.stdin", io.StringIO(text))
        call_command("backup_password", "--confirm")

    settings.SENDS_MAIL = True
    sent("a")
    assert "problem: The remote backups cannot be read" in found()
    assert "ok: The last remote" not in found()
    assert records.last_safe_of_each() == {}
    assert "cannot be read without their password" in page(team, "members")
    schedule.tell_operators()
    assert "backup_password --confirm" in mail.outbox[0].body
    assert password.current() not in mail.outbox[0].body + found() + page(team, "overview")

    with pytest.raises(CannotRun, match="not the password"):
        confirm("a guess")
    call_command("backup_password")
    confirm(capsys.readouterr().out)
    assert "ok: The last remote backup of the control database is 0 minutes old" in found()
    assert list(records.last_safe_of_each()) == ["default"]

    settings.BACKUP_PASSWORD = "another"
    with pytest.raises(CannotRun, match="sent with another password"):
        call_command("backup_password")
    sent("b")
    assert status.alerts() == [status.UNSAVED]


def test_an_old_or_failed_backup_or_check_is_told_also_on_a_node_without_the_keys(remote, settings):
    def texts():
        return [alert.text.replace("the control database", "it") for alert in status.alerts()]

    assert texts() == ["There is no remote backup of it yet."]
    password.confirm(password.current())
    sent("a")
    assert remote_schedule.checks_due() == ["default"]
    sent(kind=Kind.CHECK, failure="It has 3 rows too few.")
    assert texts() == ["The remote backup of it failed its check, and may not restore."]
    sent(kind=Kind.CHECK)
    assert (texts(), remote_schedule.checks_due()) == ([], [])

    with later(15):
        sent(failure="It hangs.")
        settings.BACKUP_REMOTES = {}
        assert texts() == [
            "The last remote backup of it failed.",
            "The last remote backup of it is 2 weeks old.",
            "No remote backup of it has passed a check for 2 weeks.",
        ]

    settings.BACKUP_REMOTES = {"default": places.parse("sftp:example.com:/another")}
    assert (texts(), remote_schedule.due()) == (["There is no remote backup of it yet."], ["default"])
