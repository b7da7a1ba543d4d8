"""A change to a selection touches exactly what was shown, and can be undone."""

import csv
import io

import pytest

from memories.curation import api, bulk, tasks, views
from tests.curation.lists import change, everything, fill, finished, over_rest, shown, ticks, undo
from tests.support import broker
from tests.support.cast import said
from tests.support.forms import open_form, words_on
from workspaces.actions.domains import change_domain
from workspaces.actions.keys import revoke_key
from workspaces.actions.members import change_role
from workspaces.models import Role


@pytest.fixture
def slowly(monkeypatch):
    """Two memories a batch, and one batch a request."""
    monkeypatch.setattr(bulk, "BATCH", 2)
    monkeypatch.setattr(views, "AT_ONCE", 0)
    monkeypatch.setattr(api, "AT_ONCE", 0)


def state(team):
    memories = team.curator.ok("GET", "memories")["results"]
    return {
        one["id"]: [one[name] for name in ("status", "tags", "pinned", "standing", "domain")]
        for one in memories
    }


@pytest.mark.parametrize(
    ("decision", "fields", "place", "value"),
    [
        ("retire", {}, 0, "retired"),
        ("tag", {"add": "new, Other", "remove": "OLD"}, 1, ["new", "Other"]),
        ("pin", {}, 2, True),
        ("verify", {}, 3, "verified"),
        ("move", {"domain": "secret"}, 4, "secret"),
    ],
)
def test_all_that_match_change_and_change_back(team, secret, slowly, decision, fields, place, value):
    chosen = fill(team.member, 3, tags=["old"])
    fill(team.member, 1, "Other")
    selection = everything(team.curator, tag="old")
    fill(team.member, 1, "Written since", tags=["old"])
    before = state(team)

    assert "3 memories" in said(change(team.curator, selection, decision, **fields))

    assert state(team) == before | {
        one: [*before[one][:place], value, *before[one][place + 1 :]] for one in chosen
    }
    assert said(undo(team.curator)) == "Undone."
    assert state(team) == before


def test_a_list_that_has_changed_is_shown_again_and_a_ticked_row_that_has_is_left(team):
    first, second = fill(team.member, 2, tags=["old"])
    (third,) = fill(team.member, 1, "Other")
    all_shown, ticked = everything(team.curator, tag="old"), ticks(team.curator, tag="old")
    team.member.ok("PATCH", f"memories/{first}", {"tags": []})
    team.member.ok("PATCH", f"memories/{third}", {"tags": ["old"]})

    assert "the list has changed" in said(change(team.curator, all_shown, "retire"))
    assert f"[{first}] was changed while" in said(change(team.curator, ticked, "retire"))
    assert over_rest(team.viewer, "status=retired") == [second]


def test_each_memory_keeps_its_own_rules(team):
    (own,), (flagged,) = fill(team.member, 1), fill(team.teammate, 1, "Other")
    team.member.react(flagged, "wrong")

    assert change(team.member, everything(team.member), "pin").status_code == 403
    assert "Answer it in Review" in said(change(team.curator, everything(team.curator), "verify"))
    change(team.curator, everything(team.curator), "tag", add="seen")
    assert team.viewer.warnings(flagged) == ["flagged"]
    assert "needs a curator" in said(change(team.member, everything(team.member), "retire"))
    assert over_rest(team.viewer, "status=retired") == [own]


def test_undoing_leaves_what_has_changed_or_lost_its_place(team):
    changed, replaced, plain = fill(team.member, 3)
    change(team.curator, everything(team.curator), "retire")
    team.owner.decide(changed, "revive")
    team.owner.decide(changed, "pin")
    twin = team.member.learn("Memory 1")

    assert "except for 2" in said(undo(team.curator))
    assert set(shown(team.viewer)) == {changed, twin, plain}
    assert team.viewer.read(replaced)["status"] == "retired"


def test_undo_stays_at_hand_and_goes_back_step_by_step(team):
    first, second = fill(team.member, 2)
    team.teammate.react(first, "wrong")
    change(team.curator, everything(team.curator), "tag", add="x")
    team.curator.submit("decide", first, choice="retire")

    assert f"Retired [{first}]. Undo" in words_on(team.curator.visit("review_item", second))
    undo(team.curator)
    undo(team.curator)
    assert (over_rest(team.viewer, "tag=x"), team.viewer.queue()) == ([], [first])
    assert words_on(team.curator.visit("recent_changes")).count("Undone") == 2


