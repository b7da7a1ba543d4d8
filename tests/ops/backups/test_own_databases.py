"""Commands on databases that Teamlore did not start. They are copies of the tests' own."""

import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.conf import settings

from config.ops.backups import connections, pg_dump
from tests.ops.services.observing import refusal, sql
from tests.support.server import Server

PASSWORD = "hunter2"
# What a node does with a region that has come back: a request, the worker's sweep, and another request.
COMING_BACK = """
from config.ops.monitoring.views import answers
from config.ops.upgrades.migrate import catch_up
print(answers("region-eu"), catch_up(), answers("region-eu"))
"""


def url_of(name, user="teamlore"):
    found = settings.DATABASES["default"]
    return f"postgresql://{user}:{PASSWORD}@:{found['PORT']}/{name}?host={found['OPTIONS']['host']}"


@pytest.fixture(scope="module")
def new_database(django_db_setup):
    """Its owner is no superuser, as on a managed server."""
    admin, role, names = url_of("teamlore"), f"owner_{uuid.uuid4().hex}", []
    sql(admin, f"CREATE ROLE {role} LOGIN")

    def new(name=""):
        names.append(name or f"own_{uuid.uuid4().hex}")
        sql(admin, f"CREATE DATABASE {names[-1]} OWNER {role}")
        sql(url_of(names[-1]), "CREATE EXTENSION vector")
        return url_of(names[-1], role)

    yield new
    for name in names:
        sql(admin, f"DROP DATABASE {name} (FORCE)")


def node(folder, control, eu):
    urls = {"DATABASE_URL": control, "TEAMLORE_REGION_EU_DATABASE_URL": eu, "CELERY_BROKER_URL": "memory://"}
    return Server(folder, env=urls | {"TEAMLORE_REGIONS": "eu", "TEAMLORE_SECRET_KEY": "shared"})


@pytest.fixture(scope="module")
def installed(new_database, tmp_path_factory):
    """Two nodes migrated at once while the region was away, and it has come back since."""
    control, late = new_database(), f"late_{uuid.uuid4().hex}"
    first = node(tmp_path_factory.mktemp("node"), control, url_of(late))
    with ThreadPoolExecutor() as pool:
        first.starts = list(pool.map(first.run, ["migrate"] * 2))
    new_database(late)
    first.coming_back = first.run("shell", "--no-imports", "-c", COMING_BACK)
    return first


def test_of_nodes_that_start_at_once_one_migrates_and_a_region_that_is_down_stops_neither(installed):
    assert [start.returncode for start in installed.starts] == [0, 0]
    assert sum("Migrating the control database" in start.stderr for start in installed.starts) == 1
    assert all("check TEAMLORE_REGION_EU_DATABASE_URL" in start.stderr for start in installed.starts)


def test_a_region_that_comes_back_is_not_served_until_it_is_migrated(installed):
    assert installed.coming_back.stdout == "False None True\n", installed.coming_back.stderr


def test_an_interrupted_restore_is_not_run_on_and_can_be_done_again(installed, new_database, tmp_path):
    file, control, eu = tmp_path / "a.zip", new_database(), new_database()
    assert "--region-file keeps it apart" in installed.run("backup", file).stderr
    target = node(tmp_path, control, eu)

    # The region is restored first. A type of a table's name then makes the control database fail.
    sql(control, "CREATE TYPE workspaces_workspace AS ENUM ()")
    assert "The control database could not be restored" in refusal(target.run("restore", file))
    assert sql(eu, "SELECT count(*) > 0 FROM django_migrations") == [(True,)]
    assert "holds an unfinished restore" in refusal(target.run(*target.arguments))

    sql(control, "DROP TYPE workspaces_workspace")
    assert target.run("restore", file).returncode == 0
    origin = "SELECT id FROM backups_origin"
    assert sql(control, origin) == sql(installed.environment["DATABASE_URL"], origin)
    assert sql(eu, "SELECT to_regclass('teamlore_restoring')") == [(None,)]
    assert not target.home.path.joinpath("secret-key").exists()

    lost_region = node(tmp_path, control, new_database())
    assert lost_region.run("restore", file, "--regions-only").returncode == 0
    assert sql(
        lost_region.environment["TEAMLORE_REGION_EU_DATABASE_URL"], "SELECT count(*) FROM memories_memory"
    ) == [(0,)]


def test_older_code_refuses_a_newer_database(installed):
    eu = installed.environment["TEAMLORE_REGION_EU_DATABASE_URL"]
    sql(eu, "INSERT INTO django_migrations (app, name, applied) VALUES ('memories', '0099_later', now())")
    try:
        for arguments in (installed.arguments, ["provision", "--workspace=acme", "--email=a@example.com"]):
            assert "eu was migrated by a newer Teamlore (memories.0099_later)" in refusal(
                installed.run(*arguments)
            )
    finally:
        sql(eu, "DELETE FROM django_migrations WHERE name = '0099_later'")


def test_no_password_is_on_a_command_line(new_database, monkeypatch):
    started, popen = [], subprocess.Popen
    monkeypatch.setenv("TEAMLORE_DIRECT_DATABASE_URL", f"{new_database()}&sslpassword={PASSWORD}")
    monkeypatch.setattr(
        subprocess, "Popen", lambda command, **more: started.append(command) or popen(command, **more)
    )

    with connections.connect("default") as connection, connection.transaction():
        [(snapshot,)] = connection.execute("SELECT pg_export_snapshot()")
        assert b"".join(pg_dump.dump("default", snapshot)).startswith(b"PGDMP")
    assert started
    assert PASSWORD not in str(started)


def test_a_bad_region_setting_is_one_sentence_in_any_command(tmp_path):
    server = Server(tmp_path, env={"TEAMLORE_REGIONS": "e_u"})

    assert "TEAMLORE_REGIONS is 'e_u'" in refusal(server.run("help"))
