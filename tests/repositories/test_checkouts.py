"""Real checkouts and `lore`, against the running server."""

import json
import re
import uuid

import pytest

from tests.drift.checkouts import Checkout
from tests.support.remote import Remote

RULE = "Refunds are rounded once"


@pytest.fixture(scope="module")
def member(server):
    return Remote.provision(server, "checkouts", "checkouts@example.com")


@pytest.fixture
def name():
    return f"shop{uuid.uuid4().hex[:6]}"


@pytest.fixture
def start(tmp_path, member):
    def start(address):
        (root := tmp_path / uuid.uuid4().hex[:6]).mkdir()
        checkout = Checkout.create(root, member.server.url, member.key)
        checkout.commit({"README.md": uuid.uuid4().hex})
        checkout.commit({"src/tax.py": "RATE = 19\n"})
        return copy(checkout, address)

    return start


@pytest.fixture
def team(start, name):
    """The team's checkout, with one convention."""
    checkout = start(f"git@github.com:acme/{name}.git")
    assert checkout.lore("learn", RULE, "--kind", "convention").returncode == 0
    return checkout


def copy(checkout, address, *options, **remotes):
    other = checkout.clone(uuid.uuid4().hex[:6], *options)
    other.git("remote", "set-url", "origin", address)
    for remote, url in remotes.items():
        other.git("remote", "add", remote, url)
    return other


def go_on(checkout):
    """A commit of its own that it has pushed."""
    checkout.git(
        "update-ref", "refs/remotes/origin/main", checkout.commit({"own": uuid.uuid4().hex}, push=False)
    )
    return checkout


def repo(checkout):
    done = checkout.lore("brief", "--json")
    assert done.returncode == 0, done.stderr
    answer = json.loads(done.stdout)
    return answer["repo"], RULE in answer["text"]


@pytest.mark.parametrize(
    ("address", "remotes"),
    [
        ("git@github.com:me/{}.git", {"upstream": "https://github.com/acme/{}"}),
        ("git@github.com:me/my-copy-of-{}.git", {"upstream": "https://github.com/acme/{}"}),
        ("git@github.com:me/{}.git", {}),
        ("git@github.com:acme/{}-renamed.git", {}),
        ("git@gitlab.corp:platform/{}.git", {}),
        ("git@gitlab.corp:acme/{}.git", {}),
        ("/srv/git/{}.git", {}),
    ],
)
def test_a_fork_a_rename_and_a_move_are_the_same_repository(team, name, member, address, remotes):
    other = go_on(copy(team, address.format(name), **{key: url.format(name) for key, url in remotes.items()}))

    assert repo(other) == (f"acme/{name}", True)
    assert other.sync()["repo"] == f"acme/{name}"
    assert f"The workspace knows acme/{name}." in other.lore("doctor").stdout
    # As an agent would name it over MCP.
    assert member.api("GET", f"brief?repo={address.format(name)}")["repo"] == f"acme/{name}"


def test_a_fork_that_comes_first_is_known_by_the_teams_name(start, name):
    fork = start(f"git@github.com:me/{name}.git")
    fork.git("remote", "add", "upstream", f"git@github.com:acme/{name}.git")

    assert fork.sync()["repo"] == f"acme/{name}"


def test_a_fork_syncs_the_teams_main_branch_and_not_its_own(team, name):
    fork = copy(team, f"git@github.com:me/{name}.git", upstream=f"git@github.com:acme/{name}.git")
    fork.git("update-ref", "refs/remotes/upstream/main", "HEAD")

    assert go_on(fork).sync()["commit"] == team.git("rev-parse", "HEAD")


def test_a_teams_own_fork_syncs_its_own_main_branch(start, name):
    fork = start(f"git@github.com:acme/{name}.git")
    fork.git("remote", "add", "upstream", f"git@github.com:project/{name}.git")
    fork.git("update-ref", "refs/remotes/upstream/main", "HEAD")
    for author in ("One", "Two"):
        fork.environment = fork.environment | {"GIT_AUTHOR_NAME": author}
        go_on(fork)

    answer = fork.sync()

    assert (answer["repo"], answer["commit"]) == (f"acme/{name}", fork.git("rev-parse", "HEAD"))
    assert answer["notices"] == []


def test_a_worktree_on_an_orphan_branch_and_a_clone_with_no_remote_are_the_same(team, name):
    team.git("worktree", "add", "../pages")
    pages = Checkout(team.folder.parent / "pages", team.forge, team.environment)
    pages.git("checkout", "--orphan", "gh-pages")
    pages.commit(push=False)
    alone = copy(team, "unused")
    alone.git("remote", "remove", "origin")

    assert repo(pages) == repo(alone) == (f"acme/{name}", True)


