"""What an agent is told on opening a file, and before a command."""

from itertools import count

import pytest

from memories.agent_text import tokens
from memories.teamwork.commands import warned_about
from memories.teamwork.hooks.answers import AS_TITLES
from tests.drift.listings import FILES, Lister
from tests.teamwork.agents import REPO, Agent
from workspaces.actions.domains import create_domain

TAX = "src/billing/tax.py"
numbers = count()


def about(team, *paths, **fields):
    return team.teammate.learn(f"Trap {next(numbers)}", **{"repo": REPO, "paths": paths} | fields)


def index(person):
    return person.ok("GET", f"hooks/anchors?repo={REPO}")


def test_a_files_memory_comes_on_the_first_read_or_edit_and_once_for_each_context(team, agent):
    memory = about(team, f"./{TAX}:40", why="Auditors ask for it")

    assert memory not in agent.start()
    assert agent.read("src/cart.py") == ""
    assert "> Why: Auditors ask for it" in agent.read(TAX)
    assert agent.read(TAX) == agent.edit(TAX) == ""
    assert memory in agent.edit(TAX, agent="helper")
    agent.fire("compact")
    assert memory in agent.edit(TAX)
    assert index(team.viewer)["paths"] == [TAX]


def test_a_folder_or_a_glob_speaks_only_for_a_file_that_has_nothing_nearer(team, agent):
    exact, folder, glob = about(team, TAX), about(team, "src/billing/"), about(team, "**/*.sql")
    about(team, TAX, repo="acme/other")
    about(team, "**")

    def told(path):
        text = agent.read(path)
        return [one for one in (exact, folder, glob) if one in text], text.count("\n[")

    assert told(TAX) == ([exact], 1)
    assert told("src/billing_old/tax.py") == ([], 0)
    assert told("src/billing/deep/invoice.py") == ([folder], 1)
    assert told("db/1.sql") == ([glob], 1)


def test_after_a_sync_a_path_in_the_text_counts_and_a_glob_does_not_become_its_folder(team, agent):
    Lister(team.member, FILES).sync()
    before = agent.fire("start")["anchors"]
    named = team.teammate.learn("Rounding", "In `tax.py` each line is rounded.", repo=REPO)
    partly = about(team, "billing/invoice.py")
    about(team, "src/*.sql")
    team.work()

    assert agent.read("src/cart.py") == ""
    assert named in agent.read(TAX, agent="helper")
    assert partly in agent.read("src/billing/invoice.py")
    assert before != agent.fire("prompt")["anchors"] == index(team.member)["version"]


def test_the_few_best_come_and_the_next_read_does_not_bring_the_rest(team, agent):
    helpful, *_ = [about(team, TAX) for _ in range(5)]
    section = about(team, TAX, source="docs/tax.md")
    team.owner.react(helpful, "helped")

    told = agent.read(TAX)

    assert (told.count("\n["), told.split("\n[")[1][:8], section in told) == (3, helpful, False)
    assert "3 more" in told
    assert agent.read(TAX) == ""


def test_a_run_that_reads_everything_gets_titles_and_then_nothing(team, agent, no_encoder):
    memories = [
        {
            "title": f"Trap {n} " + "x" * 150,
            "body": "Mind the gap. " * 40,
            "repo": REPO,
            "paths": [f"{n // 3}.py"],
        }
        for n in range(48)
    ]
    team.teammate.ok("POST", "memories/bulk", {"memories": memories})

    told = [agent.read(f"{n}.py") for n in range(16)]

    assert ("Mind the gap" in told[0], "Mind the gap" in told[8], "Trap" in told[8]) == (True, False, True)
    assert told[-1] == ""
    assert tokens("".join(told)) < AS_TITLES + 300


def test_nothing_comes_that_is_flagged_restricted_or_in_a_file_that_the_agent_has(team, agent, rivals):
    team.owner.react(about(team, TAX), "wrong", "It is per invoice.")
    about(team, "src/", source="src/CLAUDE.md")
    about(team, "docs/", source="docs/tax.md")
    create_domain(name="Secret", is_restricted=True, members=[team.owner.membership], actor=team.owner.actor)
    team.owner.learn("Hidden", repo=REPO, paths=["secret.py"], domain="secret")
    rivals.member.learn("Theirs", repo=REPO, paths=["secret.py"])

    assert agent.read(TAX, "docs/tax.md", "secret.py", loaded=["src/CLAUDE.md"]) == ""
    assert "secret.py" not in index(team.member)["paths"]
    assert "secret.py" in index(team.owner)["paths"]


def test_a_held_out_run_is_told_nothing(team, draws):
    about(team, TAX)
    agent = Agent(team.member)
    agent.start()

    assert agent.read(TAX) == ""


def test_a_memory_comes_before_the_command_that_it_warns_about(team, agent):
    memory = team.teammate.learn("Never run `make reset-db` here", "It is staging's database.", repo=REPO)
    team.teammate.learn("Seed with `make fixtures`", repo=REPO)

    [command] = index(team.member)["commands"]

    assert memory in agent.fire("command", commands=[command])["context"]
    assert agent.fire("command", commands=[command, "make fixtures"])["context"] == ""


@pytest.mark.parametrize(
    ("text", "commands"),
    [
        ("Don't use `npm install`; use `pnpm install`.", ["npm install"]),
        ("Never `git push --force <remote>` here, use `git push --force-with-lease`", ["git push --force"]),
        ("Running terraform apply without a plan destroys the bucket", ["terraform apply"]),
        ("`./scripts/deploy.sh` silently skips migrations", ["deploy.sh"]),
        ("`DEBUG=1 python manage.py flush` wipes the shared database.", ["manage.py flush"]),
        ("Never run `pytest` on staging", ["pytest"]),
        ("Never set `timeout` or `retries = 0`, and avoid `find()`", []),
        ("Build with `cargo build`. It never takes long.", []),
    ],
)
def test_the_commands_that_a_text_warns_about(text, commands):
    assert list(warned_about("A title", text, is_gotcha=False, is_imported=False)) == commands


def test_a_brief_that_came_too_late_is_given_again_with_the_next_event(team, agent):
    decision, memory = (
        team.teammate.learn("Events use an outbox", kind="decision", repo=REPO),
        about(team, TAX),
    )
    assert decision in agent.start()

    told = agent.read(TAX, missed_brief=True)

    assert told.index(decision) < told.index(memory)
    assert decision in Agent(team.member).prompt("go on", missed_brief=True)
