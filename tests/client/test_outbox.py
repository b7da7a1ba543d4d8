"""A kept lesson arrives once, in its turn, and where it was meant to."""

import json

import pytest

from memories.client import outbox
from memories.client.server import Server
from tests.client.listeners import listening

KEY = "lore_sample_secret"
STORED = {"id": "aaaaaaaa", "outcome": "stored", "notices": [], "workspace": "other"}


def store(request):
    request.reply(STORED)


def fail(request):
    request.reply("<html>", status=503)


@pytest.fixture
def machine(machine, recorder):
    recorder.answer = fail
    return machine.log_in(recorder.url, KEY)


def come_back(recorder, answer=store):
    recorder.heard.clear()
    recorder.answer = answer


def titles(listener):
    return [one.json["title"] for one in listener.heard if one.path == "/api/v1/memories"]


def learn_by_tool(machine, **lesson):
    call = {"id": 1, "method": "tools/call", "params": {"name": "lore_learn", "arguments": lesson}}
    return json.loads(machine.lore("mcp", given=json.dumps(call)))["result"]


def test_two_senders_at_once_send_each_lesson_once(machine, recorder):
    def store_while_another_sends(request):
        recorder.answer = store
        machine.run("lore", "learn", "--retry")
        store(request)

    for title in ("Earlier", "Later"):
        machine.lore("learn", title, "--topic", "shop/tax")
    come_back(recorder, store_while_another_sends)
    machine.lore("learn", "--retry")

    assert titles(recorder) == ["Earlier", "Later"]


def test_a_lesson_does_not_overtake_an_earlier_one_of_its_topic(machine, recorder):
    machine.lore("learn", "First", "--topic", "shop/tax")
    come_back(recorder, lambda request: (fail if b"First" in request.body else store)(request))

    assert machine.answer("learn", "Second", "--topic", "shop/tax")["outcome"] == "kept"
    assert "earlier memory" in learn_by_tool(machine, title="Third", topic="Shop/Tax")["content"][0]["text"]
    assert machine.answer("learn", "Unrelated")["outcome"] == "stored"
    come_back(recorder)
    machine.lore("learn", "--retry")
    assert titles(recorder) == ["First", "Second", "Third"]


@pytest.mark.parametrize("folder", [".", "vendor/library"])
def test_a_lesson_from_before_the_login_waits_for_the_checkouts_server(machine, recorder, folder):
    come_back(recorder)
    machine.git("init", folder)
    with listening(store) as meant:
        pointer = machine.write(".lore.json", json.dumps({"url": meant.url, "workspace": "client"}))
        assert machine.run("sh", "-c", f"cd {folder} && lore learn Confidential").returncode == 1
        pointer.unlink()
        machine.lore("learn", "--retry")
        machine.log_in(meant.url, KEY, "client").answer("learn", "Next")

    assert (titles(recorder), titles(meant)) == ([], ["Confidential", "Next"])


def test_a_retry_with_another_workspaces_key_leaves_the_lesson(machine, recorder):
    machine.lore("learn", "Confidential")
    come_back(recorder)

    machine.lore("learn", "--retry", LORE_URL=recorder.url, LORE_KEY="lore_other")

    assert (titles(recorder), len(machine.kept("outbox"))) == ([], 1)


@pytest.mark.parametrize(("body", "tray"), [("Not found", "outbox"), ({"detail": "No domain."}, "refused")])
def test_only_teamlore_itself_can_refuse_a_lesson(machine, recorder, body, tray):
    recorder.answer = lambda request: request.reply(body, status=404)

    machine.run("lore", "learn", "Deploys freeze on Fridays")

    assert len(machine.kept(tray)) == 1


def test_an_agents_lesson_outlasts_a_revoked_key(machine, recorder):
    recorder.answer = lambda request: request.reply({"error": {"message": "Revoked."}}, status=401)

    assert learn_by_tool(machine, title="Kept")["isError"]
    assert [letter["lesson"]["title"] for letter in machine.kept("outbox")] == ["Kept"]


def test_an_agents_lesson_is_kept_for_the_repository_that_it_named(machine):
    learn_by_tool(machine, title="For all")
    learn_by_tool(machine, title="Elsewhere", repo="sample/other")

    assert [letter["lesson"] for letter in machine.kept("outbox")] == [
        {"title": "For all", "branch": "refunds", "commit": machine.commit},
        {"title": "Elsewhere", "repo": "sample/other"},
    ]


def test_two_lessons_in_one_tick_of_the_clock_are_both_kept(machine, monkeypatch):
    monkeypatch.setattr(outbox.home, "folder", lambda: machine.settings)
    monkeypatch.setattr(outbox.time, "time_ns", lambda: 1)

    for title in ("One", "Two"):
        outbox.keep({"title": title}, None)

    assert len(machine.kept("outbox")) == 2


def stumble_on_poison(request):
    if b"Poison" in request.body:
        request.reply({"detail": "Teamlore had an internal error."}, status=500)
    else:
        store(request)


def test_a_lesson_that_the_server_fails_on_holds_up_only_its_topic(machine, recorder):
    machine.lore("learn", "Poison", "--topic", "shop/tax")
    machine.lore("learn", "Same topic", "--topic", "shop/tax")
    machine.lore("learn", "Behind it")
    come_back(recorder, stumble_on_poison)

    machine.answer("learn", "New")
    machine.answer("learn", "Newer")

    assert titles(recorder) == ["Poison", "Behind it", "New", "Newer"]
    assert [letter["lesson"]["title"] for letter in machine.kept("outbox")] == ["Poison", "Same topic"]


@pytest.mark.parametrize(("status", "tray"), [(500, "refused"), (503, "outbox")])
def test_only_one_that_fails_for_good_is_set_aside(machine, recorder, monkeypatch, status, tray):
    monkeypatch.setattr(outbox.home, "folder", lambda: machine.settings)
    recorder.answer = lambda request: request.reply({"detail": "Not now."}, status=status)
    server = Server(recorder.url, KEY, "acme")
    outbox.keep({"title": "Kept"}, server)

    for _ in range(outbox.MOST_STUMBLES):
        outbox.retry(server)

    assert [letter["lesson"] for letter in machine.kept(tray)] == [{"title": "Kept"}]


def test_every_lesson_is_sent_with_a_members_rights(machine, recorder):
    learn_by_tool(machine, title="Kept")
    come_back(recorder)

    machine.answer("learn", "New")

    assert [one.json["as_member"] for one in recorder.heard] == [True, True]


def test_an_agents_lesson_waits_out_a_move(machine, recorder):
    closed = {"content": [], "isError": True, "_meta": {"teamlore/retryAfter": 10}}
    recorder.answer = lambda request: request.reply({"jsonrpc": "2.0", "id": 1, "result": closed})

    assert not learn_by_tool(machine, title="Kept")["isError"]
    assert [letter["lesson"]["title"] for letter in machine.kept("outbox")] == ["Kept"]
