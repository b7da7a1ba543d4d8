"""A warning ends only when someone answers it, and a decision is about what its page showed."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memories.review import edits
from memories.review.models import Decision
from tests.support.cast import later, said
from tests.support.forms import OpenForm, open_form, words_on

TIMEOUT = "The gateway timeout is 30 seconds, as configured."


@pytest.fixture
def pair(team):
    ids = [team.member.learn(f"Backups are kept for {days} days") for days in (7, 30)]
    team.work()
    assert [team.member.warnings(one) for one in ids] == [["conflict"]] * 2
    return ids


@pytest.fixture
def flagged(team):
    short_id = team.member.learn("Gatewy timeout", TIMEOUT, why=" Measured")
    team.teammate.react(short_id, "wrong", "It is 60")
    return short_id


def undo(person):
    with person.team.scope():
        person.submit("undo", Decision.objects.latest("created_at").pk)


def listed(team):
    return team.curator.visit("review").context["cursor"].order


@pytest.mark.parametrize("order", [1, -1])
def test_verifying_one_side_of_a_conflict_leaves_the_other_warned_and_queued(team, pair, order):
    other, verified = pair[::order]

    team.curator.decide(verified, "verify")
    team.work()

    assert (team.member.warnings(verified), team.member.warnings(other)) == ([], ["conflict"])
    assert listed(team) == [other]
    undo(team.curator)
    assert listed(team) == [pair[1]]


def test_still_true_in_the_list_does_not_answer_for_the_side_that_was_not_shown(team, pair):
    team.curator.submit("decide_many", choice="keep", chosen=[pair[1]])

    assert [team.member.warnings(one) for one in pair] == [["conflict"], []]


def test_a_conflict_outlasts_a_new_title_and_is_then_raised_once(team, pair):
    team.member.ok("PATCH", f"memories/{pair[1]}", {"title": "Backups are kept for 30 days."})
    assert team.member.warnings(pair[0]) == ["conflict"]

    team.work()
    assert [team.member.warnings(one) for one in pair] == [["conflict"]] * 2


@pytest.mark.parametrize(
    ("change", "warnings"),
    [
        ({"title": "Gateway timeout"}, ["flagged"]),
        ({"why": "Read in the config"}, ["flagged"]),
        ({"body": TIMEOUT.replace("configured", "configurd")}, ["flagged"]),
        ({"body": "the gateway timeout is **30** seconds as configured"}, ["flagged"]),
        ({"body": f"{TIMEOUT} Ask ops."}, ["flagged"]),
        ({"body": TIMEOUT.replace("30", "60")}, []),
        ({"body": TIMEOUT.replace("is", "is not")}, []),
    ],
)
def test_a_flag_lasts_while_the_body_still_says_what_was_flagged(team, flagged, change, warnings):
    open_form(team.member, "Save", "correct", flagged).send(**change)

    assert team.member.read(flagged)["version"] == 2
    assert team.member.warnings(flagged) == warnings


@pytest.mark.parametrize(("body", "warnings"), [(TIMEOUT, ["flagged"]), ("It is 60 seconds.", [])])
def test_a_successor_that_repeats_the_flagged_words_has_the_flag(team, flagged, body, warnings):
    assert team.member.warnings(team.member.learn("Timeouts", body, supersedes=flagged)) == warnings


@pytest.mark.parametrize(
    ("title", "warnings"),
    [("Seed with `make fixtures`", ["flagged"]), ("Local data", ["flagged"]), ("Seed with manage.py", [])],
)
def test_a_new_title_answers_a_flag_only_by_saying_what_its_note_says(team, title, warnings):
    short_id = team.member.learn("Sed with `make fixtures`", "It loads 200 books.")
    team.teammate.react(short_id, "outdated", "Seed through manage.py now")

    team.member.ok("PATCH", f"memories/{short_id}", {"title": title})

    assert team.member.warnings(short_id) == warnings


def test_a_typo_mended_does_not_confirm_an_overdue_memory(team):
    short_id = team.member.learn("Gatewy timeout", TIMEOUT)
    with later(days=100):
        team.curator.ok("PATCH", f"memories/{short_id}", {"title": "Gateway timeout"})

        assert team.member.warnings(short_id) == ["overdue"]


def test_saving_untouched_changes_nothing(team):
    short_id = team.member.learn("Timeout", f"{TIMEOUT}\r\n\nMore\n", why=" Measured", tags=["a"])

    assert said(open_form(team.member, "Save", "correct", short_id).send()) == "Nothing was changed."


def test_a_flag_returns_with_its_text_unless_it_was_dismissed(team, flagged):
    for answer, warnings in ((None, ["flagged"]), ("keep", [])):
        if answer:
            team.curator.decide(flagged, answer)
        team.member.ok("PATCH", f"memories/{flagged}", {"body": "It is 60 seconds"})
        team.member.submit("restore", flagged, 1)

        assert team.member.warnings(flagged) == warnings


def test_a_flag_that_came_while_editing_is_shown_before_the_save_ends_it(team):
    short_id = team.member.learn("Timeout", TIMEOUT)
    form = open_form(team.member, "Save", "correct", short_id)
    team.teammate.react(short_id, "wrong", "There is no gateway")

    again = form.send(body="It is 60 seconds")

    assert "There is no gateway" in words_on(again)
    assert team.member.warnings(short_id) == ["flagged"]
    OpenForm(team.member, again, "Save").send()
    assert team.member.read(short_id)["body"] == "It is 60 seconds"


@pytest.mark.parametrize(
    ("wrong", "kept", "warnings"),
    [
        ("The timeout is 30 seconds", "The timeout is 60 seconds", []),
        ("Use npm to install packages", "Use pnpm to install packages", []),
        ("The timeout is 30 seconds", "We have a timeout of 30 seconds", ["flagged"]),
    ],
)
def test_a_merge_carries_a_flag_only_to_a_text_that_says_the_same(team, wrong, kept, warnings):
    wrong, kept = team.member.learn(wrong), team.member.learn(kept)
    team.teammate.react(wrong, "wrong", "pnpm")

    team.curator.decide(wrong, "merge", other=kept)

    assert team.member.warnings(kept) == warnings


def test_the_newer_of_a_conflict_can_survive_a_merge(team, pair):
    form = open_form(team.curator, "Merge", "review_item", pair[1], place=-1)
    assert "on" in form.form.xpath(".//input[@name='other_yields']/@value")

    form.send(other_yields="on")

    assert [team.member.read(one)["status"] for one in pair] == ["superseded", "active"]


def propose(team, *changes):
    body = "Keys rotate in January and have 2048 bits."
    short_id = team.member.learn("Keys", body)
    for old, new in changes:
        team.teammate.ok("PATCH", f"memories/{short_id}", {"body": body.replace(old, new)})
    return short_id


def test_two_proposals_on_one_text_are_both_kept(team):
    short_id = propose(team, ("January", "March"), ("2048", "4096"))

    team.curator.decide(short_id, "approve")
    team.curator.decide(short_id, "approve")

    assert team.member.read(short_id)["body"] == "Keys rotate in March and have 4096 bits."


def test_each_proposal_has_its_own_buttons_and_cannot_undo_another(team):
    short_id = propose(team, ("January", "March"), ("2048", "4096"), ("January", "May"))

    open_form(team.curator, "Approve", "review_item", short_id, place=2).send()

    assert team.member.read(short_id)["body"] == "Keys rotate in May and have 2048 bits."
    refused = team.curator.api("POST", f"memories/{short_id}/decisions", {"decision": "approve"})
    assert refused.status_code == 409
    assert "has been changed since" in words_on(team.curator.visit("review_item", short_id))


@pytest.mark.parametrize(("choice", "told"), [("keep", "no warning to dismiss"), ("approve", "2 proposals")])
def test_the_list_does_not_claim_to_have_decided_proposals(team, choice, told):
    short_id = propose(team, ("January", "March"), ("2048", "4096"))

    assert told in said(team.curator.submit("decide_many", choice=choice, chosen=[short_id]))
    assert team.member.read(short_id)["version"] == 1


@given(st.integers(3, 30), st.data())
def test_edits_of_different_words_merge_in_either_order(length, data):
    places = data.draw(st.lists(st.integers(0, length - 1), min_size=2, max_size=2, unique=True))

    def text(*changed):
        return " ".join(f"{'new' if place in changed else 'old'}{place}" for place in range(length))

    assert edits.merge(text(), text(places[0]), text(places[1])) == text(*places)


def test_history_shows_a_change_against_the_text_that_it_was_made_to(team):
    short_id = team.member.learn("Keys", "Rotate in January")
    open_form(team.member, "Save", "correct", short_id).send(body="Rotate in March")
    undo(team.member)
    open_form(team.member, "Save", "correct", short_id).send(title="Signing keys")

    history = team.member.visit("memory", short_id).context["history"]

    assert [[change.label for change in changes] for _, changes in history] == [["title"], ["body"], []]


@pytest.mark.parametrize("button", ["Erase it", "Helped", "Flag it"])
def test_a_button_does_nothing_to_a_text_that_its_page_did_not_show(team, button):
    short_id = team.member.learn("Keys", "Rotate in January")
    form = open_form(team.curator, button, "memory", short_id)
    team.member.ok("PATCH", f"memories/{short_id}", {"body": "Rotate in March"})

    assert said(form.send()).startswith("Nothing was changed")


@pytest.mark.parametrize(
    ("note", "edits", "warnings"),
    [
        ("It is 60", [("Dana", "Lee")], ["flagged"]),
        ("It is 60", [("30", "60")], []),
        ("The timeout was raised", [(" Dana owns the gateway.", "")], ["flagged"]),
        ("The timeout was raised", [("30", "90")], []),
        ("Dana has left", [("30", "60")], ["flagged"]),
        ("Dana has left", [("Dana", "Lee")], []),
        ("The gateway allows 60", [("30", "60")], []),
        ("", [("Dana", "Lee")], ["flagged"]),
        ("", [("Dana", "Lee"), ("30", "60")], []),
    ],
)
def test_an_edit_of_another_sentence_does_not_answer_a_flag(team, note, edits, warnings):
    body = f"{TIMEOUT} Dana owns the gateway."
    short_id = team.member.learn("Gateway", body)
    team.teammate.react(short_id, "outdated", note)

    for old, new in edits:
        body = body.replace(old, new)
        team.member.ok("PATCH", f"memories/{short_id}", {"body": body})

    assert team.member.warnings(short_id) == warnings


@pytest.mark.parametrize("order", [1, -1])
def test_a_move_leaves_both_sides_of_a_conflict_warned_and_moving_back_pairs_them_again(team, pair, order):
    moved, stays = pair[::order]
    team.admin.submit("new_domain", name="Ops", slug="ops")

    team.curator.submit("move_one", moved, target="ops")
    team.work()

    assert [team.member.warnings(one) for one in pair] == [["conflict"]] * 2
    assert sorted(listed(team)) == sorted(pair)
    page = words_on(team.curator.visit("review_item", stays))
    assert "now in another domain" in page
    assert "Both are true" not in page
    assert moved not in str(team.member.read(stays))

    team.curator.submit("move_one", moved, target="engineering")
    team.work()
    assert [team.member.warnings(one) for one in pair] == [["conflict"]] * 2
    assert listed(team) == [pair[1]]
    assert moved in str(team.member.read(stays)["warnings"])


def test_each_side_of_a_parted_conflict_is_answered_by_itself(team, pair):
    team.admin.submit("new_domain", name="Ops", slug="ops")
    team.curator.submit("move_one", pair[1], target="ops")

    team.curator.decide(pair[1], "keep")
    assert [team.member.warnings(one) for one in pair] == [["conflict"], []]

    team.curator.submit("move_one", pair[0], target="ops")
    team.work()
    assert listed(team) == [pair[0]]


def test_a_parted_conflict_ends_with_the_disputed_words_and_no_others(team):
    body = "Backups are kept for {} days. {} looks after the bucket."
    stays, moved = (team.member.learn("Backups", body.format(days, "Dana")) for days in (7, 30))
    team.work()
    team.admin.submit("new_domain", name="Ops", slug="ops")
    team.curator.submit("move_one", moved, target="ops")

    for days, warnings in ((7, ["conflict"]), (30, [])):
        team.member.ok("PATCH", f"memories/{stays}", {"body": body.format(days, "Lee")})
        team.work()
        assert team.member.warnings(stays) == warnings
