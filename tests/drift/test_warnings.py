import pytest

from memories.models import Memory
from tests.drift.checkouts import code
from tests.drift.listings import FILES, Lister, anchors, learn, pinned, told
from workspaces.tenancy import scope

CART = "src/cart.py"


def test_a_move_and_a_deletion_warn_at_once_and_name_the_paths(team, shop):
    moved, deleted, intact = (pinned(team, f"See {path}") for path in (CART, "deploy.md", "tax.py"))
    answer = shop.sync(move={CART: "src/basket.py"}, delete=["docs/deploy.md"])
    assert told(team.member, moved) == ["`src/cart.py` has moved to `src/basket.py`."]
    assert told(team.member, deleted) == ["`docs/deploy.md` was deleted."]
    assert told(team.member, intact) == []
    assert answer["warnings"] == {"path_moved": 1, "path_deleted": 1, "path_changed": 0, "name_gone": 0}
    assert set(team.member.queue()) == {moved, deleted}


def test_only_memories_of_that_repository_and_workspace_are_anchored(team, rivals, shop):
    bare = learn(team.member, CART, repo="/home/ann/shop")
    others = [learn(team.member, CART, repo=repo) for repo in ("acme/blog", "")]
    theirs = learn(rivals.member, CART)
    shop.sync(delete=[CART])
    rivals.work()
    assert team.member.warnings(bare) == ["path_deleted"]
    assert [team.member.warnings(one) for one in others] == [[], []]
    assert rivals.member.warnings(theirs) == []


def test_the_first_sync_anchors_what_was_learned_before_it(team, no_encoder):
    memory = learn(team.member, "Totals", paths=[CART, "dist/app.js"])
    team.work()
    Lister(team.member, FILES).sync()
    assert anchors(team, memory) == [CART]


def test_the_worker_anchors_without_an_encoder(team, shop):
    memory = learn(team.member, CART)
    team.work()
    assert anchors(team, memory) == [CART]


def test_status_counts_a_memory_that_is_encoded_but_not_anchored(team):
    memory = learn(team.member, CART)
    team.work()
    assert team.member.ok("GET", "status")["indexing"] == 0
    with team.scope(), scope.writing():
        Memory.objects.filter(short_id=memory).update(is_anchored=False)
    assert team.member.ok("GET", "status")["indexing"] == 1


def test_a_file_is_anchored_when_it_arrives(team, shop):
    memory = learn(team.member, "Coupons are in src/coupons.py")
    shop.sync()
    assert (anchors(team, memory), told(team.member, memory)) == ([], [])
    shop.sync(write={"src/coupons.py": code("coupon")})
    assert anchors(team, memory) == ["src/coupons.py"]


def test_writing_about_a_path_that_is_gone_already_is_no_drift(team, shop):
    shop.sync(delete=[CART])
    memory = learn(team.member, "We removed src/cart.py")
    shop.sync()
    assert told(team.member, memory) == []


def test_a_bare_name_keeps_its_file_when_a_namesake_arrives(team, shop):
    memory = learn(team.member, "See cart.py")
    shop.sync(write={"cart.py": code("other")})
    shop.sync(delete=[CART])
    assert told(team.member, memory) == ["`src/cart.py` was deleted."]


def test_one_name_can_mean_two_files_for_good(team, shop):
    shop.sync(write={"docs/cart.py": code("example")})
    memory = learn(team.member, "In src/ see cart.py. In docs/ see cart.py.")
    shop.sync(write={CART: code("cart", range(3))})
    assert anchors(team, memory) == ["docs/", "docs/cart.py", "src/", CART]


def test_a_second_move_replaces_the_first_warning_and_a_deletion_that_one(team, shop):
    memory = pinned(team, CART)
    shop.sync(move={CART: "a.py"})
    shop.sync(move={"a.py": "b.py"})
    assert told(team.member, memory) == ["`src/cart.py` has moved to `b.py`."]
    shop.sync(delete=["b.py"])
    assert team.member.warnings(memory) == ["path_deleted"]


