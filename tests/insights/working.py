"""The worker's part, and reading what it made."""

import csv
import io
from datetime import timedelta
from urllib.parse import urlencode

import time_machine
from django.utils import timezone

from memories.insights import tasks
from memories.insights.retention import set_privacy
from workspaces.tenancy import scope

USUAL = {"keeps_queries": True, "keeps_prompts": False, "measures_members": False, "retention_days": 90}


def soon():
    """Far enough on for everything so far to be rolled up."""
    return time_machine.travel(timezone.now() + timedelta(minutes=30))


def digest(team):
    """Unlike the task, it lets a failure through."""
    team.workspace.refresh_from_db()
    with team.scope():
        for job in tasks.JOBS:
            while job():
                pass


def choose(team, **choices):
    with scope.enter(team.owner.actor) as actor:
        set_privacy(**USUAL | choices, actor=actor)


def metrics(person, **query):
    return person.ok("GET", f"metrics?{urlencode(query)}")


def totals(person, *names, **query):
    found = metrics(person, **query)["totals"]
    return tuple(found[name] for name in names)


def sheet(person, page, **query):
    text = person.visit(page, format="csv", **query).content.decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text)))
