"""The console gives what an agent gets, and only a write leaves a trace."""

import pytest

from memories.console import calls
from memories.models import Search
from memories.teamwork.models import Presence, Run
from tests.support.forms import OpenForm, document, open_form, words_on
from tests.teamwork.agents import ABOUT_POOL, POOL, POOL_BODY, REPO, Agent
from workspaces.actions.domains import create_domain


def run(person, call, button="Run", **typed):
    return open_form(person, button, "console", call=call).send(key=person.key.pk, **typed)


def told(page):
    return "".join(document(page).xpath("//pre[@id='told']/text()"))


@pytest.fixture
def pool(team):
    memory = team.teammate.learn(POOL, POOL_BODY, repo=REPO, kind="convention", paths=["db/pool.py"])
    team.teammate.learn("Invoices round half to even")
    team.work()
    return memory


def test_tools_and_hooks_answer_as_they_answer_an_agent_and_leave_no_trace(team, pool):
    search = run(team.member, "lore_search", query=ABOUT_POOL, repo=REPO)
    hooks = [run(team.member, "prompt", text=ABOUT_POOL, repo=REPO), run(team.member, "start", repo=REPO)]
    read = run(team.member, "read", paths="db/pool.py", repo=REPO)

    with team.scope():
        assert not any(model.objects.exists() for model in (Search, Run, Presence))
    assert told(search) == team.member.tool("lore_search", query=ABOUT_POOL, repo=REPO)
    assert told(hooks[1]) == Agent(team.member).start()
    assert told(hooks[0]) == Agent(team.member).prompt()
    assert told(read) == Agent(team.member).read("db/pool.py")
    for page in (search, hooks[0], read):
        assert f"[{pool}]" in told(page)
    assert f"About {-(-len(told(search).encode()) // 4)} tokens" in words_on(search)
    assert "Same repository +" in words_on(search)
    assert "stays silent" in words_on(run(team.member, "prompt", text="Thank you, that is all"))


def test_every_call_has_a_form_and_answers(team, no_encoder):
    for call in (call for group in calls.on_offer(team.owner.actor).values() for call in group):
        typed = {name: call.properties[name].get("enum", ["x"])[0] for name in call.required}
        page = run(team.owner, call.name, "Write for real" if call.is_write else "Run", **typed)
        assert "What the agent gets" in words_on(page), call.name


def test_a_write_is_marked_as_real_and_is(team, no_encoder):
    page = run(team.member, "lore_learn", "Write for real", title="Use pnpm", body="Not yarn")

    assert "This write is real" in words_on(page)
    assert team.viewer.read(told(page)[1:9])["client"] == "console"


def test_it_has_the_rights_and_domains_of_the_key_which_must_be_ones_own(team, no_encoder):
    other = create_domain(name="Ops", actor=team.owner.actor)
    team.teammate.learn("The zanzibar gateway")
    narrow = team.member.with_new_key(domains=[other], can_write=False)

    assert "gateway" not in run(narrow, "lore_search", query="zanzibar").text
    assert "read-only" in told(run(narrow, "lore_learn", "Write for real", title="A", body="B"))
    borrowed = open_form(team.member, "Run", "console").send(key=team.owner.key.pk, query="zanzibar")
    assert told(borrowed) == ""


def test_one_step_teaches_the_memory_that_was_missed(team, pool):
    question = "the wombat sulks after a rollout"
    missed = run(team.member, "lore_search", query=question)
    assert pool in team.member.visit("right_memories", find="psycopg").text

    taught = OpenForm(team.member, missed, "Run").send(teach=pool)
    team.work()

    assert taught.context["result"].hits[0].memory.short_id == pool
    (first, *_) = team.teammate.ok("POST", "search", {"query": "wombat sulking after the rollout"})["results"]
    assert (first["id"], first["weak"]) == (pool, False)
