"""`--quick` leaves out the tests that use a browser, a model, another process, or input in bulk.

Most are known beforehand, by their fixtures and calls. The rest are skipped when they ask for such a thing.

PYTEST_DONT_REWRITE, since conftest.py imports it before pytest does.
"""

import inspect
from functools import cache

import pytest

FIXTURES = {
    *("encoder", "new_page", "server", "live_server"),
    # These run other programs.
    *("machine", "saml_provider"),
    # These stand for work in bulk: a workspace filled with memories, whole imports, fuzzing.
    *("no_encoder", "patient", "tally"),
}
# Whole imports one after another, and embedding endpoints that are slow on purpose.
FILES = {"test_importing_again.py", "test_encoders.py"}
# The cast's calls that reach the model.
CALLS = {"learn", "search", "work", "lore_learn", "lore_search"}
is_on = False


def needs(what):
    if is_on:
        pytest.skip(f"It needs {what}.")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out what needs a browser, model or server")


def pytest_configure(config):
    global is_on
    is_on = config.getoption("--quick")


def pytest_collection_modifyitems(config, items):
    if is_on:
        config.hook.pytest_deselected(items=[item for item in items if _is_left_out(item)])
        items[:] = [item for item in items if not _is_left_out(item)]


def _is_left_out(item):
    if item.path.name in FILES:
        return True
    fixtures = set(item.fixturenames)
    functions = [item.function, *(each[-1].func for each in item._fixtureinfo.name2fixturedefs.values())]
    names = set().union(*map(_names_in, functions))
    is_generated = hasattr(item.function, "hypothesis") or "given" in names
    return bool(
        is_generated or fixtures & FIXTURES or "subprocess" in names or ("team" in fixtures and names & CALLS)
    )


@cache
def _names_in(function, depth=2):
    """What it names, and the tests' helpers that it names in turn."""
    function = inspect.unwrap(function)
    if not (inspect.isfunction(function) and function.__module__.startswith("tests.")):
        return set()
    names = {*function.__code__.co_names, *function.__code__.co_consts}
    helpers = filter(inspect.isfunction, map(function.__globals__.get, names)) if depth else ()
    return names.union(*(_names_in(one, depth - 1) for one in helpers))
