import pytest

from config import regions
from config.ops.services.console import CannotRun
from workspaces.tenancy import queues


@pytest.fixture
def declare(monkeypatch):
    def with_environment(names, **variables):
        monkeypatch.setenv("TEAMLORE_REGIONS", names)
        for name, value in variables.items():
            monkeypatch.setenv(f"TEAMLORE_REGION_{name}", value)
        return regions.declared()

    return with_environment


def test_without_the_setting_content_lies_in_the_control_database(declare):
    (only,) = declare("")
    assert only.is_in_control
    assert not only.is_embedded


def test_names_may_be_written_as_people_write_lists(declare, monkeypatch):
    monkeypatch.delenv("DATABASE_URL")
    first, second = declare(" EU-west, us ,us,", EU_WEST_LABEL="Dublin", EU_WEST_OUTSIDE_ENCODER="Forbid")
    assert (first.name, first.label, first.allows_outside_encoder) == ("eu-west", "Dublin", False)
    assert (second.name, second.label, second.allows_outside_encoder) == ("us", "US", True)
    assert first.is_embedded


@pytest.mark.parametrize(
    ("names", "variables", "remedy"),
    [
        ("../eu", {}, "letters, digits and hyphens"),
        ("eu", {}, "needs TEAMLORE_REGION_EU_DATABASE_URL"),
        ("eu", {"EU_URL": "eu.example.com"}, "TEAMLORE_REGION_EU_URL is .*; give a scheme and a host"),
        (
            "eu",
            {"EU_URL": "https://example.com/eu"},
            "TEAMLORE_REGION_EU_URL is .*; give a scheme and a host",
        ),
        ("eu", {"EU_OUTSIDE_ENCODER": "no"}, "one of: allow, forbid"),
        ("a,b", dict.fromkeys(["A_DATABASE_URL", "B_DATABASE_URL"], "postgresql:///one"), "of its own"),
        ("default", {"DEFAULT_DATABASE_URL": "postgresql:///other"}, "lies in the control database"),
    ],
)
def test_a_mistake_is_refused_with_its_remedy(declare, names, variables, remedy):
    with pytest.raises(CannotRun, match=remedy):
        declare(names, **variables)


def test_a_worker_takes_only_tasks_whose_databases_it_has():
    taken = queues.served_with(["eu", "us"])
    assert {queues.queue_for(*needs) for needs in [(), ["default", "eu"], ["us", "eu"]]} <= set(taken)
    assert queues.queue_for("asia") not in taken
    assert queues.queue_for("eu", "us") not in queues.served_with(["default", "eu"])
