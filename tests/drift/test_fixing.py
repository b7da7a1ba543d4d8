import pytest

from memories.actions import decide
from memories.actions import undo as undo_actions
from memories.drift.fix import fixed_content
from tests.drift.checkouts import code
from tests.drift.listings import anchors, learn, told
from workspaces.errors import Conflict, Denied

TAX = "src/billing/tax.py"
VAT = "src/billing/vat.py"
FIX = decide.Ruling(decide.Choice.FIX)


def fix(person, memory):
    with person.team.scope():
        return decide.decide(person.team.memory(memory), FIX, actor=person.actor)


def move_and_wait(team, shop, new_path):
    """In a domain that holds writes, a move is left to a person."""
    team.set_policy(holds_writes=True)
    shop.sync(move={TAX: new_path})


def undo(person, decision):
    with person.team.scope():
        undo_actions.undo(decision, actor=person.actor)
    person.team.work()


@pytest.mark.parametrize(
    ("written", "new_path", "fixed"),
    [
        ("`src/billing/tax.py:12`, or tax.py.", VAT, "`src/billing/vat.py:12`, or vat.py."),
        ("[tax.py](./billing/tax.py#L3)", VAT, "[vat.py](./billing/vat.py#L3)"),
        ("[rates](src/billing/tax.py)", "tax rates.py", "[rates](tax%20rates.py)"),
        (r"C:\code\shop\src\billing\tax.py", "lib/vat.py", r"C:\code\shop\lib\vat.py"),
        ("tax.py, not syntax.py", "lib/tax.py", "lib/tax.py, not syntax.py"),
        ("tax.py", "src/billing/README.md", "src/billing/README.md"),
        ("tax.py", "tax.py", "/tax.py"),
        (
            "src/\n└── billing/\n    └── tax.py # rates",
            "src/vat.py",
            "src/\n└── billing/\n    └── ../vat.py # rates",
        ),
    ],
)
def test_each_mention_is_rewritten_as_it_was_written(team, shop, written, new_path, fixed):
    memory = learn(team.member, written)
    shop.sync(move={TAX: new_path})
    answer = team.member.read(memory)
    assert (answer["body"], answer["warnings"]) == (fixed, [])
    assert new_path in anchors(team, memory)


def test_the_title_the_reason_and_the_paths_are_fixed_too_and_trust_stays(team, shop):
    memory = team.member.learn(
        "Rates in tax.py", "Round last", why=TAX, paths=[TAX, "README.md"], repo="acme/shop"
    )
    trust = team.teammate.react(memory, "helped")["trust"]
    move_and_wait(team, shop, VAT)
    with team.scope():
        changes = fixed_content(team.memory(memory))
    assert changes == {"title": "Rates in vat.py", "why": VAT, "paths": [VAT, "README.md"]}
    fix(team.member, memory)
    assert team.member.read(memory)["trust"] == pytest.approx(trust, abs=0.001)


def test_a_folder_is_renamed_once_in_a_tree_and_a_deleted_file_in_it_stays_warned_of(team, shop):
    shop.sync(write={"src/billing/old.py": code("old")})
    tree = "src/\n└── billing/\n    ├── tax.py\n    └── old.py"
    memory = learn(team.member, tree)
    moves = {f"src/billing/{name}": f"src/money/{name}" for name in ("invoice.py", "tax.py")}
    shop.sync(move=moves, delete=["src/billing/old.py"])
    assert team.member.read(memory)["body"] == tree.replace("billing", "money")
    assert told(team.member, memory) == ["`src/billing/old.py` was deleted."]


def test_undoing_a_fix_brings_back_the_text_and_the_warning(team, shop):
    memory = learn(team.member, "tax.py")
    move_and_wait(team, shop, "lib/tax.py")
    undo(team.member, fix(team.member, memory))
    assert (team.member.read(memory)["body"], team.member.warnings(memory)) == ("tax.py", ["path_moved"])


@pytest.mark.parametrize("change", [{"delete": [TAX]}, {"write": {TAX: code("new")}}])
def test_a_corrected_item_leaves_the_queue_at_once_and_returns_on_undo(team, shop, change):
    memory = learn(team.member, f"{TAX} rounds")
    shop.sync(**change)
    warnings = team.member.warnings(memory)
    body = "Nothing rounds" if "delete" in change else f"{TAX} truncates"
    with team.scope():
        decision, _ = decide.decide_to_correct(
            team.memory(memory), {"body": body}, actor=team.member.actor, version=1
        )
    assert team.member.queue() == []
    undo(team.member, decision)
    assert team.member.warnings(memory) == warnings != []


def test_only_whoever_may_correct_it_may_fix_it_and_only_once(team, shop):
    memory = learn(team.member, TAX)
    move_and_wait(team, shop, VAT)
    with pytest.raises(Denied):
        fix(team.teammate, memory)
    fix(team.member, memory)
    with pytest.raises(Conflict, match="no moved path"):
        fix(team.member, memory)


def test_a_fix_that_would_break_a_limit_is_not_offered(team, shop):
    memory = team.member.learn(f"{TAX} {'x' * 180}", "Round last", repo="acme/shop")
    shop.sync(move={TAX: "src/billing/value_added_tax.py"})
    with team.scope():
        assert fixed_content(team.memory(memory)) == {}


def test_the_queue_fixes_many_at_once(team, shop):
    memories = [learn(team.member, f"{verb} {TAX}") for verb in ("Read", "Never import")]
    assert "Fix paths" not in team.curator.visit("review").text
    move_and_wait(team, shop, VAT)
    assert "Fix paths" in team.curator.visit("review").text

    team.curator.submit("decide_many", choice="fix", chosen=memories)

    assert [team.member.read(one)["body"] for one in memories] == [f"Read {VAT}", f"Never import {VAT}"]
    assert team.curator.queue() == []
