"""After a database is lost, a restore is partial or an upgrade fails, the next step makes nothing worse."""

import contextlib
import re
import uuid

import pytest
from django.core.management import call_command
from django.db import ProgrammingError, connections

from config.ops.backups import archive, pg_dump, strays
from config.ops.backups.connections import connect
from config.ops.backups.models import Origin
from config.ops.services.console import CannotRun
from config.ops.upgrades import databases, migrate
from tests.ops.backups.samples import sample
from tests.regions.relocation.everything import rows_in
from tests.support.cast import Team, later
from workspaces.actions.workspaces import erase_workspace
from workspaces.models import Workspace
from workspaces.regions.relocation.gates.models import Gate
from workspaces.regions.relocation.models import Move, Stage

committed = pytest.mark.committed


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """The dumps are stand-ins here, since only what is decided round them matters."""
    monkeypatch.setenv("TEAMLORE_HOME", str(tmp_path))
    monkeypatch.setattr(pg_dump, "ensure", lambda: None)
    monkeypatch.setattr(pg_dump, "dump", lambda name, snapshot: (piece for piece in [b"rows"]))


@pytest.fixture
def migrated(monkeypatch):
    """The aliases that Django was asked to migrate."""
    aliases = []
    monkeypatch.setattr(migrate, "call_command", lambda _, database, **more: aliases.append(database))
    return aliases


@pytest.fixture
def replace_database(monkeypatch):
    """Gives `backup` and `restore` a new, empty one."""
    with contextlib.closing(connect("default")) as admin, contextlib.ExitStack() as stack:

        def replace(variable):
            name = f"new_{uuid.uuid4().hex}"
            admin.execute(f"CREATE DATABASE {name}")
            stack.callback(admin.execute, f"DROP DATABASE {name} (FORCE)")
            address = admin.info
            monkeypatch.setenv(
                variable, f"postgresql://{address.user}@:{address.port}/{name}?host={address.host}"
            )

        yield replace


@pytest.fixture
def behind(team, settings, tmp_path, monkeypatch):
    """The control database lacks a migration, and counts as embedded."""
    settings.BACKUP_FOLDERS = {"default": tmp_path / "backups"}
    monkeypatch.setattr(databases, "is_embedded", lambda name: True)
    run("default", "DELETE FROM django_migrations WHERE app = 'sessions'")


def refusal(*arguments):
    with pytest.raises(CannotRun) as raised:
        call_command(*map(str, arguments))
    return str(raised.value)


def run(alias, sql):
    with connections[alias].cursor() as cursor:
        cursor.execute(sql)


def has_rows(alias, workspace):
    return any(rows_in(alias, workspace).values())


def left_behind(name, stage=Stage.DONE):
    """A workspace that has moved from `far`, where a restore has brought its content back."""
    team = Team(name, region="far")
    team.owner.learn("Written before the move")
    Workspace.objects.filter(pk=team.workspace.pk).update(region="default")
    team.workspace.refresh_from_db()
    Move.objects.create(workspace=team.workspace, number=1, source="far", target="default", stage=stage)
    return team


@committed
def test_a_backup_that_lacks_a_region_spares_the_file_that_holds_it(
    team, far, tmp_path, settings, monkeypatch
):
    origin, file = str(Origin.objects.create().pk), tmp_path / "a.zip"
    Workspace.objects.create(name="Distant", slug="distant", region="far")
    whole = sample(file, "default", "far", installation=origin).read_bytes()
    (tmp_path / "a-incomplete.zip").write_text("Mine")

    with monkeypatch.context() as outage:
        outage.setenv("TEAMLORE_REGION_FAR_DIRECT_DATABASE_URL", f"postgresql:///far?host={tmp_path}")
        assert f"It went to {tmp_path}/a-incomplete-2.zip, because {file} holds" in refusal("backup", file)
    assert "a-incomplete-2.zip" in refusal("backup", file, "--without", "far")
    assert file.read_bytes() == whole
    assert (tmp_path / "a-incomplete.zip").read_text() == "Mine"
    assert list(archive.manifest_of(tmp_path / "a-incomplete-2.zip").databases) == ["default"]

    call_command("backup", str(file))
    assert file.read_bytes() != whole
    assert "a backup of another installation" in refusal("backup", sample(file, installation="theirs"))
    assert archive.manifest_of(file).installation == "theirs"


def test_an_empty_region_with_workspaces_is_migrated_only_once_accepted(
    team, far, migrated, capsys, monkeypatch
):
    monkeypatch.setattr(connections["far"], "close", lambda: None)
    assert "is not empty" in refusal("accept_empty", "--region", "far")
    run("far", "DELETE FROM django_migrations")
    migrate.upgrade()
    assert migrated == ["far"]

    Workspace.objects.create(name="Distant", slug="distant", region="far")
    migrate.upgrade()
    migrate.catch_up()
    assert migrated == ["far"]
    assert "is empty, but workspaces live there" in capsys.readouterr().err

    call_command("accept_empty", "--region", "far")
    # The consent is for this one loss: here the database stays as empty as after a second.
    migrate.catch_up()
    migrate.catch_up()
    assert migrated == ["far", "far"]


