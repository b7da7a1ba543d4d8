"""The tests' three databases. They are migrated once, and each test process gets a copy of that cluster."""

import contextlib
import fcntl
import hashlib
import shutil
import tempfile
from pathlib import Path

import environ
import pytest
from django.apps import apps
from django.conf import settings
from django.db import connections
from django.test.utils import setup_databases

from config.home import Home
from config.ops.services import postgres, programs
from tests.support.server import ROOT
from workspaces.tenancy import scope

TEMPLATES = ROOT / ".pytest_cache/databases"


@pytest.fixture(scope="session")
def django_db_setup(django_test_environment, django_db_blocker):
    with tempfile.TemporaryDirectory(prefix="teamlore-tests-") as folder:
        home = Home(Path(folder))
        with django_db_blocker.unblock():
            _fill(home)
        with _running(home):
            for database in settings.DATABASES.values():
                database["NAME"] = database["TEST"]["NAME"]
            yield


@contextlib.contextmanager
def _running(home):
    with postgres.standalone(home, durable=False) as url:
        address = environ.Env.db_url_config(url)
        for database in settings.DATABASES.values():
            database.update(address | {"ENGINE": database["ENGINE"]})
        yield
        connections.close_all()


def _fill(home):
    template, cluster = TEMPLATES / _digest(), home.subfolder("postgres") / "data"
    TEMPLATES.mkdir(parents=True, exist_ok=True)
    with TEMPLATES.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if template.exists():
            shutil.copytree(template, cluster)
            return
        with _running(home):
            setup_databases(verbosity=0, interactive=False, serialized_aliases=[])
        shutil.rmtree(TEMPLATES)
        # Under another name first, so that an interrupted run leaves no half of a template.
        shutil.copytree(cluster, TEMPLATES / "draft").rename(template)


def _digest():
    """Of all that decides what the databases hold."""
    migrations = [file for app in apps.get_app_configs() for file in Path(app.path).glob("migrations/*.py")]
    others = [Path(module.__file__) for module in (scope, postgres, programs)]
    texts = [file.read_text() for file in (*sorted(migrations), *others)]
    planes = [sorted(settings.REGIONAL_APPS), list(settings.DATABASES)]
    return hashlib.sha256(repr([texts, planes]).encode()).hexdigest()[:16]
