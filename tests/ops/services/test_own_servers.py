"""DATABASE_URL and CELERY_BROKER_URL name servers that Teamlore did not start."""

import os
import socket
import uuid
from pathlib import Path

import pytest

from config.home import Home
from config.ops.services import children, postgres
from tests.ops.services.observing import child, refusal, sql
from tests.support import tools
from tests.support.server import Server, free_port


@pytest.fixture(scope="module")
def theirs(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("theirs"))
    with postgres.standalone(home, durable=False), children.valkey(home):
        yield home


def new_database(theirs, options=""):
    name = f"own_{uuid.uuid4().hex}"
    sql(theirs.database_url(), f"CREATE DATABASE {name} {options}")
    return name, theirs.database_url().replace("/teamlore?", f"/{name}?")


def refusal_with(folder, theirs, **settings):
    urls = {"DATABASE_URL": theirs.database_url(), "CELERY_BROKER_URL": theirs.broker_url()}
    server = Server(folder, env=urls | settings)
    return refusal(server.run(*server.arguments))


def test_it_serves_from_them_by_keywords_and_never_waits_twice_for_the_model(theirs, tmp_path):
    _, url = new_database(theirs)
    environment = {
        "DATABASE_URL": url,
        "CELERY_BROKER_URL": theirs.broker_url(),
        "TEAMLORE_CACHE": str(tmp_path / "cache"),
        "HF_HOME": str(tmp_path / "hub"),
        # With an nginx of the machine's own as well, no program is fetched.
        "PATH": os.pathsep.join([str(Path(tools.program("nginx")).parent), os.environ["PATH"]]),
    }
    with Server(tmp_path, env=environment | {"HF_HUB_OFFLINE": "1"}) as server:
        assert sql(url, "SELECT count(*) > 0 FROM django_migrations") == [(True,)]
        assert (child(server, "postgres"), child(server, "valkey")) == (None, None)
        assert not (tmp_path / "cache/programs").exists()
        assert "keywords only; `teamlore fetch_model`" in server.output()

    with socket.create_server(("127.0.0.1", 0)) as silent_hub:
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{silent_hub.getsockname()[1]}", "HF_HUB_OFFLINE": "0"}
        with Server(tmp_path, env=environment | hub) as server:
            silent_hub.settimeout(60)
            silent_hub.accept()[0].close()  # It does try again.
            assert "Fetching" not in server.output()
            assert "keywords only; `teamlore fetch_model`" in server.output()


def test_a_database_without_pgvector_is_refused(theirs, tmp_path):
    name, url = new_database(theirs)
    sql(url, f"ALTER DATABASE {name} SET extension_control_path = '/no/extensions/here'")

    assert "has no pgvector" in refusal_with(tmp_path, theirs, DATABASE_URL=url)


def test_a_database_with_an_old_pgvector_is_refused(theirs, tmp_path):
    _, url = new_database(theirs)
    sql(url, "CREATE EXTENSION vector; UPDATE pg_extension SET extversion = '0.5.1' WHERE extname = 'vector'")

    assert "install 0.8 or later" in refusal_with(tmp_path, theirs, DATABASE_URL=url)


def test_a_database_that_is_not_unicode_is_refused(theirs, tmp_path):
    _, url = new_database(theirs, "TEMPLATE template0 ENCODING 'LATIN1' LOCALE_PROVIDER libc LOCALE 'C'")

    assert "is in LATIN1" in refusal_with(tmp_path, theirs, DATABASE_URL=url)


@pytest.mark.parametrize(
    ("variable", "url"),
    [
        ("DATABASE_URL", "postgresql://me:hunter2@127.0.0.1:{port}/lore"),
        ("CELERY_BROKER_URL", "redis://:hunter2@127.0.0.1:{port}/0"),
    ],
)
def test_an_unreachable_server_is_named_without_its_password(theirs, tmp_path, variable, url):
    sentence = refusal_with(tmp_path, theirs, **{variable: url.format(port=free_port())})

    assert "cannot be reached" in sentence
    assert variable in sentence
    assert "hunter2" not in sentence


def test_another_kind_of_database_is_refused(theirs, tmp_path):
    assert "give a PostgreSQL" in refusal_with(tmp_path, theirs, DATABASE_URL="sqlite://:memory:")
