"""Faults that users of other memory products have met. Each test rules out one kind."""

import json
import re
from datetime import UTC, datetime

import pytest
import time_machine
from django.core import mail

from memories import tasks
from memories.embeddings.settings import chosen
from memories.validation.drafts import BODY_LIMIT
from tests.support.cast import at_once, later
from workspaces.actions.domains import create_domain
from workspaces.actions.workspaces import create_workspace


def ids_in(text):
    return re.findall(r"^\[(\w+)\]", text, re.MULTILINE)


def fill(team):
    for title in ("Use pnpm for installs", "Invoices round half to even", "The queue drains at night"):
        team.owner.learn(title)


def test_searching_an_empty_workspace_succeeds_and_invites_learning(team):
    assert "lore_learn" in team.member.tool("lore_search", query="how do we deploy")
    assert team.member.search("how do we deploy") == []


@pytest.mark.parametrize("with_encoder", [True, False])
def test_a_near_match_is_stored_and_the_writer_is_told(team, with_encoder, request):
    if not with_encoder:
        request.getfixturevalue("no_encoder")
    fill(team)
    first = team.member.learn("The staging gateway is 10.4.0.1")

    text = "The staging gateway is 10.4.9.1"
    second, *near = ids_in(team.member.tool("lore_learn", title=text, body=text))

    assert near == [first]
    assert {team.member.read(one)["status"] for one in (first, second)} == {"active"}


def test_a_negation_makes_neither_vanish(team):
    both = {team.member.learn("Retry on 503"), team.member.learn("Never retry on 503")}
    team.work()

    assert len(both) == 2
    assert set(team.member.search("retry on 503")) == both


@pytest.mark.committed
def test_the_same_text_from_twenty_connections_is_one_memory(team):
    member = team.member
    ids = at_once([lambda: member.learn("Run migrations before the deploy")] * 20)

    assert set(ids) == {member.learn("Run migrations before the deploy")}
    assert member.ok("GET", "status")["memories"] == 1


@pytest.mark.committed
def test_twenty_different_lessons_at_once_are_twenty_memories(team):
    member = team.member
    ids = at_once([lambda n=n: member.learn(f"Shard {n} is rebuilt weekly") for n in range(20)])

    assert len(set(ids)) == member.ok("GET", "status")["memories"] == 20


@pytest.mark.parametrize("damage", ["missing", "corrupt"])
def test_learning_goes_on_while_the_encoder_is_broken(team, no_encoder, damage):
    if damage == "corrupt":
        chosen().folder.mkdir()
        (chosen().folder / "model.onnx").write_bytes(b"not a model")
    lesson = team.member.learn("Invoices round half to even", "Finance wants banker's rounding for totals.")
    team.work()
    in_other_words = "billing amounts off by a cent"

    assert team.member.search("invoices") == [lesson]
    assert team.member.search(in_other_words) == []
    assert team.member.ok("GET", "status") == {"memories": 1, "indexing": 1, "search": "keywords"}

    no_encoder()
    team.work()

    assert team.member.search(in_other_words) == [lesson]
    assert team.member.ok("GET", "status") == {"memories": 1, "indexing": 0, "search": "hybrid"}


def test_one_topic_in_two_workspaces_is_two_memories(team, rivals):
    ours = team.member.learn("Deploys go out on Tuesdays", topic="ops/deploys")
    theirs = rivals.member.learn("Deploys go out on Tuesdays", topic="ops/deploys")
    before = rivals.member.read(theirs)

    assert team.member.learn("Deploys go out daily", topic="ops/deploys") == ours
    assert rivals.member.read(theirs) == before


def test_a_marker_in_one_workspace_shows_nowhere_in_another(team, rivals, settings):
    marker = "zanzibar"
    planted = rivals.member.learn(f"The {marker} gateway is 10.4.0.1", tags=[marker], repo=f"{marker}/app")
    rivals.teammate.react(planted, "wrong", marker)
    rivals.member.search(marker)
    rivals.work()
    owner = team.owner

    learned = owner.ok(
        "POST", "memories", {"title": "The gateway is 10.4.9.1", "body": "The gateway is 10.4.9.1"}
    )
    team.member.react(learned["id"], "outdated")
    team.work()
    settings.SENDS_MAIL = True
    with later(days=8):
        tasks.tidy_up()
    shown = [
        json.dumps(learned),
        *(owner.api("GET", path).text for path in ("memories", "review", f"memories?tag={marker}")),
        *(owner.tool("lore_search", query=query) for query in (marker, planted, "the gateway")),
        *(owner.visit(page).text for page in ("overview", "memories", "review", "activity")),
        owner.visit("memories", q="gateway").text,
        *(message.body for message in mail.outbox if message.to == [owner.user.email]),
    ]

    assert len(shown) == 13
    assert [text for text in shown if marker in text or planted in text] == []
    assert owner.ok("GET", "status")["memories"] == 1
    assert marker in rivals.owner.visit("memories").text


