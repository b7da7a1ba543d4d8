"""Agents that start at once in one checkout."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from memories.client import quick
from memories.client.hooks import survey
from memories.client.hooks.places import Places

AGENTS = 4


@pytest.fixture
def start(machine, monkeypatch):
    machine.log_in("https://lore.example.com", "sample-key")
    monkeypatch.setattr("os.environ", machine.environment)
    return lambda *_: Places("claude", str(machine.checkout), is_everywhere=False).here(is_start=True)[0]


def test_they_share_one_survey_and_a_later_start_looks_afresh(machine, start, monkeypatch):
    surveys, look, enter, together = [], survey.survey, quick.Lock.__enter__, Barrier(AGENTS)
    monkeypatch.setattr(survey, "survey", lambda *of, **how: surveys.append(of) or look(*of, **how))

    with monkeypatch.context() as patch, ThreadPoolExecutor(AGENTS) as pool:
        patch.setattr(quick.Lock, "__enter__", lambda lock: (together.wait(60), enter(lock)))
        places = list(pool.map(start, range(AGENTS)))

    assert len(surveys) == 1
    assert [place.facts["commits"] for place in places] == [[machine.commit[:12]]] * AGENTS

    machine.write("CLAUDE.md", "A rule")
    assert start().loaded == ["CLAUDE.md"]


def test_a_start_needs_no_file_to_lock(machine, start):
    (machine.settings / "hooks").touch()

    assert start().repo == machine.repo