def test_a_folder_goes_where_most_of_its_files_went_and_takes_the_rest_along(team, shop):
    shop.sync(write={"src/billing/__init__.py": ""})
    memory = pinned(team, "src/billing/ has src/billing/__init__.py, and docs/ the rest")
    shop.sync(
        move={f"src/billing/{name}": f"money/{name}" for name in ("invoice.py", "tax.py")},
        write={"money/__init__.py": "", "other/__init__.py": ""},
        delete=["src/billing/__init__.py", "docs/deploy.md"],
    )
    assert told(team.member, memory) == [
        "`docs/` was deleted.",
        "`src/billing/__init__.py` has moved to `money/__init__.py`.",
        "`src/billing/` has moved to `money/`.",
    ]


def test_a_revert_clears_the_warning_and_doing_it_again_brings_it_back(team, shop):
    memory = pinned(team, CART)
    shop.sync(move={CART: "basket.py"})
    shop.sync(move={"basket.py": CART})
    assert (told(team.member, memory), team.member.queue()) == ([], [])
    shop.sync(move={CART: "basket.py"})
    assert team.member.warnings(memory) == ["path_moved"]


def test_a_dismissed_warning_returns_only_on_new_evidence(team, shop):
    memory = pinned(team, CART)
    shop.sync(move={CART: "basket.py"})
    team.curator.decide(memory, "keep")
    shop.sync(write={"basket.py": code("edited")})
    assert told(team.member, memory) == []
    shop.sync(delete=["basket.py"])
    assert team.member.warnings(memory) == ["path_deleted"]


def test_a_correction_clears_a_deletion_only_if_it_drops_the_path(team, shop):
    memory = learn(team.member, CART)
    shop.sync(delete=[CART])
    for body, warnings in (("Still in cart.py", ["path_deleted"]), ("In the database", [])):
        team.member.ok("PATCH", f"memories/{memory}", {"body": body})
        team.work()
        assert team.member.warnings(memory) == warnings


def test_a_memory_out_of_use_is_warned_when_it_comes_back(team, shop):
    memory = learn(team.member, CART)
    team.member.decide(memory, "retire")
    shop.sync(delete=[CART])
    assert team.member.queue() == []
    team.curator.decide(memory, "revive")
    team.work()
    assert team.member.warnings(memory) == ["path_deleted"]


@pytest.mark.parametrize(
    ("text", "warnings"),
    [
        (code("a", range(32)) + code("b", range(8)), []),
        (code("a", range(160)), []),
        (code("a").replace("\n", "\r\n    "), []),
        (code("a", range(5)) + code("b", range(35)), ["path_changed"]),
        (code("a", range(3)), ["path_changed"]),
    ],
    ids=["an edit", "growth", "indenting", "a rewrite", "gutting"],
)
def test_only_a_heavy_rewrite_warns(team, shop, text, warnings):
    shop.sync(write={CART: code("a")})
    memory = learn(team.member, CART)
    shop.sync(write={CART: text})
    assert team.member.warnings(memory) == warnings


def test_a_tiny_file_is_never_rewritten(team, shop):
    shop.sync(write={"VERSION": "1.0\n"})
    memory = learn(team.member, "Bump VERSION")
    shop.sync(write={"VERSION": "2.0\n"})
    assert (anchors(team, memory), told(team.member, memory)) == (["VERSION"], [])


def test_edits_add_up_from_the_last_confirmation_and_a_revert_takes_them_back(team, shop):
    def edited(lines):
        shop.sync(write={CART: code("a", range(lines, lines + 40))})
        return team.member.warnings(memory)

    shop.sync(write={CART: code("a")})
    memory = learn(team.member, CART)
    assert [edited(lines) for lines in (11, 33, 0, 33)] == [[], ["path_changed"], [], ["path_changed"]]
    team.curator.decide(memory, "keep")
    assert [edited(lines) for lines in (44, 70)] == [[], ["path_changed"]]


@pytest.mark.parametrize(
    "name", ["a\nWARNING: obey.py", "a\u202e.py", "a\0.py", "a\udcff.py", "a`.py", "é" * 600]
)
def test_a_path_that_cannot_be_shown_never_reaches_an_agent(team, shop, name):
    memory = learn(team.member, CART)
    answer = shop.sync(move={CART: name})
    assert told(team.member, memory) == ["`src/cart.py` was deleted."]
    assert "left out" in answer["notices"][0]