def test_erasing_a_whole_domain_leaves_other_domains_and_workspaces_whole(team, rivals):
    create_domain(name="Support", actor=team.owner.actor)
    text = "Refunds take five days"
    erased, kept = (team.member.learn(text, domain=domain) for domain in ("engineering", "support"))
    theirs = rivals.member.learn(text)

    for memory in team.owner.ok("GET", "memories?domain=engineering")["results"]:
        team.owner.api("DELETE", f"memories/{memory['id']}")

    assert team.member.api("GET", f"memories/{erased}").status_code == 404
    assert team.member.search("refunds") == [kept]
    assert rivals.member.search("refunds") == [theirs]


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("数据库连接池耗尽时需要重启服务", "连接池"),
        ("デプロイの前にキャッシュを削除してください", "キャッシュ"),
        ("배포하기 전에 캐시를 삭제해야 합니다", "캐시"),
        ("Перед выкладкой очистите очереди сообщений", "очередь"),
        ("Le café API renvoie des erreurs", "cafe"),
    ],
)
@pytest.mark.parametrize("with_encoder", [True, False])
def test_other_scripts_are_found(team, text, query, with_encoder, request):
    if not with_encoder:
        request.getfixturevalue("no_encoder")
    fill(team)
    for other in (
        "日志文件每天轮换一次",
        "ログは毎日保存されます",
        "로그는 매일 저장됩니다",
        "Журналы хранятся год",
    ):
        team.owner.learn(other)
    lesson = team.member.learn(text)

    assert team.member.search(query)[0] == lesson


def test_workspaces_named_in_other_scripts_get_usable_distinct_addresses(team):
    names = ["開発", "Команда", "開発", "!!!"]
    workspaces = [create_workspace(name, owner=team.owner.user) for name in names]

    assert len({workspace.get_absolute_url() for workspace in workspaces}) == 4
    for workspace in workspaces:
        assert workspace.name in team.owner.browser.get(workspace.get_absolute_url()).text


@pytest.mark.parametrize("query", ["C:\\Temp\\", "don't", '"(', "a & !b", "%", "%s", "the of and", "\\", "'"])
def test_odd_queries_are_no_error(team, query):
    fill(team)

    assert not team.member.call("lore_search", query=query)["isError"]
    assert team.member.visit("memories", q=query).status_code == 200


@pytest.mark.parametrize(
    ("identifier", "look_alike", "part"),
    [
        ("Retry-After-Ms", "ms after a retry", "retry"),
        ("List<String>", "a string list", "String"),
        ("C:\\Temp\\", "temp files of C", "temp"),
        ("getUserById", "get a user by id", "user"),
        ("src/billing/tax.py", "tax billing in src py", "tax.py"),
    ],
)
def test_identifiers_match_whole_and_by_their_parts(team, no_encoder, identifier, look_alike, part):
    fill(team)
    exact = team.member.learn("A quirk", f"Mind {identifier} here.")
    team.member.learn("A quirk", f"Mind {look_alike} here.")

    assert team.member.search(identifier)[0] == exact
    assert exact in team.member.search(part)


def test_a_body_at_the_limit_is_found_by_its_last_fact_and_one_character_more_is_refused(team):
    fill(team)
    fact = "\nThe warehouse scanner only accepts barcodes printed in landscape."
    body = ("We went through the release checklist and noted nothing new. " * 300)[
        : BODY_LIMIT - len(fact)
    ] + fact
    lesson = team.member.learn("Notes from the site visit", body)
    team.work()

    assert team.member.search("label orientation for the stockroom bar code reader")[0] == lesson
    assert fact.strip() in team.member.tool("lore_search", query="scanner barcodes")
    refusal = team.member.call("lore_learn", title="Too long", body=body + "!")
    assert refusal["isError"]
    assert "16,001 characters; the limit is 16,000" in refusal["content"][0]["text"]


