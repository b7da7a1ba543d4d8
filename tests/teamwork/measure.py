"""The figures in docs/teamwork.md: pytest tests/teamwork/measure.py -s"""

import json
import random
import time
import uuid
from datetime import timedelta
from statistics import median
from types import SimpleNamespace

import pytest
from django.conf import settings
from django.db import connections
from django.utils import timezone
from tokenizers import Tokenizer

from memories.actions import asking
from memories.demo.teamwork import RUNS, TICKETS
from memories.models import Event, Kind, Memory
from memories.search import model
from memories.teamwork import presence, tables, wording
from memories.teamwork.models import Ticket
from tests.teamwork.agents import REPO, Agent
from workspaces import scope

SIZE = 100_000
ROUNDS = 21


def test_tokens(team):
    """The same rows and fields as a table, and as JSON with and without its usual spaces."""
    tokenizer = Tokenizer.from_file(str(model.folder() / "tokenizer.json")).compile()
    for title, kind, priority, repo, _ in TICKETS.values():
        team.member.ok("POST", "tickets", {"title": title, "type": kind, "priority": priority, "repo": repo})
    for _, _, branch, paths, _ in RUNS.values():
        agent = Agent(team.member, branch=branch, repo="sample/shop-api")
        agent.edit(*paths)
        agent.tool("lore_ticket", action="claim")
    with team.scope():
        lists = {
            "tickets": (wording.TICKET_FIELDS, list(map(wording.ticket_row, Ticket.objects.all()))),
            "working": (
                wording.PRESENCE_FIELDS,
                list(map(wording.presence_row, presence.with_tickets(presence.live()))),
            ),
        }
    for name, (fields, rows) in lists.items():
        objects = {name: [dict(zip(fields, map(str, row), strict=True)) for row in rows]}
        texts = [
            tables.table(name, fields, rows),
            json.dumps(objects, separators=(",", ":")),
            json.dumps(objects, indent=2),
        ]
        table, compact, indented = (
            len(tokenizer.encode(text, add_special_tokens=False).ids) for text in texts
        )
        print(f"\n{len(rows)} {name}: table {table}, compact JSON {compact}, indented JSON {indented}")
    for address in ("/mcp", "/mcp?tools=full"):
        listing = team.owner.send("POST", address, {"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
        print(address, len(listing.content), "bytes")


def fill(team):
    """A third each in the agent's repository, in none, and in fifty others. Twenty are pinned."""
    chance, now, domain = random.Random(1), timezone.now(), team.workspace.domains.get().pk

    def memory(number):
        written = now - timedelta(days=chance.uniform(0, 80))
        return Memory(
            domain_id=domain,
            title=f"Lesson {number}",
            body="A sentence of ordinary length, about something. " * 10,
            kind=chance.choice(Kind.values),
            repo=chance.choice([REPO, "", f"acme/service-{number % 50}"]),
            pinned=number < 20,
            fingerprint=uuid.uuid4().hex,
            created_at=written,
            written_at=written,
        )

    with team.scope(), scope.writing():
        for start in range(0, SIZE, 2_000):
            batch = Memory.objects.bulk_create(map(memory, range(start, start + 2_000)))
            Event.objects.bulk_create(
                Event(domain_id=domain, action="learned", memory=one, created_at=one.created_at)
                for one in batch
            )
    connections["region"].cursor().execute("VACUUM ANALYZE")
    return batch[0].short_id


@pytest.mark.committed
def test_speed(team, monkeypatch):
    for database in settings.DATABASES.values():
        monkeypatch.setitem(database, "CONN_MAX_AGE", None)
    short_id, agent = fill(team), Agent(team.member)
    Agent(team.teammate).edit("a.py")
    requests = {
        "Baseline: GET memories/ID": lambda: team.member.read(short_id),
        "start, with the brief": agent.start,
        "edit, of a shared file": lambda: agent.edit("a.py"),
        "tool": lambda: agent.fire("tool", tool="lore_search", arguments={"query": "pool"}),
        "prompt, less its retrieval": lambda: agent.prompt("Fix it"),
        "stop": agent.stop,
        "GET hooks": lambda: team.member.ok("GET", "hooks"),
        "The Activity page": lambda: team.member.visit("activity"),
    }
    monkeypatch.setattr(asking, "offer", lambda *args, **kwargs: SimpleNamespace(matches=[], text=""))
    spans = {label: [] for label in requests}
    for _ in range(ROUNDS):
        for label, request in requests.items():
            started = time.perf_counter()
            request()
            spans[label].append(time.perf_counter() - started)
    for label, taken in spans.items():
        print(f"{label:32}{median(taken) * 1000:6.0f} ms")
