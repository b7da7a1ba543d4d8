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
    person = team.owner.with_new_key(is_admin=True)
    lister = Lister(person, FILES)
    lister.sync()
    memory = person.learn("Totals are rounded in src/cart.py", repo=files.REPO, topic="shop/rounding")
    other = person.learn("Refunds need the invoice", repo=files.REPO)
    team.member.react(other, "outdated", "They no longer do.")
    agent = Agent(person, branch="fix-rounding")
    agent.edit("src/cart.py")
    person.learn("The till is slow", repo="acme/till")
    person.ok("POST", "repositories/webhook", {"repo": files.REPO})
    person.learn("Carts expire", repo="acme/cart")
    assert (
        person.api("POST", "repositories/merge", {"repo": "acme/cart", "into": files.REPO}).status_code == 204
    )
    repositories = {one["name"]: one["id"] for one in person.ok("GET", "repositories")["results"]}
    tagging = {"ids": [other], "decision": "tag", "add": ["refunds"]}
    return SimpleNamespace(
        parts={
            "number": 1,
            "comment_id": person.ok("POST", f"memories/{memory}/comments", {"text": "Is it?"})["id"],
            "change_id": person.ok("POST", "decisions", tagging)["id"],
            "member_id": team.member.user.email,
            "invitation_id": person.ok("POST", "invitations", {"email": "guest@example.com"})["id"],
            "domain_id": "engineering",
            "key_id": str(team.member.key.pk),
            "repository_id": repositories[files.REPO],
        },
        person=person,
        memory=memory,
        other=other,
        agent=agent,
        lister=lister,
        ticket=person.ok("POST", "tickets", {"title": "Round once", "memories": [memory]})["id"],
        imported=files.send(person, {"AGENTS.md": files.guide()})["id"],
        preview=files.send(person, {"notes.md": "# Queues\n\nOne a region."}, preview="true")["id"],
        chore=person.ok("GET", f"chores?repo={files.REPO}")["items"][0],
    )


@pytest.fixture
def tally(request, caplog):
    """Counts what the tries came to, which `pytest -s` shows."""
    caplog.set_level(logging.ERROR, "config.ops.monitoring.middleware")
    caplog.set_level(logging.ERROR, "django.request")
    counts = Counter()
    yield counts
    print(f"\n{request.node.name}: {counts.total():,} tries, {dict(counts.most_common())}")