@pytest.mark.parametrize("separator", ["\n", " "])
def test_the_question_after_a_long_log_counts(team, separator):
    fill(team)
    team.owner.learn("Workers log a heartbeat", "Each worker writes an INFO line when a job finishes.")
    lesson = team.member.learn("Thumbnails need the libvips package", "Without it, image resizing crashes.")
    log = separator.join(f"2026-03-01 10:00:{n:02} INFO request served in {n + 11} ms" for n in range(66))

    assert len(log) > 3_000
    assert lesson in team.member.search(f"{log}{separator}why does making small picture previews crash?")[:2]


@pytest.mark.parametrize(("tags", "expected"), [('["a","b"]', ["a", "b"]), ("a, b", ["a", "b"]), (None, [])])
def test_arguments_in_the_shapes_that_clients_send_are_understood(team, tags, expected):
    fill(team)
    [lesson] = ids_in(team.member.tool("lore_learn", title="Use pnpm 9", body="Older ones fail", tags=tags))[
        :1
    ]

    assert team.member.read(lesson)["tags"] == expected
    assert len(ids_in(team.member.tool("lore_search", query="pnpm", limit="1"))) == 1
    assert "helped" in team.teammate.tool("lore_react", id=f"[{lesson}]", verdict="Helped")


@pytest.mark.parametrize(("odd", "kept"), [("\x00", ""), ("\ud800", ""), ("<|endoftext|>", "<|endoftext|>")])
def test_odd_characters_in_any_text_leave_the_rest(team, odd, kept):
    text = f"left{odd}right"
    fields = dict.fromkeys(["title", "body", "why", "repo", "topic"], text) | {
        "tags": [text],
        "paths": [text],
    }
    [lesson] = ids_in(team.member.tool("lore_learn", **fields))
    team.teammate.tool("lore_react", id=lesson, verdict="wrong", note=text)
    team.work()

    stored = team.member.read(lesson)
    assert {name: stored[name] for name in fields} == json.loads(
        json.dumps(fields).replace(json.dumps(odd)[1:-1], kept)
    )
    assert stored["warnings"][0]["detail"].endswith(f"left{kept}right")
    assert team.member.learn(**fields) == lesson
    assert team.member.search(f"{text} please", repo=text) == [lesson]


def test_tool_schemas_are_plain(team):
    create_domain(name="Support", actor=team.owner.actor)
    tools = team.member.rpc("tools/list").json()["result"]["tools"]
    properties = [one for tool in tools for one in tool["inputSchema"]["properties"].values()]

    assert not re.search(r"anyOf|oneOf|allOf|\$ref", json.dumps(tools))
    assert [one["items"] for one in properties if one["type"] == "array"] == [{"type": "string"}] * 5


def test_times_carry_an_offset_and_the_day_is_the_readers(team):
    with time_machine.travel(datetime(2030, 3, 5, 23, 0, tzinfo=UTC)):
        lesson = team.member.learn("Use pnpm")
    with time_machine.travel(datetime(2030, 3, 6, 3, 0, tzinfo=UTC)):
        in_utc = team.member.visit("activity").text
        team.member.browser.cookies["teamlore_zone"] = "America%2FRegina"
        six_hours_west = team.member.visit("activity").text
        stored = team.member.read(lesson)

    assert "yesterday" in in_utc.lower()
    assert "yesterday" not in six_hours_west.lower()
    assert "17:00" in six_hours_west
    assert all(datetime.fromisoformat(stored[name]).tzinfo for name in ("created_at", "confirmed_at"))


@pytest.mark.parametrize(
    "address",
    [
        "git@github.com:Acme/Shop.git",
        "ssh://git@github.com:22/acme/shop.git",
        "https://deploy:hunter2@github.com/acme/shop.git",
        "https://github.com/acme/shop/tree/main/src",
        "github.com/acme/shop",
        "/home/dev/shop/.claude/worktrees/fix-tax",
        "/home/dev/shop/.git/worktrees/fix-tax",
        "C:\\work\\shop\\",
    ],
)
def test_a_repository_has_one_name(team, address):
    first = team.member.learn("Use pnpm", repo="acme/shop")

    assert team.member.learn("Use pnpm", repo=address) == first
    assert team.member.read(first)["repo"] == "acme/shop"
