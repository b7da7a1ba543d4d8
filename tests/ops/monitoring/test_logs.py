import logging
import os
import subprocess
import sys

import pytest
from django.db import connection
from django.test import Client
from hypothesis import given
from hypothesis import strategies as st

from config.ops.monitoring import log_settings, logs
from config.ops.services.console import CannotRun
from memories import tasks
from tests.support.server import ROOT

MARKER = "zanzibar"


def fail_in_the_database(*args, **kwargs):
    with connection.cursor() as cursor:
        cursor.execute("SELECT %s::uuid", [MARKER])


def test_a_request_has_one_line_with_its_pattern_and_neither_path_nor_key(team, log):
    response = team.member.api("GET", f"memories/{MARKER}?q={MARKER}")

    [entry] = log.entries()
    assert entry["request_id"] == response["X-Request-ID"]
    assert (entry["method"], entry["status"], entry["workspace"]) == ("GET", 404, str(team.workspace.pk))
    assert entry["route"].startswith("/api/v1/memories/<")
    assert entry["duration_ms"] > 0
    assert MARKER not in log.text
    assert team.member.secret not in log.text


def test_a_key_over_its_limit_is_logged_with_its_workspace(team, log, settings):
    settings.RATE_LIMIT = 1

    for _ in range(3):
        team.member.api("GET", "status")

    refused = {entry["workspace"] for entry in log.entries() if entry["status"] == 429}
    assert refused == {str(team.workspace.pk)}


def test_a_tool_call_is_named(team, log):
    team.member.tool("lore_search", query=MARKER)

    assert [(entry["route"], entry["tool"]) for entry in log.entries()] == [("/mcp", "lore_search")]


def test_what_a_stranger_makes_up_is_not_repeated(db, log):
    Client().generic(MARKER, f"/{MARKER}/")
    Client().get("/", headers={"Host": f"{MARKER}.example"})
    Client(enforce_csrf_checks=True).post("/accounts/login/", headers={"Origin": f"http://{MARKER}.example"})

    assert [entry["status"] for entry in log.entries("request")] == [404, 400, 403]
    assert "TEAMLORE_ALLOWED_HOSTS" in log.text
    assert MARKER not in log.text.lower()


def test_probes_are_left_out_while_they_work(client, log):
    assert client.get("/healthz").status_code == 200
    assert log.text == ""


@pytest.mark.parametrize(
    ("sent", "is_kept"), [("Root=1-6759.a_b", True), ("two words", False), ("x" * 129, False), ("é", False)]
)
def test_only_a_sane_request_id_is_kept(client, sent, is_kept):
    returned = client.get("/healthz", headers={"X-Request-ID": sent})["X-Request-ID"]

    assert returned == sent if is_kept else len(returned) == 32


def test_a_failure_is_logged_by_type_and_place_under_the_id_that_the_caller_is_shown(team, log, monkeypatch):
    monkeypatch.setattr("workspaces.auth.bearer.authenticate", fail_in_the_database)

    response = Client(raise_request_exception=False).get(f"/api/v1/memories/{MARKER}")

    failure, request = log.entries()
    assert (response.status_code, request["status"], request["level"]) == (500, 500, "error")
    assert response.json()["request_id"] == failure["request_id"] == request["request_id"]
    outer, inner = failure["exceptions"]
    assert (outer["type"], inner["code"]) == ("django.db.utils.DataError", "22P02")
    assert any(frame.endswith("in fail_in_the_database") for frame in outer["frames"])
    assert MARKER not in log.text


def test_the_error_page_shows_the_id(team, monkeypatch):
    browser = team.member.browser
    browser.raise_request_exception = False
    monkeypatch.setattr("workspaces.auth.access.obstacle_for", fail_in_the_database)

    response = team.member.visit("overview")

    assert (response.status_code, response["Content-Type"]) == (500, "text/html; charset=utf-8")
    assert response["X-Request-ID"] in response.text


def test_a_task_that_fails_is_logged_without_its_arguments_or_its_message(db, log):
    tasks.process.apply([MARKER])

    [failure] = log.entries()
    assert (failure["message"], failure["task"]) == ("A task failed.", "memories.tasks.process")
    assert failure["exceptions"][0]["type"].endswith("ValidationError")
    assert MARKER not in log.text


@given(
    st.sampled_from(["%s", "%r", "%(value)s", "%d and %s", None]), st.sampled_from([str, ValueError, list])
)
def test_nothing_that_a_library_was_given_is_written(template, wrap):
    value = wrap([MARKER])
    arguments = ({"value": value},) if template == "%(value)s" else (value,)
    said = (template, arguments) if template else (value, ())

    record = logging.LogRecord("library", logging.ERROR, "library.py", 1, *said, None)

    assert MARKER not in logs.Json().format(record) + logs.Text().format(record)


def test_a_librarys_own_words_and_numbers_are_kept():
    record = logging.LogRecord(
        "gunicorn.error", 40, "", 1, "Worker %s met %r in %s", (7, OSError(), "x"), None
    )

    assert logs.message(record) == "Worker 7 met OSError in [withheld]"


def test_what_python_would_print_by_itself_goes_to_the_log_too():
    script = (
        "import django, os, threading, warnings; django.setup(); secret = os.environ['SECRET'];"
        "warnings.warn(secret); threading.Thread(target=int, args=[secret]).start()"
    )
    env = os.environ | {"SECRET": MARKER, "TEAMLORE_LOG_FORMAT": "text"}

    said = subprocess.run(
        [sys.executable, "-c", script], env=env, cwd=ROOT, capture_output=True, text=True
    ).stderr

    assert "WARNING Python gave a UserWarning.  at=<string>:1" in said
    assert "ERROR Nothing caught an error.\n  ValueError\n" in said
    assert MARKER not in said


@pytest.mark.parametrize(("is_terminal", "chosen"), [(True, ("text", "WARNING")), (False, ("json", "INFO"))])
def test_a_terminal_gets_problems_as_text_and_a_collector_every_request(monkeypatch, is_terminal, chosen):
    monkeypatch.setenv("TEAMLORE_LOG_FORMAT", "")
    monkeypatch.setenv("TEAMLORE_LOG_LEVEL", "")
    monkeypatch.setattr(os, "isatty", lambda descriptor: is_terminal)

    assert (log_settings.log_format(), log_settings.log_level()) == chosen


def test_an_unknown_level_is_refused_with_the_choices(monkeypatch):
    monkeypatch.setenv("TEAMLORE_LOG_LEVEL", "loud")

    with pytest.raises(CannotRun, match="debug, info, warning, error"):
        log_settings.log_level()
