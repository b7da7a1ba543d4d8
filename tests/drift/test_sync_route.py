import gzip
import json

import pytest

from memories.drift.models import Entry
from memories.repositories import actions
from memories.repositories.models import Repository
from tests.drift.listings import anchors, learn, object_id
from workspaces.errors import Denied


def test_syncing_takes_a_member_with_a_key_that_writes(team, shop):
    callers = [team.viewer, team.member.with_new_key(can_write=False), team.teammate]
    assert [one.api("GET", "sync?repo=acme/shop").status_code for one in callers] == [403, 403, 200]
    assert [one.api("POST", "sync", shop.listing()).status_code for one in callers] == [403, 403, 200]


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *(("repo", ""), ("branch", None), ("commit", "abc"), ("committed_at", "soon"), ("committed_at", 5)),
        *(("files", ["a.py"]), ("files", {"a.py": "text"}), ("renames", {"a": 1}), ("relation", "near")),
        *(("ancestors", "abc"), ("sketches", {"a": "0:00"})),
    ],
)
def test_a_bad_field_is_named(team, shop, field, value):
    response = team.member.api("POST", "sync", shop.listing(**{field: value}))
    assert (response.status_code, response.json()["field"]) == (400, field)


def test_a_gzipped_body_must_be_whole_and_unpack_within_the_limit(team, shop):
    def send(body):
        return team.member.send("POST", "/api/v1/sync", body, **{"Content-Encoding": "gzip"}).json()

    packed = gzip.compress(json.dumps(shop.listing()).encode())
    assert "cut short" in send(packed[:-9])["detail"]
    assert "not gzip" in send(b"{}")["detail"]
    assert "64 MB" in send(gzip.compress(b" " * 65 * 2**20, compresslevel=1))["detail"]
    assert send(packed)["files"] == 5


def test_a_sync_that_was_overtaken_must_begin_again(team, shop):
    slow = shop.listing(commit=object_id("slow"))
    shop.sync()
    assert team.member.api("POST", "sync", slow).status_code == 409


def test_another_branch_changes_nothing(team, shop):
    memory = learn(team.member, "src/cart.py")
    answer = team.member.ok("POST", "sync", shop.listing(branch="experiment", files={}))
    assert (answer["ignored"], team.member.warnings(memory)) == (
        "The main branch is main, not experiment.",
        [],
    )


def test_an_admin_forgets_a_repository_with_its_warnings_and_leaves_no_name_in_the_audit(team, shop):
    memory = learn(team.member, "src/cart.py")
    shop.sync(delete=["src/cart.py"])
    with team.scope():
        with pytest.raises(Denied):
            actions.forget_repository(Repository.objects.get(), actor=team.curator.actor)
        actions.forget_repository(Repository.objects.get(), actor=team.admin.actor)
        assert not Entry.objects.exists()
    assert (team.member.queue(), anchors(team, memory)) == ([], [])
    assert "shop" not in team.workspace.audit.get(action="repository.forgotten").subject
