import logging
from collections import Counter
from types import SimpleNamespace

import pytest

from tests.drift.listings import FILES, Lister
from tests.teamwork.agents import Agent
from tests.transfer import files


@pytest.fixture
def world(team, no_encoder):
    """One of each thing that a request can name."""
    person = team.owner
    lister = Lister(person, FILES)
    lister.sync()
    memory = person.learn("Totals are rounded in src/cart.py", repo=files.REPO, topic="shop/rounding")
    other = person.learn("Refunds need the invoice", repo=files.REPO)
    team.member.react(other, "outdated", "They no longer do.")
    agent = Agent(person, branch="fix-rounding")
    agent.edit("src/cart.py")
    return SimpleNamespace(
        person=person,
        memory=memory,
        other=other,
        agent=agent,
        lister=lister,
        ticket=person.ok("POST", "tickets", {"title": "Round once", "memories": [memory]})["id"],
        imported=files.send(person, {"AGENTS.md": files.guide()})["id"],
        preview=files.send(person, {"notes.md": "# Queues\n\nOne a region."}, preview="true")["id"],
    )


@pytest.fixture
def tally(request, caplog):
    """Counts what the tries came to, which `pytest -s` shows."""
    caplog.set_level(logging.ERROR, "config.ops.monitoring.middleware")
    caplog.set_level(logging.ERROR, "django.request")
    counts = Counter()
    yield counts
    print(f"\n{request.node.name}: {counts.total():,} tries, {dict(counts.most_common())}")
