import argparse
import tomllib
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from celery import Celery
from celery.schedules import crontab
from django.core.cache import cache

from config.models import accept, is_the_known_one
from config.ops.services import supervisor
from config.scheduler import SharedScheduler
from tests.ops.services.observing import refusal
from tests.support.server import ROOT, Server

MIDNIGHT = datetime(2030, 1, 1, tzinfo=UTC)


def roles_in(*arguments):
    parser = argparse.ArgumentParser()
    supervisor.add_arguments(parser)
    return parser.parse_args(arguments).only


def test_roles_are_combined_by_commas_or_by_repeating_the_option(capsys):
    assert roles_in("--only", "web,worker") == roles_in("--only=web", "--only=worker") == ["web", "worker"]
    with pytest.raises(SystemExit):
        roles_in("--only", "beat")
    assert "give web, worker or scheduler" in capsys.readouterr().err


def test_a_node_makes_up_nothing_that_the_others_must_share(tmp_path):
    node = Server(tmp_path, env={"DATABASE_URL": "postgresql:///lore", "CELERY_BROKER_URL": "memory://"})
    assert "set TEAMLORE_SECRET_KEY and TEAMLORE_URL" in refusal(node.run("serve", "--only", "web"))

    node.environment |= {"TEAMLORE_SECRET_KEY": "sample", "TEAMLORE_URL": "https://lore.example.com"}
    assert "must name a Valkey or a Redis" in refusal(node.run("serve", "--only", "web"))
    assert not node.home.path.exists()


def test_the_version_is_told_without_a_data_folder(tmp_path):
    server, project = Server(tmp_path), tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]

    assert server.run("--version").stdout == f"Teamlore {project['version']}\n"
    assert not server.home.path.exists()


def test_another_secret_key_is_known_only_once_it_is_accepted(db, settings):
    assert is_the_known_one()

    settings.SECRET_KEY = "another"
    assert not is_the_known_one()
    accept()
    assert is_the_known_one()


class Schedulers:
    """Celery's real ones, on a clock that the test moves."""

    def __init__(self, clock):
        self.clock, self.running, self.sent = clock, [], []
        self.app = Celery(broker="memory://", set_as_current=False, fixups=[])
        self.app.send_task = lambda name, *args, **kwargs: self.sent.append(name)
        self.app.conf.beat_schedule = {
            "often": {"task": "often", "schedule": 30},
            "at night": {"task": "at night", "schedule": crontab(hour=0, minute=5)},
        }

    def start_one(self):
        self.running.append(SharedScheduler(self.app))

    def run(self, seconds):
        for _ in range(seconds):
            self.clock.shift(1)
            for scheduler in self.running:
                while scheduler.tick() <= 0:
                    pass


@pytest.fixture
def schedulers():
    cache.clear()
    with time_machine.travel(MIDNIGHT, tick=False) as clock:
        yield Schedulers(clock)


def test_two_schedulers_send_no_more_than_one_and_either_goes_on_alone(schedulers):
    schedulers.start_one()
    schedulers.run(10)
    schedulers.start_one()
    schedulers.run(595)
    assert (schedulers.sent.count("often"), schedulers.sent.count("at night")) == (20, 1)

    del schedulers.running[0]
    schedulers.run(310)
    assert schedulers.sent.count("often") == 30


def test_a_new_scheduler_makes_up_for_a_night_on_which_none_ran(schedulers):
    schedulers.start_one()
    schedulers.run(310)
    schedulers.running.clear()
    schedulers.clock.shift(timedelta(hours=30))

    schedulers.start_one()
    schedulers.run(1)

    assert schedulers.sent.count("at night") == 2