@committed
def test_a_restore_accepts_the_region_it_goes_without_and_later_names_its_strays(
    team, far, replace_database, tmp_path, capsys, monkeypatch
):
    moved, erased, stayed = (uuid.uuid4() for _ in range(3))
    scripts = {
        "default": f"""
            CREATE TABLE backups_origin AS SELECT 'ours' AS id;
            CREATE TABLE workspaces_workspace (id uuid, slug text, region text);
            INSERT INTO workspaces_workspace VALUES ('{moved}', 'moved', 'default'), ('{stayed}', 'b', 'far')
        """,
        "far": f"""
            CREATE TABLE memories_memory (workspace_id uuid);
            INSERT INTO memories_memory VALUES ('{moved}'), ('{erased}'), ('{stayed}'), ('{moved}')
        """,
    }

    def load(name, pieces):
        with connect(name) as connection:
            connection.execute(scripts[name])

    monkeypatch.setattr(pg_dump, "load", load)
    replace_database("TEAMLORE_DIRECT_DATABASE_URL")
    replace_database("TEAMLORE_REGION_FAR_DIRECT_DATABASE_URL")
    file = str(sample(tmp_path / "a.zip", "default", "far"))

    call_command("restore", file, "--without", "far")
    assert "Keep DATABASE_URL and TEAMLORE_REGION_FAR_DATABASE_URL as now" in capsys.readouterr().out
    with connect("far") as connection:
        assert databases.exists(connection.cursor(), databases.ACCEPTED)

    call_command("restore", file, "--regions-only")
    said = capsys.readouterr().err
    assert set(re.findall(r"teamlore strays --region far --erase (\S+)`", said)) == {str(moved), str(erased)}
    assert "holds content of the workspace moved, which lives in default" in said


def test_strays_are_listed_and_erased_one_by_one(team, far, capsys):
    resident, moved, moving = (
        Team("Resident", region="far"),
        left_behind("Moved"),
        left_behind("B", Stage.ERASING),
    )
    erased = left_behind("Erased").workspace
    gone = Workspace(pk=erased.pk)
    erase_workspace(erased)
    for each in (resident, moved):
        each.owner.learn("Written where it lives")

    call_command("strays")
    listed = re.findall(r"--region far --erase (\S+)`", capsys.readouterr().out)
    assert set(listed) == {str(moved.workspace.pk), str(gone.pk)}
    for spared in (resident, moving):
        assert "is no stray" in refusal("strays", "--region", "far", "--erase", spared.workspace.pk)
    for pk in listed:
        call_command("strays", "--region", "far", "--erase", pk)

    assert not any(has_rows("far", each) for each in (moved.workspace, gone))
    assert strays.find("far") == []
    assert has_rows("far", resident.workspace)
    assert has_rows("region", moved.workspace)
    # A later move can bring it back.
    assert Gate._base_manager.using("far").get(workspace_id=moved.workspace.pk).epoch == 5


def test_a_region_that_cannot_be_read_hides_no_others_strays(team, far, capsys):
    run("region", "ALTER TABLE memories_memory RENAME workspace_id TO other")

    assert "could not be read" in refusal("strays")
    assert capsys.readouterr().out == "The region far has no strays.\n"


def test_a_stray_that_may_be_the_only_or_the_newer_copy_is_not_erased(team, far, settings):
    moved = left_behind("Moved")
    erasing = ("strays", "--region", "far", "--erase", moved.workspace.pk)
    assert "the only copy of moved" in refusal(*erasing)

    moved.owner.learn("Written where it lives")
    Gate._base_manager.using("far").create(workspace_id=moved.workspace.pk, state="open", epoch=8)
    assert "has seen a later move" in refusal(*erasing)

    settings.REGIONS = settings.REGIONS | {"default": settings.REGIONS["far"]}
    assert "the only copy of moved" in refusal(*erasing)
    assert has_rows("far", moved.workspace)


def test_older_code_names_the_way_back(behind, far, tmp_path):
    run("default", "INSERT INTO django_migrations (app, name, applied) VALUES ('memories', '0099', now())")

    with pytest.raises(CannotRun) as raised:
        migrate.upgrade()
    assert "NEW_FOLDER TEAMLORE_REGIONS=default,far teamlore restore FILE" in str(raised.value)
    assert f"*-upgrade.zip in {tmp_path}/backups" in str(raised.value)


def test_nothing_is_migrated_if_the_backup_fails(behind, migrated, tmp_path):
    (tmp_path / "backups").touch()

    with pytest.raises(CannotRun, match="Nothing was migrated, because the backup failed"):
        migrate.upgrade()
    assert migrated == []


def test_an_upgrade_that_fails_keeps_to_its_first_backup(behind, tmp_path, capsys, monkeypatch):
    def start():
        with contextlib.suppress(CannotRun):
            migrate.upgrade()
        return re.findall(r"\S+-upgrade\.zip", capsys.readouterr().err)

    def fail(*arguments, **options):
        raise ProgrammingError("no such column")

    monkeypatch.setattr(migrate, "call_command", fail)
    [first] = start()
    with later(1):
        assert start() == [first]
        monkeypatch.setattr(migrate, "call_command", lambda *arguments, **options: None)
        assert start() == [first]
        assert list(map(str, (tmp_path / "backups").iterdir())) == [first]
        [of_the_next_upgrade] = start()
    assert of_the_next_upgrade != first
