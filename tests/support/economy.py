"""Spares the test process work that proves nothing. The servers that tests start are left as they are."""

import gc
from weakref import WeakKeyDictionary

import pytest

from memories.embeddings import runtime

LONG = {"backups", "e2e", "monitoring", "oauth", "pages", "regions", "release", "scaling", "services"}


@pytest.fixture(scope="session", autouse=True)
def models_answer_once():
    """Tests repeat their texts, and a model's answer depends on nothing but its file and the tokens."""
    load, run = runtime.Network.__init__, runtime.Network.run
    by_file, by_network = {}, WeakKeyDictionary()

    def loading(network, folder):
        load(network, folder)
        by_network[network] = by_file.setdefault((folder, (folder / runtime.GRAPH).stat().st_mtime_ns), {})

    def running(network, tokens):
        answers, asked = by_network[network], tuple(tokens)
        if asked not in answers:
            answers[asked] = run(network, tokens)
        return answers[asked].copy()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runtime.Network, "__init__", loading)
        patch.setattr(runtime.Network, "run", running)
        yield


@pytest.fixture(scope="session", autouse=True)
def tables_are_emptied_by_deleting():
    """After a committed test. TRUNCATE makes new files for every table and index, however few rows it had."""

    def sql_flush(operations, style, tables, **options):
        return ["".join(f"DELETE FROM {operations.quote_name(table)};" for table in tables)] if tables else []

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("django.db.backends.postgresql.operations.DatabaseOperations.sql_flush", sql_flush)
        yield


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """The files that start servers go first, or one core would sit idle while the other finishes them."""
    items.sort(key=lambda item: item.path.parent.name not in LONG)


def pytest_collection_finish():
    """The imported modules are a million objects, which every full collection would walk again."""
    gc.freeze()
    gc.set_threshold(20_000, 20, 20)
