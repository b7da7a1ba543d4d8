from datetime import timedelta

import jsonschema
import pytest
import time_machine
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from workspaces.models import Key

CONTRACT = "id title body why kind repo paths tags topic supersedes domain status trust author warnings"


def test_a_memory_has_the_fields_of_the_contract(team):
    response = team.member.api("POST", "memories", {"title": "Use pnpm", "body": "Not npm", "tags": ["js"]})
    memory = response.json()

    assert response.status_code == 201
    assert memory.keys() >= {*CONTRACT.split(), "created_at", "confirmed_at"}
    assert (memory["domain"], memory["status"], memory["trust"]) == ("engineering", "active", 0.5)
    assert len(memory["id"]) <= 12


def test_lists_filter_and_page(team):
    ids = [team.member.learn(f"Lesson {n}", tags=["even"] * (n % 2 == 0), repo="acme/shop") for n in range(5)]
    fix = team.member.learn("A fix", kind="fix")
    team.member.decide(ids[0], "retire")

    def listed(query):
        url, found = f"/api/v1/memories?limit=2&{query}", []
        while url:
            page = team.viewer.send("GET", url).json()
            found += [memory["id"] for memory in page["results"]]
            url = page["next"]
        return found

    assert listed("") == [fix, *reversed(ids)]
    assert listed("tag=even&status=active") == [ids[4], ids[2]]
    assert listed("repo=git@github.com:acme/shop.git&status=retired") == [ids[0]]
    assert listed("kind=fix&domain=engineering") == [fix]
    for wrong in ("status=gone", "domain=nowhere", "tag=%00", "cursor=cD1hYmM="):
        refusal = team.viewer.api("GET", f"memories?{wrong}")
        assert refusal.status_code == 400
        assert refusal.json()["field"] == wrong.partition("=")[0]


def test_bulk_keeps_the_order_and_is_findable_by_words_at_once(team):
    lessons = [{"title": title, "body": title} for title in ("Use pnpm", "Deploy daily", "Use pnpm")]

    first, second, third = team.member.ok("POST", "memories/bulk", {"memories": lessons})["ids"]

    assert first == third != second
    assert team.member.search("deploy") == [second]
    assert team.member.ok("GET", "status")["indexing"] == 2


def test_one_bad_item_stores_nothing_and_is_named(team):
    response = team.member.api(
        "POST", "memories/bulk", {"memories": [{"title": "a", "body": "b"}, {"title": "c"}]}
    )

    assert response.json()["detail"] == "memories[1]: body is required. Nothing was stored."
    assert team.member.ok("GET", "status")["memories"] == 0


@pytest.mark.parametrize(
    ("path", "body", "status", "named"),
    [
        ("memories", {"title": "t" * 201}, 400, "limit is 200"),
        ("memories", {"why": "w" * 2_001}, 400, "limit is 2,000"),
        ("memories", {"tags": list(map(str, range(21)))}, 400, "limit is 20"),
        ("memories", {"paths": list(map(str, range(51)))}, 400, "limit is 50"),
        ("memories/bulk", {"memories": [{}] * 501}, 400, "limit is 500"),
        ("search", {"query": "q" * 2**20}, 413, "1 MB"),
        ("memories/bulk", {"padding": "p" * 20 * 2**20}, 413, "20 MB"),
    ],
    ids=range(7),
)
def test_each_limit_is_named(team, path, body, status, named):
    response = team.member.api("POST", path, {"title": "t", "body": "b"} | body)

    assert response.status_code == status
    assert named in response.json()["detail"]


def test_a_query_just_under_the_request_limit_finds_a_term_in_its_middle(team):
    lesson = team.member.learn("ECONNRESET from the carrier means a stale keep-alive")
    noise = "line of an ordinary log 12345\n" * 16_000

    assert team.member.search(f"{noise}ECONNRESET\n{noise}") == [lesson]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_as_windows_saves_it_is_read(team, encoding):
    body = '{\r\n "title": "Café", "body": "one\\r\\ntwo"}'.encode(encoding)

    assert team.member.ok("POST", "memories", body)["id"] == team.member.learn("Café", "one\ntwo")


def test_a_correction_against_an_old_version_is_refused(team):
    lesson = team.member.learn("Use yarn")
    team.curator.ok("PATCH", f"memories/{lesson}", {"body": "Use pnpm", "version": 1})

    late = team.member.api("PATCH", f"memories/{lesson}", {"body": "Use bun", "version": 1})

    assert (late.status_code, team.member.read(lesson)["body"]) == (409, "Use pnpm")
    assert "Curator changed this memory" in late.json()["detail"]


def test_a_key_over_its_rate_is_told_when_to_return_and_others_go_on(team, settings):
    settings.RATE_LIMIT = 2
    with time_machine.travel(timezone.now().replace(second=45), tick=False):
        *allowed, refused = (team.member.api("GET", "status") for _ in range(3))

        assert [response.status_code for response in allowed] == [200, 200]
        assert (refused.status_code, refused["Retry-After"]) == (429, "15")
        assert team.member.rpc("ping").status_code == 429
        assert team.teammate.api("GET", "status").status_code == 200


def test_a_key_is_stored_hashed_notes_its_use_and_expires(team):
    holder = team.member.with_new_key(days=7)
    holder.ok("GET", "status")
    stored = Key.objects.filter(pk=holder.key.pk).values().get()

    assert holder.secret[5:-4] not in str(stored)
    assert stored["last_used_at"]
    with time_machine.travel(timezone.now() + timedelta(days=8)):
        assert "expired" in holder.api("GET", "status").json()["detail"]


def test_every_route_has_a_description_of_its_own(db):
    paths = Client().get("/api/v1/schema").json()["paths"]
    described = [
        one["description"].partition("Least role")[0] for path in paths.values() for one in path.values()
    ]

    assert all(described)
    assert len(set(described)) == len(described)


def test_the_schema_is_valid_and_describes_what_is_answered(team, tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yml")
    schema = Client().get("/api/v1/schema").json()
    lesson = team.member.learn("Use pnpm")
    team.teammate.react(lesson, "wrong")

    for method, path, body in (
        ("post", "search", {"query": "pnpm"}),
        ("get", "review", None),
        ("get", "status", None),
    ):
        described = schema["paths"][f"/api/v1/{path}"][method]["responses"]["200"]["content"][
            "application/json"
        ]
        jsonschema.validate(team.member.ok(method.upper(), path, body), described["schema"] | schema)
    assert "swagger" in Client().get("/api/v1/docs").text
