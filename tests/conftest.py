import environ
import hypothesis
import pytest
from django.conf import settings
from django.core.cache import cache

from memories.encoding import fetching, nli
from memories.encoding.choice import chosen
from memories.encoding.encoder import get_encoder
from tests.cast import Team
from tests.server import Server, temporary_postgres
from workspaces.regions import catalogue

pytest_plugins = ["tests.browser", "tests.economy"]

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test with a team needs both planes. `committed` is for those that other connections look into."""
    for item in items:
        is_committed = bool(item.get_closest_marker("committed"))
        if is_committed or {"team", "db", "far"} & set(item.fixturenames):
            databases = ["default", "region", *({"far"} & set(item.fixturenames))]
            item.add_marker(pytest.mark.django_db(databases=databases, transaction=is_committed))


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    with temporary_postgres() as url:
        address = environ.Env.db_url_config(url)
        for database in settings.DATABASES.values():
            database.update(address | {"ENGINE": database["ENGINE"]})
        yield


@pytest.fixture(scope="session")
def encoder():
    if get_encoder() is None:
        fetching.fetch_encoder(chosen())
    if not nli.is_fetched():
        nli.fetch()
    return get_encoder()


@pytest.fixture(scope="session")
def server(tmp_path_factory, encoder):
    """The real `teamlore serve`, with its one database. Tests share it, each in a workspace of its own."""
    with Server(tmp_path_factory.mktemp("server"), env={"TEAMLORE_RATE_LIMIT": "0"}) as running:
        yield running


@pytest.fixture
def team(db, encoder):
    cache.clear()
    return Team("Acme")


@pytest.fixture
def rivals(team):
    """Another workspace."""
    return Team("Rivals")


@pytest.fixture
def far(db, settings):
    """A second region, with a database of its own."""
    region = {"LABEL": "Far away", "DATABASE": "far", "URL": "", "OUTSIDE_ENCODER": True}
    settings.REGIONS = settings.REGIONS | {"far": region}
    return catalogue.get("far")


@pytest.fixture
def no_encoder(team, settings, tmp_path):
    """The model's files are gone. Call the result to bring them back."""
    usual = settings.MODELS_FOLDER
    settings.MODELS_FOLDER = tmp_path
    return lambda: setattr(settings, "MODELS_FOLDER", usual)
