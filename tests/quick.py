"""`--quick` leaves out the tests that use a browser, a model or a server of their own. PYTEST_DONT_REWRITE

Most are known beforehand, by their fixtures and calls. The rest are skipped when they ask for such a thing.
"""

import inspect
from functools import cache

import pytest

SERVERS = {"server", "live_server", "recorder", "oidc_provider", "saml_provider", "stripe", "zone"}
FIXTURES = {"encoder", "new_page", *SERVERS}
# Unless a test has `no_encoder`, these calls of the cast reach the model.
ENCODING = {"learn", "search", "work", "lore_learn", "lore_search"}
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
    fixtures = set(item.fixturenames)
    if "team" in fixtures and "no_encoder" not in fixtures:
        functions = [item.function, *(each[-1].func for each in item._fixtureinfo.name2fixturedefs.values())]
        if any(map(_encodes, functions)):
            return True
    return bool(fixtures & FIXTURES)


@cache
def _encodes(function, depth=2):
    """Whether it, or a helper of the tests that it names, makes one of those calls."""
    function = inspect.unwrap(function)
    if not (inspect.isfunction(function) and function.__module__.startswith("tests.")):
        return False
    names = {*function.__code__.co_names, *function.__code__.co_consts}
    helpers = filter(inspect.isfunction, map(function.__globals__.get, names))
    return bool(names & ENCODING) or (depth > 0 and any(_encodes(one, depth - 1) for one in helpers))
