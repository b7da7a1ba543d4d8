import hypothesis
import pytest
from django.conf import settings
from django.core.cache import cache

from memories.embeddings import download, nli, runtime
from memories.embeddings.local import get_encoder
from memories.embeddings.settings import chosen
from tests import quick
from tests.support.cast import Team
from tests.support.server import Server
from workspaces.tenancy import regions

pytest_plugins = ["tests.support.browser", "tests.databases", "tests.support.economy", "tests.quick"]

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
def fetched_models():
    quick.needs("a model")
    if not (chosen().folder / runtime.GRAPH).exists():
        download.fetch_encoder(chosen())
    if not nli.is_fetched():
        nli.fetch()


@pytest.fixture(scope="session")
def encoder(fetched_models):
    return get_encoder()


@pytest.fixture
def models_on_demand(request, monkeypatch):
    """A model is loaded only when the code under test asks for it. `no_encoder` looks in another folder."""
    if quick.is_on:
        # Many tests end on the overview, which loads the model only to say whether there is one.
        monkeypatch.setattr("memories.views.overview.get_encoder", lambda: None)
    else:
        request.getfixturevalue("fetched_models")
    load, usual = runtime.load, settings.MODELS_FOLDER

    def loading(kind, folder, *options):
        if folder.is_relative_to(usual):
            quick.needs("a model")
        return load(kind, folder, *options)

    monkeypatch.setattr(runtime, "load", loading)


@pytest.fixture(scope="session")
def server(tmp_path_factory, encoder):
    """The real `teamlore serve`, with its one database. Tests share it, each in a workspace of its own."""
    with Server(tmp_path_factory.mktemp("server"), env={"TEAMLORE_RATE_LIMIT": "0"}) as running:
        yield running


@pytest.fixture
def team(db, models_on_demand):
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
    return regions.get("far")


@pytest.fixture
def no_encoder(team, settings, tmp_path):
    """The model's files are gone. Call the result to bring them back."""
    usual = settings.MODELS_FOLDER
    settings.MODELS_FOLDER = tmp_path
    return lambda: setattr(settings, "MODELS_FOLDER", usual)
