"""Memories from side branches, with the real command and real merges."""

import json

import pytest
from django.core.management import call_command

from memories.drift.models import BranchWork
from tests.drift.checkouts import REPO, code
from tests.drift.listings import learn, told
from tests.support.cast import later
from tests.teamwork.agents import Agent

CART = "src/cart.py"
UNMERGED = "It is about work on the branch `{}`, which has not reached main."


def work_on(team, checkout, branch, push=True):
    """A branch that edits a file of its own, and a memory about that."""
    path = f"src/{branch}.py"
    checkout.commit({path: code(branch)})
    checkout.git("switch", "--create", branch)
    checkout.commit({path: code(branch) + code(f"new_{branch}", range(3))}, push=False)
    commit = checkout.commit({path: code(branch) + code(f"new_{branch}", range(6))}, push=push)
    checkout.git("switch", "main")
    return learn(team.member, f"{path} caches", branch=branch, commit=commit)


@pytest.mark.committed
def test_the_warning_lasts_until_a_merge_a_squash_or_a_rebase_and_a_dropped_branch_is_queued(team, checkout):
    memories = {name: work_on(team, checkout, name) for name in ("merged", "squashed", "rebased", "dropped")}
    commit = checkout.git("rev-parse", "dropped")
    general = learn(team.member, f"Restart the proxy before you test {CART}", branch="dropped", commit=commit)
    checkout.sync()
    assert {name: told(team.teammate, one) for name, one in memories.items()} == {
        name: [UNMERGED.format(name)] for name in memories
    }
    assert (told(team.member, general), team.member.queue()) == ([], [])

    checkout.git("merge", "--no-ff", "--no-edit", "merged")
    checkout.git("merge", "--squash", "squashed")
    checkout.commit(push=False)
    checkout.git("cherry-pick", "rebased~2..rebased")
    # What main does to the lines afterwards takes nothing back.
    checkout.commit({"src/squashed.py": code("squashed")})
    checkout.git("push", "--delete", "origin", "squashed", "rebased", "dropped")
    checkout.clone("fresh").sync()

    assert [told(team.teammate, one) for one in memories.values()] == [
        *[[]] * 3,
        ["It is about work on the branch `dropped`, which was deleted without being merged."],
    ]
    assert team.member.queue() == [memories["dropped"]]
    assert memories["dropped"] in team.member.visit("review", view="mine").text
    team.curator.decide(memories["dropped"], "keep")
    checkout.sync()
    assert (told(team.teammate, memories["dropped"]), team.member.queue()) == ([], [])


@pytest.mark.committed
def test_a_branch_that_was_never_pushed_is_missed_only_by_its_own_clone(team, checkout):
    memory = work_on(team, checkout, "local", push=False)
    checkout.sync()
    checkout.clone("ci").sync()
    checkout.git("branch", "--move", "local", "renamed")
    checkout.sync()
    assert (told(team.member, memory), team.member.queue()) == ([UNMERGED.format("local")], [])
    checkout.git("branch", "--delete", "--force", "renamed")
    checkout.sync()
    assert team.member.queue() == [memory]


@pytest.mark.committed
def test_lore_learn_warns_at_once_and_not_a_reader_on_the_same_branch(team, checkout):
    checkout.sync()
    checkout.git("switch", "--create", "coupons")
    checkout.commit({CART: code(CART) + "def apply_coupon(cart):\n    pass\n"}, push=False)
    memory = json.loads(checkout.lore("learn", "--json", "Call `apply_coupon` before tax").stdout)["id"]
    assert team.teammate.warnings(memory) == ["unmerged"]
    (checkout.folder / "README.md").write_text("Coupons")
    uncommitted = json.loads(checkout.lore("learn", "--json", "README.md explains the discounts").stdout)[
        "id"
    ]
    assert team.teammate.warnings(uncommitted) == ["unmerged"]
    assert "unmerged" not in checkout.lore("search", "apply_coupon").stdout
    checkout.git("switch", "main")
    assert "WARNING unmerged" in checkout.lore("search", "apply_coupon").stdout


def test_a_file_that_main_lacks_warns_with_no_clone_until_it_arrives(team, shop):
    memory = learn(team.member, "src/coupons.py rounds down", branch="coupons")
    others = [
        learn(team.member, "Never edit dist/app.js or ~/.config/tool.json", branch="coupons"),
        learn(team.member, "src/coupons.py is planned", branch="main"),
    ]
    team.work()
    assert [team.member.warnings(one) for one in (memory, *others)] == [["unmerged"], [], []]
    shop.sync(write={"src/coupons.py": code("coupon")})
    assert told(team.member, memory) == []


def test_a_file_that_its_run_edited_warns_those_on_other_branches(team, shop):
    writer = Agent(team.member, repo=REPO, branch="coupons")
    writer.edit(CART)
    memory = writer.learn("Coupons come first", f"See {CART}", repo=REPO)
    team.work()
    assert "unmerged" in team.teammate.tool("lore_search", query=memory)
    assert "unmerged" not in writer.tool("lore_search", query=memory)


def test_a_branch_without_a_commit_for_a_month_goes_to_its_authors_queue(team, shop):
    memory = learn(team.member, "src/coupons.py rounds down", branch="coupons")
    team.work()
    with later(days=31):
        team.member.ok("POST", "sync/questions", {"repo": REPO, "commit": shop.commit})
        assert team.member.queue() == [memory]
        assert "no new commit for 30 days" in told(team.member, memory)[0]


def test_a_new_text_from_elsewhere_is_not_about_the_branch(team, shop):
    memory = learn(team.member, "src/coupons.py rounds down", branch="coupons")
    team.work()
    team.member.ok("PATCH", f"memories/{memory}", {"body": "Coupons are rounded by the gateway"})
    team.work()
    assert told(team.member, memory) == []
    with team.scope():
        assert not BranchWork.objects.get().expected


def test_erasing_its_author_leaves_nothing_of_their_branch(team, shop):
    memory = learn(team.member, "src/coupons.py rounds down", branch="mia/coupons")
    team.work()
    call_command("erase_person", "--email", team.member.user.email, "--no-input")
    with team.scope():
        assert (team.viewer.warnings(memory), BranchWork.objects.exists()) == ([], False)
