"""What comes first, what is marked weak, and what nobody's filters or access may cost."""

import re

import pytest
from django.db import connections

from memories import tasks
from memories.actions.move import move
from memories.conflicts import detect
from memories.models import Memory
from memories.search import candidates, corpus_stats, hnsw, relevance, sql
from memories.search.models import Census
from tests.teamwork.agents import Agent
from workspaces.actions.domains import create_domain
from workspaces.actions.workspaces import erase_workspace
from workspaces.tenancy import scope

TRACE = """Traceback (most recent call last):
  File "/srv/app/api/views.py", line 212, in post
    order = create_order(request.data)
  File "/srv/app/billing/ledger.py", line 88, in post_entry
    cursor.execute(statement)
psycopg.errors.SerializationFailure: could not serialize access due to concurrent update
"""


def load(person, lessons, **fields):
    memories = [{"title": title, "body": body, **fields} for title, body in lessons]
    return person.ok("POST", "memories/bulk", {"memories": memories})["ids"]


def hits(person, query, **fields):
    return person.ok("POST", "search", {"query": query, **fields})["results"]


def offered(person, prompt):
    return re.findall(r"(?m)^\[(\w+)\]", Agent(person).prompt(prompt))


def shards(count):
    return [(f"Shard {n}", f"Replica {n} is rebuilt {'weekly' if n % 7 else 'daily'}") for n in range(count)]


@pytest.mark.parametrize("form", ["ERR_40{}2", "TS23{}5", "src/pay{}/retry.py", "40{}1"])
def test_a_code_or_a_path_beats_its_look_alikes(team, form):
    ids = load(team.member, [(f"Checkout fails with {form.format(n)}", "Clear the cart.") for n in range(4)])
    team.work()

    assert [team.teammate.search(f"checkout {form.format(n)}")[0] for n in range(4)] == ids


def test_a_pasted_trace_finds_its_lesson(team):
    lessons = [
        ("Retry ledger writes", "SerializationFailure in post_entry means two postings raced; retry it."),
        ("Validate orders in the view", "create_order trusts request.data, so check it in api/views.py."),
        ("Close cursors", "A cursor left open in a task holds its connection."),
    ]
    ids = load(team.member, lessons)
    team.work()

    assert team.teammate.search(TRACE)[0] == ids[0]


def test_a_memory_about_the_askers_path_is_preferred(team):
    web, api = (
        team.member.learn(f"Rebuild the types after a change ({place})", paths=[f"{place}/"])
        for place in ("web", "api")
    )

    assert team.member.search("rebuild types", paths=["web/app.ts"]) == [web, api]
    assert team.member.search("rebuild types", paths=["api/main.py"]) == [api, web]


def test_near_copies_leave_room_for_something_else(team):
    advice = "The nightly export times out when the warehouse is busy, so start it again after ten minutes"
    copies = load(team.member, [("The nightly export times out", f"{advice} (run {n}).") for n in range(70)])
    other = team.member.learn("Exports need a longer timeout", "Pass --timeout 900 to the export job.")
    team.work()

    found = team.teammate.search("nightly export times out")

    assert len(found) == 5
    assert found.index(other) <= 2
    assert set(found) - {other} < set(copies)


def test_what_is_only_loosely_related_is_weak_and_never_offered(team):
    lesson = team.member.learn("Refund events can arrive before the charge", "Fetch the payment each time.")

    assert [hit["weak"] for hit in hits(team.teammate, "charge the laptop battery overnight")] == [True]
    assert offered(team.teammate, "charge the laptop battery overnight") == []
    assert [hit["weak"] for hit in hits(team.teammate, "refund arrives before its charge")] == [False]
    assert offered(team.teammate, "a refund event arrived before its charge, fix that") == [lesson]


@pytest.mark.parametrize("sentence", ["The gateway needs care. ", "网关 gateway 需要小心处理。"])
def test_an_answer_stays_within_its_tokens(team, no_encoder, sentence):
    lessons = [(f"Gateway {n} " + "x" * 150, sentence * 500) for n in range(5)]
    load(team.member, lessons, why=sentence * 80)

    answer = team.teammate.tool("lore_search", query="gateway")

    assert answer.count("\n[") == 5
    assert 800 < len(answer.encode()) / 4 <= 1_500


def test_the_earlier_forms_of_one_lesson_leave_room_for_others(team, no_encoder):
    other, last = team.member.learn("The gateway is slow on Mondays, and nobody knows why that is"), ""
    for n in range(25):
        last = team.member.learn(f"Gateway {n}", supersedes=last)

    assert team.member.search("gateway") == [last, other]


