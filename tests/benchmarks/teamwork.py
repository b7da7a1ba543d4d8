"""The tokens that lists take, and the time of briefs and reads: pytest tests/benchmarks/teamwork.py -s"""

import json
import time
from statistics import median

import pytest
from django.conf import settings
from django.db import connections
from tokenizers import Tokenizer

from memories.demo.build import RUNS, TICKETS
from memories.embeddings.settings import chosen
from memories.models import Event, Kind, Memory
from memories.teamwork import agent_text, presence
from memories.teamwork.models import Ticket
from tests.benchmarks.client import lessons
from tests.teamwork.agents import REPO, Agent

pytest_plugins = ["tests.teamwork.conftest"]

SIZE = 100_000
ORIGINALS = 40
ROUNDS = 15


def test_tokens(team):
    """The same rows and fields as a table, and as JSON with and without its usual spaces."""
    tokenizer = Tokenizer.from_file(str(chosen().folder / "tokenizer.json")).compile()
    for title, kind, priority, repo, _ in TICKETS.values():
        team.member.ok("POST", "tickets", {"title": title, "type": kind, "priority": priority, "repo": repo})
    for _, _, branch, paths, _ in RUNS.values():
        agent = Agent(team.member, branch=branch, repo="sample/shop-api")
        agent.edit(*paths)
        agent.tool("lore_ticket", action="claim")
    with team.scope():
        lists = {
            "tickets": (agent_text.TICKET_FIELDS, list(map(agent_text.ticket_row, Ticket.objects.all()))),
            "working": (
                agent_text.PRESENCE_FIELDS,
                list(map(agent_text.presence_row, presence.with_tickets(presence.live()))),
            ),
        }
    for name, (fields, rows) in lists.items():
        objects = {name: [dict(zip(fields, map(str, row), strict=True)) for row in rows]}
        texts = [
            agent_text.table(name, fields, rows),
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
    """Copies of 40 memories: a third each in the agent's repository, in none, and in fifty others.

    Only those 40 are in the search's indexes, so the baseline is quicker than a real search at this size.
    Returns a query that finds one.
    """
    originals = list(lessons(ORIGINALS))
    team.teammate.ok("POST", "memories/bulk", {"memories": originals})
    team.work()
    written = "now() - mod(n * 7919, 115200) * interval '1 minute'"
    varied = {
        "id": "md5(n::text)::uuid",
        "short_id": "n::text",
        "fingerprint": "n::text",
        "repo": f"(ARRAY['{REPO}', '', 'acme/service-' || mod(n, 50)])[mod(n, 3) + 1]",
        "kind": f"(ARRAY{Kind.values})[mod(n, 5) + 1]",
        "pinned": "n <= 20",
        "people_helped": "(mod(n, 97) = 0)::int",
        "paths": "ARRAY(SELECT format('src/%s/%s.py', mod(n, 100), mod(n, 1000)) WHERE mod(n, 2) = 1)",
        "created_at": written,
        "written_at": written,
    }
    _copy(Memory, varied)
    _copy(Event, {"id": varied["id"], "memory_id": varied["id"], "created_at": written})
    connections["region"].cursor().execute("VACUUM ANALYZE")
    return originals[0]["title"]


def _copy(kind, varied):
    table, columns = kind._meta.db_table, [field.column for field in kind._meta.concrete_fields]
    values = [varied.get(column, column) for column in columns]
    connections["region"].cursor().execute(
        f"INSERT INTO {table} ({', '.join(columns)}) SELECT {', '.join(values)}"
        f" FROM (SELECT *, row_number() OVER () AS place FROM {table} LIMIT {ORIGINALS}) AS original"
        f" JOIN generate_series(1, {SIZE}::bigint) n ON mod(n / 15, {ORIGINALS}) + 1 = place"
    )


@pytest.mark.committed
def test_speed(team, monkeypatch):
    for database in settings.DATABASES.values():
        monkeypatch.setitem(database, "CONN_MAX_AGE", None)
    query, agent = fill(team), Agent(team.member)
    Agent(team.teammate).edit("a.py")
    requests = {
        "Baseline: POST search": lambda: team.member.search(query, repo=REPO),
        "GET brief": lambda: team.member.ok("GET", f"brief?repo={REPO}"),
        "Baseline: lore_search": lambda: team.member.tool("lore_search", query=query, repo=REPO),
        "lore_brief": lambda: team.member.full_tool("lore_brief", repo=REPO),
        "start, with the brief": agent.start,
        "read, of a file with memories": lambda: agent.read("src/9/9.py"),
        "GET hooks/anchors": lambda: team.member.ok("GET", f"hooks/anchors?repo={REPO}"),
        "edit, of a shared file": lambda: agent.edit("a.py"),
        "tool": lambda: agent.fire("tool", tool="lore_search", arguments={"query": "pool"}),
        "prompt": lambda: agent.prompt(query),
        "stop": agent.stop,
        "GET hooks": lambda: team.member.ok("GET", "hooks"),
        "The Activity page": lambda: team.member.visit("activity"),
    }
    spans = {label: [] for label in requests}
    for _ in range(ROUNDS):
        for label, request in requests.items():
            started = time.perf_counter()
            request()
            spans[label].append(time.perf_counter() - started)
    for label, taken in spans.items():
        print(f"{label:32}{median(taken) * 1000:6.0f} ms")
