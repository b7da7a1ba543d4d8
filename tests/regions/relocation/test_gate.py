"""What a closed gate refuses, and what goes on."""

import re

import pytest
from django.db import connections
from django.test.utils import CaptureQueriesContext

from memories.actions import bulk
from memories.models import Event
from tests.access.routes import all_routes
from tests.regions.relocation import everything
from tests.regions.relocation.moving import MARKER, held_in, run_until, start
from tests.teamwork.agents import Agent
from workspaces.regions.relocation import sides
from workspaces.regions.relocation.models import Stage
from workspaces.tenancy import scope

REPO = f"sample/{MARKER}"
DEMAND_THE_LOCK = """
    CREATE FUNCTION demand_the_lock() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        ASSERT EXISTS (
            SELECT FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'advisory' AND mode = 'ShareLock'
        ), 'A write to ' || TG_TABLE_NAME || ' went round the gate.';
        RETURN NULL;
    END $$
"""
WATCH = "CREATE TRIGGER watch BEFORE INSERT OR UPDATE OR DELETE ON {} EXECUTE FUNCTION demand_the_lock()"


def close(team):
    return run_until(start(team), Stage.COPYING)


@pytest.fixture
def watched(db):
    """Any statement that writes without having passed the gate fails, raw SQL and COPY too."""
    with connections["region"].cursor() as cursor:
        cursor.execute(";".join([DEMAND_THE_LOCK, *(WATCH.format(one.name) for one in sides.regional())]))
    yield
    connections["region"].cursor().execute("DROP FUNCTION demand_the_lock CASCADE")


@pytest.mark.committed
def test_every_feature_writes_through_the_gate_and_every_read_goes_on_when_it_is_closed(team, far, watched):
    everything.fill(team, MARKER)
    owner, question = team.owner, everything.QUESTION.format(marker=MARKER)
    lesson, *_ = found = owner.search(question)
    known, newcomer = Agent(owner, session=MARKER, repo=REPO), Agent(team.member, repo=REPO)
    known.fire("tool", tool="lore_search", arguments={"query": question})
    close(team)
    rows = held_in("region", team)

    assert owner.search(question) == found
    assert lesson in owner.tool("lore_search", query=question)
    assert lesson in team.member.full_tool("lore_recall", ids=[lesson])
    assert (
        lesson in owner.send("GET", f"/api/v1/brief?repo={REPO}", **{"Lore-Session": MARKER}).json()["text"]
    )
    assert lesson in known.start()
    assert lesson in newcomer.start()
    assert lesson in newcomer.prompt(question)
    assert known.run_id != newcomer.run_id
    assert f"src/{MARKER}.py" in newcomer.edit(f"src/{MARKER}.py")
    for event in ("subagent", "failure", "tool", "compact", "stop", "end"):
        for agent in (known, newcomer):
            agent.fire(event, text=question, tool="lore_search")
    assert lesson in owner.api("GET", "export").getvalue().decode()
    assert not refused_reads(team, lesson)
    assert held_in("region", team) == rows


def refused_reads(team, lesson):
    """Every GET that needs no other ids than these."""
    samples = {"workspace": team.workspace.slug, "short_id": lesson, "ticket_id": "T-1"}
    routes = [one for one in all_routes() if one.regex.startswith(("w/", "api/"))]
    paths = [one.address(samples) for one in routes if set(re.findall(r"<(\w+)>", one.regex)) <= set(samples)]
    assert len(paths) > 50
    key = {"Authorization": f"Bearer {team.owner.secret}"}
    return [path for path in paths if team.owner.browser.get(path, headers=key).status_code >= 500]


def test_every_door_tells_a_writer_to_try_again(team, far):
    lesson, draft = team.member.learn("Use pnpm"), {"title": "Deploy from main", "body": "Never by hand"}
    close(team)
    rows = held_in("region", team)

    for method, path, body in [
        ("POST", "memories", draft),
        ("POST", "memories/bulk", {"memories": [draft]}),
        ("PATCH", f"memories/{lesson}", draft),
        ("DELETE", f"memories/{lesson}", None),
        ("POST", f"memories/{lesson}/reactions", {"verdict": "helped"}),
        ("POST", f"memories/{lesson}/decisions", {"decision": "pin"}),
        ("POST", "tickets", draft),
        ("POST", "presence", {"task": "Deploying"}),
        ("POST", "imports?name=notes.md", b"# Notes\n\nDeploy from main."),
    ]:
        response = team.owner.api(method, path, body)
        assert (response.status_code, response["Retry-After"]) == (503, "10"), path
        assert "being moved" in response.json()["detail"]
    result = team.member.call("lore_learn", **draft)
    assert (result["isError"], result["_meta"]) == (True, {"teamlore/retryAfter": 10})
    assert "again in 10 seconds" in result["content"][0]["text"]
    page = team.member.submit("write", kind="fact", **draft).content.decode()
    assert "being moved" in page
    assert "Never by hand" in page
    # Without a form to give back, the page that is shown stays, and htmx puts the answer on it.
    reaction = {"verdict": "wrong", "note": "It is npm"}
    response = team.member.browser.post(team.url("react", lesson), reaction, headers={"HX-Request": "true"})
    assert response.status_code == 503
    assert "being moved" in response.json()["detail"]
    assert held_in("region", team) == rows


def test_other_workspaces_go_on_writing(team, rivals, far):
    close(team)

    assert rivals.member.learn("Use pnpm")


def test_the_gate_costs_a_transaction_one_statement(team):
    with team.scope(), CaptureQueriesContext(connections["region"]) as sent, scope.writing(), scope.writing():
        pass

    assert len([query for query in sent if "SAVEPOINT" not in query["sql"]]) == 1


def test_copy_outside_the_gate_raises(team):
    with team.scope(), pytest.raises(scope.ScopeError):
        bulk.copy([Event()])