def test_a_domain_that_was_opened_meanwhile_takes_nothing(team, secret):
    fill(team.member, 1)
    form = open_form(team.curator, "Move them", "memories")
    change_domain(secret, is_restricted=False, actor=team.owner.actor)

    assert "Look again" in said(form.send(domain="secret", **ticks(team.curator)))


def test_erasing_asks_for_the_word_and_has_no_undo(team):
    fill(team.member, 2, tags=["x"])
    kept = fill(team.member, 1, "Other")

    assert "Nothing was erased" in said(change(team.curator, everything(team.curator, tag="x"), "erase"))
    page = change(team.curator, everything(team.curator, tag="x"), "erase", confirmation="erase")

    assert (said(page), "Undo" in words_on(page)) == ("Erased 2 memories.", False)
    assert over_rest(team.viewer, "") == kept


def test_a_selection_is_exported_whatever_its_status(team):
    retired, _ = fill(team.member, 2)
    team.member.decide(retired, "retire")
    team.member.ok("POST", "tickets", {"title": "Not selected"})
    selection = everything(team.viewer, status="retired")

    sheet = team.viewer.submit("export_many", format="csv", **selection).content.decode("utf-8-sig")
    lines = team.viewer.submit("export_many", format="jsonl", **selection).text

    assert [row["id"] for row in csv.DictReader(io.StringIO(sheet))] == [retired]
    assert (lines.count('"type": "memory"'), "Not selected" in lines) == (1, False)


def test_tags_are_renamed_and_merged_and_views_follow(team):
    ids = [*fill(team.member, 1, tags=["CI", "builds"]), *fill(team.member, 2, "Other", tags=["ci"])]
    team.member.decide(ids[2], "retire")
    team.member.submit("save_view", name="Ours", filters="tag=ci", is_shared="on")
    assert "ci3 memories" in words_on(team.curator.visit("tags"))

    assert "on 3 by now" in said(team.curator.submit("rename_tag", tag="ci", name="builds", seen=2))
    finished(team.curator, team.curator.submit("rename_tag", tag="ci", name="builds", seen=3))

    assert [team.viewer.read(one)["tags"] for one in ids] == [["builds"]] * 3
    assert team.viewer.visit("memories", tag="builds").context["current"].name == "Ours"
    undo(team.curator)
    assert team.viewer.read(ids[0])["tags"] == ["CI", "builds"]
    assert team.viewer.visit("memories", tag="ci").context["current"].name == "Ours"


def test_the_worker_finishes_what_a_request_began_with_the_rights_that_its_author_then_has(team, slowly):
    ids = fill(team.member, 4)
    begun = team.curator.api("POST", "decisions", {"ids": [*ids, "nosuchid"], "decision": "retire"})
    route = f"decisions/{begun.json()['id']}"
    assert (begun.status_code, begun.json()["percent"]) == (202, 50)

    broker.sweep(tasks.resume)

    done = team.curator.ok("GET", route)
    assert (done["state"], done["changed"], done["refusals"][0]["id"]) == ("done", 4, "nosuchid")
    assert team.owner.api("POST", f"{route}/undo").status_code == 404
    team.curator.ok("POST", f"{route}/undo")
    broker.sweep(tasks.resume)
    assert len(shown(team.viewer)) == 4

    team.curator.ok("POST", "decisions", {"ids": ids, "decision": "retire"})
    team.admin.ok("POST", "decisions", {"ids": ids, "decision": "tag", "add": ["x"]})
    change_role(team.curator.membership, Role.MEMBER, actor=team.owner.actor)
    revoke_key(team.admin.key, actor=team.admin.actor)
    for _ in range(2):
        broker.sweep(tasks.resume)
    assert len(shown(team.viewer)) == len(over_rest(team.viewer, "tag=x")) == 2


def test_a_members_key_dismisses_no_warning_in_bulk_either(team):
    ids = fill(team.member, 1)
    team.teammate.react(ids[0], "wrong")

    assert team.member.api("POST", "decisions", {"ids": ids, "decision": "keep"}).status_code == 403
    assert team.curator.ok("POST", "decisions", {"ids": ids, "decision": "keep"})["changed"] == 1
    assert team.viewer.queue() == []
