"""Puts a marker through every feature, by the real doors, so that each regional table has a row.

With the standing cast: `fill(team, marker)`. Against a running server: `fill_remotely(owner, slug, marker)`.
"""

import hashlib
import json
from datetime import timedelta

import httpx2
import time_machine
from django.db import connections
from django.utils import timezone

from memories import tasks
from memories.curation.models import SavedView
from memories.insights import gaps, rollup
from memories.review.models import SecretScan
from memories.search import corpus_stats
from workspaces.models import Workspace
from workspaces.regions.relocation import sides
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

QUESTION = "why does the {marker} gateway drop idle connections"
THINGS = ["kiln", "ferry", "orchard", "violin", "glacier", "bakery", "telescope"]
NOTES = ["inventory", "history", "colours", "visitors", "budget", "timetable", "insurance", "cleaning"]


def fill(team, marker):
    def send(method, path, body):
        response = team.owner.send(method, path, body)
        assert response.status_code < 300, (path, response.content)
        return response.json()

    use_every_feature(send, marker)
    team.work()
    settle(team.workspace.slug)


def fill_remotely(owner, slug, marker):
    """`owner` is a `tests.support.remote.Remote`."""

    def send(method, path, body):
        content = body if isinstance(body, bytes) else json.dumps(body)
        headers = owner.headers | {"Content-Type": "application/json"}
        response = httpx2.request(
            method, owner.server.url + path, content=content, headers=headers, timeout=120
        )
        assert response.is_success, (path, response.text)
        return response.json()

    use_every_feature(send, marker)
    owner.wait_until_indexed()
    result = owner.server.run("shell", "-c", f"from {__name__} import settle; settle({slug!r})")
    assert result.returncode == 0, result.stderr


def use_every_feature(send, marker):
    """In an empty workspace. `send(method, path, body)` acts as its owner, and returns the answer's JSON."""

    def post(route, **body):
        return send("POST", f"/api/v1/{route}", body)

    repo = f"sample/{marker}"
    post("search", query=QUESTION.format(marker=marker))
    lesson = _learn_and_curate(post, marker, repo)
    _sync(send, post, marker, repo)
    _work_as_an_agent(send, post, marker, repo)
    post("tickets", title=f"Mend the {marker}", body=marker, repo=repo, comment=marker, memories=[lesson])
    rates = {"input": 1, "cached": 0.1, "output": 5}
    send("PUT", "/api/v1/prices", {"per_memory": 0.01, "models": {marker: rates}})
    post("holdout", percent=5)
    for name, preview in [("kept", "false"), ("previewed", "true")]:
        notes = f"# Notes {name} on the {marker}\n\nThe {name} {marker} ledger is closed on Fridays.".encode()
        send("POST", f"/api/v1/imports?name={marker}-{name}.md&preview={preview}", notes)


def settle(slug):
    """What the sweeps do within half an hour. It fails if a table is then still without a row."""
    workspace = Workspace.objects.get(slug=slug)
    with scope.enter(Actor.system(workspace)), time_machine.travel(timezone.now() + timedelta(minutes=30)):
        assert not tasks.unfinished().exists()
        corpus_stats.recount()
        for job in (rollup.roll_some, gaps.group_some, gaps.check_some):
            while job():
                pass
        with scope.writing():
            # A migration asks for it, and the worker ends it with its row.
            SecretScan.objects.create()
            # Only the pages make one.
            SavedView.objects.create(
                name=slug, filters={"tag": slug}, domain_ids=list(scope.current().domains)
            )
        empty = [name for name, rows in rows_in(scope.database().alias, workspace).items() if not rows]
    assert not empty, f"No feature in {__name__} has put a row into: {', '.join(empty)}"


def rows_in(alias, workspace):
    """The workspace's rows in each regional table of a database, as text."""
    found = {}
    with connections[alias].cursor() as cursor:
        for table in sides.regional():
            cursor.execute(
                f"SELECT row::text FROM {table.name} AS row WHERE workspace_id = %s ORDER BY id",
                [workspace.pk],
            )
            found[table.name] = [text for (text,) in cursor.fetchall()]
    return found


def _learn_and_curate(post, marker, repo):
    about = {"why": marker, "repo": repo, "tags": [marker], "paths": [f"src/{marker}.py"], "branch": marker}
    # Under the repository's bare name, which is merged into the whole one as soon as that is heard.
    old = post(
        "memories", title=f"The {marker} gateway is flaky", body=f"Restart the {marker}.", repo=marker
    )["id"]
    lesson = post(
        "memories",
        title=f"The {marker} gateway drops idle connections",
        body=f"The {marker} gateway drops connections idle for a minute.\n\tSend \\ keepalives: 接続.",
        topic=f"{marker}/gateway",
        supersedes=old,
        **about,
    )["id"]
    # Enough for a census.
    many = [{"title": f"{note} of the {thing}", "body": marker} for thing in THINGS for note in NOTES]
    doubted, *_ = post("memories/bulk", memories=many)["ids"]
    post("search", query=f"{marker} gateway idle connections dropped")
    post(f"memories/{lesson}/reactions", verdict="helped", note=marker)
    post(f"memories/{doubted}/reactions", verdict="wrong", note=marker)
    post(f"memories/{lesson}/decisions", decision="pin")
    post("decisions", ids=[doubted], decision="tag", add=[marker])
    post(f"memories/{lesson}/comments", text=marker)
    return lesson


def _sync(send, post, marker, repo):
    digest = hashlib.sha1(marker.encode()).hexdigest()
    where = {"repo": repo, "branch": "main", "commit": digest, "committed_at": "2024-01-01T00:00:00Z"}
    said = f"`retry_{marker}` belongs in src/retry.py"
    memory = post("memories", title=said, body=said, repo=repo, branch=f"retry-{marker}")["id"]
    post("sync", files={f"src/{marker}.py": digest}, **where)
    post(f"memories/{memory}/reactions", verdict="outdated")
    [seen] = [
        one["seen"]
        for one in send("GET", f"/api/v1/chores?repo={repo}", None)["items"]
        if one["memory"]["id"] == memory
    ]
    post(f"memories/{memory}/assessment", verdict="unsure", explanation=marker, commit=digest, seen=seen)


def _work_as_an_agent(send, post, marker, repo):
    where = {"repo": repo, "branch": f"fix-{marker}"}
    session = {"client": "claude", "session": marker, "model": marker, **where}
    call = {"name": "lore_search", "arguments": {"query": f"{marker} gateway keepalives"}}
    post("hooks", event="start", fresh=True, **session)
    post("hooks", event="prompt", text=f"Mend the {marker} gateway", **session)
    post("hooks", event="tool", tool=call["name"], arguments=call["arguments"], **session)
    send("POST", "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
    post("hooks", event="edit", paths=[f"src/{marker}.py"], **session)
    post("presence", task=f"Mending the {marker}", **where)
    post("outcomes", outcome="pass", **where)
