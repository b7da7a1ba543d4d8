"""Fixtures for tests in a real Chromium."""

import contextlib
import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests import quick

NO_BROWSER = "BROWSER TESTS WERE SKIPPED: no Chromium was found or could be installed. Set TEAMLORE_CHROMIUM."
NAMES = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "google-chrome-stable"]
PATIENCE_MS = 30_000


@functools.cache
def find_chromium(playwrights_own):
    named = [os.environ.get("TEAMLORE_CHROMIUM", ""), *NAMES, playwrights_own]
    if found := next(filter(None, map(shutil.which, named)), None):
        return found
    subprocess.run(
        [sys.executable, "-m", "playwright", "install", "chromium"], capture_output=True, check=False
    )
    return playwrights_own if Path(playwrights_own).exists() else None


@contextlib.contextmanager
def chromium(*flags):
    quick.needs("a browser")
    with sync_playwright() as playwright:
        program = find_chromium(playwright.chromium.executable_path)
        if program is None:
            pytest.skip(NO_BROWSER)
        browser = playwright.chromium.launch(executable_path=program, args=flags)
        yield browser
        browser.close()


@pytest.fixture
def new_page():
    """Makes pages that share no cookies. A script error or a breach of the CSP fails the test."""
    faults = []

    def make(**options):
        page = browser.new_context(**options).new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        return page

    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as browser:
        yield make
    assert faults == []


@pytest.fixture
def page(new_page):
    return new_page()


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail the run if any test is skipped")


def pytest_terminal_summary(terminalreporter):
    if any(NO_BROWSER in str(report.longrepr) for report in terminalreporter.stats.get("skipped", [])):
        terminalreporter.write_sep("!", NO_BROWSER, red=True, bold=True)


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
