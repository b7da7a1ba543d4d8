"""Scheduled backups of the test databases, and what operators are told."""

import threading
from datetime import timedelta

import pytest
from django.core import mail
from django.core.management import call_command
from django.db import connections
from django.utils import timezone

from config.models import is_the_known_one
from config.ops.backups import archive, pg_dump, records, schedule, tasks
from config.ops.backups.models import Origin
from config.ops.services.console import CannotRun
from tests.support.cast import Team, later
from workspaces.models import User, Workspace
from workspaces.tenancy import pooling

committed = pytest.mark.committed


@pytest.fixture
def folder(team, settings, tmp_path):
    Origin.objects.create()
    settings.BACKUP_FOLDERS = {"default": tmp_path / "main", "far": tmp_path / "far"}
    return tmp_path


def held(folder):
    return [list(archive.manifest_of(path).databases) for path in sorted(folder.glob("*/*"))]


@committed
def test_backups_are_made_when_due_retried_and_pruned(folder, far, settings, monkeypatch):
    settings.BACKUP_KEEP = 1
    schedule.back_up_if_due()
    assert held(folder) == []

    with later(1.1), monkeypatch.context() as outage:
        outage.setenv("TEAMLORE_REGION_FAR_DIRECT_DATABASE_URL", f"postgresql:///far?host={folder}")
        schedule.back_up_if_due()
        [first] = folder.glob("main/*")
        assert "region far cannot be reached" in records.failures()["far"].failure
        assert (schedule.due(), records.last_good()) == ([], None)
        with later(0.02):
            assert schedule.due() == ["far"]
            schedule.back_up_if_due()
        # Trying again for the region's sake has not pushed out the others' backups.
        assert list(folder.glob("*/*")) == [first]

    with later(1.2):
        with pooling.alone(connections["default"], "backing up"):
            schedule.back_up_if_due()
        assert schedule.due() == ["far"]
        schedule.back_up_if_due()
        assert held(folder) == [["far"], ["default"]]
        assert not first.exists()
        assert timezone.now() - records.last_good() < timedelta(minutes=5)
        assert (schedule.due(), records.failures()) == ([], {})


@committed
def test_the_command_says_what_it_left_out_and_refuses_what_would_do_harm(
    folder, far, settings, capsys, monkeypatch
):
    def refusal(*arguments):
        with pytest.raises(CannotRun) as raised:
            call_command("backup", *map(str, arguments))
        return str(raised.value)

    (folder / "notes").write_text("Mine")
    assert "exists and is not a Teamlore backup" in refusal(folder / "notes")
    assert "does not exist" in refusal(folder / "no/a.zip")
    assert "has no region mars" in refusal(folder / "a.zip", "--without", "mars")

    settings.REGIONS |= {"us": settings.REGIONS["far"] | {"DATABASE": ""}}
    Workspace.objects.create(name="Forgotten", slug="forgotten", region="old")
    monkeypatch.setenv("TEAMLORE_REGION_FAR_DIRECT_DATABASE_URL", f"postgresql:///far?host={folder}")
    said = refusal(folder / "a.zip")
    assert "INCOMPLETE. It lacks the region far" in said
    assert "1 in old. Set TEAMLORE_REGIONS=default,far,us,old" in said
    assert "LEFT OUT: the region us" in capsys.readouterr().err
    assert list(archive.manifest_of(folder / "a.zip").databases) == ["default"]

    assert is_the_known_one()
    settings.SECRET_KEY = "made up by another shell"
    assert "Nothing was backed up: This is not the secret key" in refusal(folder / "b.zip")


@committed
def test_a_workspace_that_changes_its_region_between_the_snapshots_has_them_taken_again(
    team, far, monkeypatch
):
    mover, taken, export = Team("Mover").workspace, [], pg_dump._export

    def switching(name, connection):
        taken.append(name)
        snapshot = export(name, connection)
        Workspace.objects.filter(pk=mover.pk).update(region="far")
        return snapshot

    monkeypatch.setattr(pg_dump, "_export", switching)
    with pg_dump.held(["default", "far"]) as moment:
        assert moment.workspaces[str(mover.pk)] == "far"
    assert taken == ["far", "default", "far", "default"]


def test_the_worker_is_free_while_a_backup_runs_and_starts_no_second(monkeypatch):
    may_end, begun = threading.Event(), []
    monkeypatch.setattr(schedule, "back_up_if_due", lambda: begun.append(may_end.wait(30)))
    monkeypatch.setattr(schedule, "tell_operators", lambda: None)

    tasks.look_after("default")
    tasks.look_after("default")
    may_end.set()

    with tasks._busy:
        assert begun == [True]


def test_only_operators_see_that_backups_are_overdue(folder, team, settings):
    def notice(person):
        schedule.forget()
        return "Only operators see this" in (page := person.visit("overview").text) and page

    settings.BACKUPS_COPIED_OTHERWISE = {"default"}
    User.objects.filter(pk=team.owner.user.pk).update(is_operator=True)
    assert not notice(team.owner)
    with later(3):
        assert "There is no backup of the control database" in notice(team.owner)
        assert not notice(team.admin)
        records.record(timezone.now(), {"default": folder}, {})
        assert not notice(team.owner)
    with later(6.5):
        records.record(timezone.now(), {}, {"default": "<b>The disk is full.</b>"})
        assert "is 3 days old.</strong> The last attempt failed: &lt;b&gt;The disk" in notice(team.owner)


def test_a_page_does_not_ask_the_database_each_time(folder, django_assert_num_queries):
    schedule.for_pages()
    with django_assert_num_queries(0):
        assert schedule.for_pages() == []


def test_operators_are_mailed_once_a_day_unless_they_back_up_by_other_means(folder, team, settings):
    settings.SENDS_MAIL, settings.BACKUP_FOLDERS = True, {}
    User.objects.filter(pk=team.admin.user.pk).update(is_operator=True)
    for days in (1, 3, 3.5, 4.1):
        with later(days):
            schedule.tell_operators()
    settings.BACKUP_WARN_HOURS = 0
    with later(9):
        schedule.tell_operators()

    assert [message.to for message in mail.outbox] == [[team.admin.user.email]] * 2
    assert "Set TEAMLORE_BACKUP_FOLDER" in mail.outbox[0].body