def test_a_clone_with_no_remote_stays_the_same_once_the_team_has_gone_on(team, name):
    alone = copy(team, "unused")
    alone.git("remote", "remove", "origin")

    assert repo(go_on(team)) == repo(alone) == (f"acme/{name}", True)


@pytest.mark.parametrize(("host", "suffix"), [("gitlab.corp", "gitlab.corp"), ("github.com", "[0-9a-f]{7}")])
def test_an_unrelated_history_under_the_same_name_is_another(team, start, name, host, suffix):
    other = start(f"git@{host}:acme/{name}.git")

    found, is_told = repo(other)

    assert re.fullmatch(f"acme/{name}@{suffix}", found)
    assert not is_told
    assert other.sync()["repo"] == found
    assert repo(team) == (f"acme/{name}", True)
    assert ("a curator can merge them" in other.lore("doctor").stdout) == (host == "github.com")


def test_a_history_that_was_rewritten_stays_the_same(team, name):
    team.environment["FILTER_BRANCH_SQUELCH_WARNING"] = "1"
    team.git("filter-branch", "--index-filter", "git rm --cached README.md", "--", "--all")
    team.git("update-ref", "refs/remotes/origin/main", "HEAD")

    assert repo(team) == (f"acme/{name}", True)


def test_copies_of_a_template_are_repositories_of_their_own(start, name):
    template = start(f"git@github.com:acme/{name}-template.git")
    template.sync()
    address = f"git@github.com:acme/{name}-template.git"
    fresh = copy(template, f"git@github.com:acme/{name}-a.git", upstream=address)
    begun = go_on(copy(template, f"git@github.com:acme/{name}-b.git"))

    assert [repo(one)[0] for one in (fresh, begun, template)] == [
        f"acme/{name}-{end}" for end in ("a", "b", "template")
    ]


def test_two_that_began_alike_and_went_their_own_ways_stay_two(start, name):
    base = start("unused")
    first, second = (go_on(copy(base, f"git@github.com:acme/{name}-{end}.git")) for end in "ab")
    third = copy(base, f"git@github.com:acme/{name}-c.git")

    assert [repo(one)[0] for one in (first, second, third)] == [f"acme/{name}-{end}" for end in "abc"]


def test_a_shallow_clone_is_known_by_its_address_and_says_nothing_of_the_history(team, name):
    same = copy(team, f"https://github.com/acme/{name}", "--depth=1")
    other = copy(team, f"https://github.com/acme/{name}-other", "--depth=1")

    assert repo(same) == repo(team) == (f"acme/{name}", True)
    assert repo(other) == (f"acme/{name}-other", False)


def test_a_repository_that_merged_in_anothers_history_is_not_that_one(team, start, name):
    monorepo = start(f"git@github.com:acme/{name}-all.git")
    monorepo.git("remote", "add", "shop", team.forge.as_uri())
    monorepo.git("fetch", "shop")
    monorepo.git("merge", "--allow-unrelated-histories", "--strategy=ours", "shop/main")

    assert repo(go_on(monorepo)) == (f"acme/{name}-all", False)


def test_what_was_stored_under_a_forks_name_joins_the_teams(team, name, member):
    stray = member.learn("Learned in the fork", repo=f"me/{name}")

    repo(copy(team, f"git@github.com:me/{name}.git", upstream=f"git@github.com:acme/{name}.git"))

    assert member.api("GET", f"memories/{stray}")["repo"] == f"acme/{name}"


def test_two_that_were_only_synced_by_name_join_under_the_older_and_keep_a_stranger_out(start, name, member):
    team = start(f"git@github.com:acme/{name}.git")
    fork = copy(team, f"git@github.com:me/{name}.git")
    for checkout, owner in ((team, "acme"), (fork, "me")):
        checkout.sync("--repo", f"{owner}/{name}")
        member.learn(f"Learned by {owner}", repo=f"{owner}/{name}")

    assert repo(fork)[0] == f"acme/{name}"
    assert start(f"git@github.com:acme/{name}.git").sync()["repo"].startswith(f"acme/{name}@")


@pytest.mark.parametrize("flags", [[], ["--user"]])
def test_an_agent_that_starts_in_a_renamed_repository_is_briefed(team, name, flags):
    renamed = copy(team, f"git@github.com:acme/{name}-renamed.git")
    event = {
        "hook_event_name": "SessionStart",
        "session_id": name,
        "source": "startup",
        "cwd": str(renamed.folder),
    }

    assert RULE in renamed.lore("hook", "claude", *flags, given=json.dumps(event)).stdout