def test_a_few_long_memories_leave_room_for_a_short_one(team, monkeypatch):
    monkeypatch.setattr(relevance, "NEAREST", 2)
    load(team.member, [("Refunds come late", "Refund events can arrive before the charge. " * 90)])
    short = team.member.learn("Reimbursement notifications are unordered")
    team.work()

    assert short in team.member.search("refund events arrive before the charge", limit=2)


def test_a_census_changes_no_score_by_words(team, no_encoder):
    load(team.member, shards(60))
    before = [hit["score"] for hit in hits(team.member, "shard 14 daily")]

    tasks.catch_up()

    with team.scope():
        assert Census.objects.get().documents == 60
    assert [hit["score"] for hit in hits(team.member, "shard 14 daily")] == before
    assert before[0] > before[1]


def test_a_domain_that_one_cannot_read_changes_no_score(team):
    create_domain(name="Secret", is_restricted=True, members=[team.owner.membership], actor=team.owner.actor)
    team.member.learn("Replica lag shows in the shard dashboard")
    before = hits(team.member, "shard replica lag")

    load(team.owner, shards(60), domain="secret")
    tasks.catch_up()

    assert hits(team.member, "shard replica lag") == before


def test_a_moved_memory_is_still_found_by_its_words(team, no_encoder):
    target = create_domain(name="Support", actor=team.owner.actor)
    lesson = team.member.learn("Vouchers expire after a year")
    with scope.enter(team.owner.actor) as actor:
        move(Memory.objects.all(), target, actor=actor)

    assert team.member.search("voucher", domain="support") == [lesson]


@pytest.mark.committed
def test_beside_a_graph_nothing_is_lost_to_filters_access_or_retiring(team, monkeypatch):
    monkeypatch.setattr(hnsw, "LARGE", 100)
    monkeypatch.setattr(detect, "MOST_JUDGED", 0)
    create_domain(name="Support", actor=team.owner.actor)
    retired = load(team.member, shards(120))
    kept = team.member.learn("Standby databases get recreated each night", tags=["ops"])
    small = team.member.learn("Copies of the data are remade every day", domain="support")
    team.work()
    with team.scope(), scope.writing():
        Memory.objects.filter(short_id__in=retired[1:]).update(status="retired")
    query = "shard replica rebuilt daily"

    def graph_scans():
        with team.scope():
            sql.rows("SELECT pg_stat_force_next_flush()")
            return sql.rows("SELECT idx_scan FROM pg_stat_user_indexes WHERE indexrelname ^@ 'graph_'")

    before = graph_scans()
    assert set(team.member.search(query)) == {retired[0], kept, small}
    assert graph_scans() > before
    assert team.member.search(query, domain="support") == [small]
    for few in (0, 5_000):
        monkeypatch.setattr(candidates, "FEW", few)
        rows = team.member.visit("memories", q=query, tag="ops", status="any").context["rows"]
        assert [match.memory.short_id for match, _ in rows] == [kept]

    erase_workspace(team.workspace)
    with connections["region"].cursor() as cursor:
        cursor.execute("SELECT FROM pg_class WHERE relname ^@ 'graph_'")
        assert cursor.rowcount == 0


def test_a_curator_is_shown_why(team):
    team.member.learn("The gateway answers ERR_4012 when the token is old")

    exact, loose = (team.curator.visit("memories", q=one).text for one in ("code:ERR_4012", "gateway token"))

    assert ("Exact identifier" in exact, "Exact identifier" in loose, "Why here" in loose) == (
        True,
        False,
        True,
    )
    assert "Why here" not in team.member.visit("memories", q="gateway token").text


def test_one_lesson_leaves_counting_a_large_domain_to_the_sweep(team, monkeypatch):
    def counted():
        with team.scope():
            return Census.objects.get().documents

    monkeypatch.setattr(corpus_stats, "WORTH_COUNTING", 2)
    monkeypatch.setattr(corpus_stats, "SLIGHT", 1)
    for title in ("Use pnpm", "Deploy on Tuesdays"):
        team.member.learn(title)
    team.work()
    team.member.learn("Invoices round half to even")

    team.work()
    assert counted() == 2
    tasks.catch_up()
    assert counted() == 3


def test_a_memory_is_found_under_a_symptom_that_its_text_does_not_mention(team):
    text = {"title": "Raise ulimit for the indexer", "body": "Set nofile to 65536 in its unit file."}
    for title in ("Search results are cached for an hour", "Results pages show twenty products"):
        team.member.learn(title)
    stored = team.member.learn(**text, symptoms=["New products stop appearing in the catalogue overnight"])
    team.work()

    assert team.viewer.search("fresh items are missing from the shop listing")[0] == stored
    assert team.viewer.read(stored)["body"].endswith(
        "Symptoms:\n- New products stop appearing in the catalogue overnight"
    )
