import pytest

from memories.actions import withdraw
from tests.drift.checkouts import REPO, code
from tests.drift.listings import anchors, learn, told
from tests.transfer import files
from workspaces.tenancy import scope

TAX, VAT = "src/billing/tax.py", "lib/vat.py"


def test_a_certain_move_is_followed_with_no_warning_and_no_loss_of_trust_and_so_is_its_revert(team, shop):
    memory = learn(team.member, f"Rates are in `{TAX}:12`", paths=[TAX])
    trust = team.teammate.react(memory, "helped")["trust"]
    shop.sync(move={TAX: VAT})
    now = team.member.read(memory)
    assert (now["body"], now["paths"], now["version"]) == (f"Rates are in `{VAT}:12`", [VAT], 2)
    assert (now["warnings"], team.member.queue(), anchors(team, memory)) == ([], [], [VAT])
    assert (now["trust"], now["revised_by"]) == (pytest.approx(trust, abs=0.001), "")
    shop.sync(move={VAT: TAX})
    assert team.member.read(memory)["paths"] == [TAX]


def test_restoring_the_earlier_text_undoes_it_for_good(team, shop):
    memory = learn(team.member, TAX)
    team.teammate.react(memory, "helped")
    shop.sync(move={TAX: VAT})
    team.member.submit("restore", memory, 1)
    shop.sync(write={VAT: shop.texts[VAT] + "more"})
    now = team.member.read(memory)
    assert (now["body"], now["warnings"], now["people_helped"]) == (TAX, [], 1)


@pytest.mark.parametrize("guard", ["pin", "verify", "hold"])
def test_a_guarded_memory_waits_for_a_person(team, shop, guard):
    memory = learn(team.member, TAX)
    team.set_policy(holds_writes=True) if guard == "hold" else team.curator.decide(memory, guard)
    shop.sync(move={TAX: VAT})
    assert (team.member.read(memory)["body"], team.member.warnings(memory)) == (TAX, ["path_moved"])
    assert team.curator.queue() == [memory]


def test_a_file_that_was_rewritten_on_the_way_still_warns(team, shop):
    memory = learn(team.member, TAX)
    shop.sync(move={TAX: VAT}, write={VAT: code("new")})
    assert (team.member.read(memory)["body"], team.member.warnings(memory)) == (VAT, ["path_changed"])


def test_a_memory_that_tells_of_the_change_is_left_alone(team, shop):
    bodies = [f"{TAX} → {VAT}", f"We moved `{TAX}` out of billing", "`src/cart.py` was deleted"]
    memories = [learn(team.member, body) for body in bodies]
    shop.sync(move={TAX: VAT}, delete=["src/cart.py"])
    assert [(team.member.read(one)["body"], told(team.member, one)) for one in memories] == [
        (body, []) for body in bodies
    ]


def test_a_folder_that_was_emptied_into_another_waits_for_a_person(team, shop):
    memory = learn(team.member, "Nothing in src/billing/ may round")
    shop.sync(move={TAX: "src/tax.py", "src/billing/invoice.py": "src/invoice.py"})
    assert told(team.member, memory) == ["`src/billing/` has probably moved to `src/`."]


def test_a_text_that_another_memory_has_already_waits_for_a_person(team, shop):
    memory, _ = learn(team.member, TAX), learn(team.member, VAT)
    shop.sync(move={TAX: VAT})
    assert (team.member.read(memory)["body"], team.member.warnings(memory)) == (TAX, ["path_moved"])


def test_an_import_takes_a_mended_section_for_its_own(team, shop):
    def imported(text):
        notes = f"# Rates\n\n{text}\n\n# Deploys\n\nWe deploy on Mondays only, after the tests."
        files.send(team.member, {"CLAUDE.md": notes}, repo=REPO)
        team.work()
        return [
            one["body"] for one in team.member.ok("GET", "memories")["results"] if "Rates" in one["title"]
        ]

    imported(f"The rates of every country are in {TAX}.")
    shop.sync(move={TAX: VAT})
    assert imported(f"The rates of every region are in {TAX}.") == [
        f"The rates of every region are in {VAT}."
    ]
    assert team.curator.queue() == []


def test_withdrawing_someones_rewrite_takes_its_mended_form_too(team, shop):
    memory = learn(team.teammate, "Round last", topic="rates")
    learn(team.member, f"Delete {TAX}", topic="rates")
    shop.sync(move={TAX: VAT})
    with team.scope(), scope.changing():
        writer = withdraw.Writer("", team.memory(memory).created_at, team.member.user.pk)
        withdraw.withdraw_memories(writer, actor=team.admin.actor)
    assert team.member.read(memory)["body"] == "Round last"
