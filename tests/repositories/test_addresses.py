"""Repositories that callers only name: over REST and MCP there is no history to go by."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memories.client.repos import repo_address
from memories.repositories.models import Repository
from tests.support.cast import said
from tests.transfer.files import counts, guide, listed, send

LISTING = {"branch": "main", "commit": "a" * 40, "committed_at": "2024-01-01T00:00:00Z"}


def repo_of(team, short_id):
    return team.memory(short_id).repo


def merge(team, source, target):
    return team.curator.submit("merge_repositories", source=source, target=target)


def separate(team, name, repo):
    with team.scope():
        repository = Repository.objects.get(name=repo)
    return team.curator.submit("separate_repository", repository.pk, name=name)


@pytest.mark.parametrize(
    "address",
    [
        "https://acme@dev.azure.com/acme/Web%20Shop/_git/api",
        "git@ssh.dev.azure.com:v3/acme/Web Shop/api",
        "ssh://git@ssh.dev.azure.com/v3/acme/Web%20Shop/api",
        "https://acme.visualstudio.com/Web%20Shop/_git/api",
        "https://acme.visualstudio.com/DefaultCollection/Web%20Shop/_git/api?path=/src",
        "acme@vs-ssh.visualstudio.com:v3/acme/Web%20Shop/api",
    ],
)
def test_azures_addresses_are_one(address):
    assert repo_address(address) == "acme/web%20shop/api@dev.azure.com"


@pytest.mark.parametrize("host", ["github.com", "github.com-work", "work.github.com", "ssh.github.com"])
def test_an_alias_of_a_forge_is_that_forge(host):
    assert repo_address(f"git@{host}:acme/api.git") == "acme/api@github.com"


@given(
    st.sampled_from(["https://u:p@{}/{}.git", "git@{}:{}", "ssh://git@{}:22/{}/"]),
    st.from_regex(r"[a-z]{2,6}(\.[a-z]{2,4})?", fullmatch=True),
    st.from_regex(r"[a-z][a-z_-]{3,6}(/[a-z][a-z_.-]{0,6}[0-9]){1,2}", fullmatch=True),
)
def test_an_address_reads_the_same_a_second_time(form, host, name):
    once = repo_address(form.format(host, name))

    assert once.partition("@")[0] == name
    assert repo_address(once) == once


def test_one_name_on_two_forges_is_two_repositories(team):
    public = team.member.learn("Use pnpm", repo="https://github.com/acme/api")
    inside = team.member.learn("Use pnpm", repo="git@gitlab.corp:acme/api.git")

    assert (repo_of(team, public), repo_of(team, inside)) == ("acme/api", "acme/api@gitlab.corp")
    assert team.member.learn("Use pnpm", repo="acme/api") == public
    assert team.member.learn("Use pnpm", repo="git@work:acme/api") == public
    assert team.member.learn("Use pnpm", repo="https://gitlab.corp/acme/api") == inside
    assert team.member.learn("Use pnpm", repo="acme/api@gitlab.corp") == inside


def test_a_bare_name_follows_once_the_whole_one_is_known(team):
    early = team.member.learn("Use pnpm", repo="api", kind="convention")
    team.member.learn("Deploy on Fridays", repo="acme/api")

    assert repo_of(team, early) == "acme/api"
    assert team.member.learn("Use pnpm", repo="acme/api") == early
    assert "Use pnpm" in team.member.ok("GET", "brief?repo=acme/api")["text"]


def test_a_bare_name_stays_while_it_could_mean_either_of_two(team):
    team.member.learn("Ours", repo="acme/api")
    team.member.learn("Theirs", repo="other/api")
    bare = team.member.learn("Whose", repo="api")
    team.member.learn("Ours too", repo="acme/api")

    assert repo_of(team, bare) == "api"


def test_a_merge_takes_everything_along_and_undoing_it_puts_everything_back(team):
    old = team.member.learn("Round once", repo="acme/till")
    twins = [team.member.learn("Use pnpm", repo=repo) for repo in ("acme/till", "acme/shop")]
    team.curator.decide(twins[0], "pin")
    ticket = team.member.ok("POST", "tickets", {"title": "Fix it", "repo": "acme/till"})["id"]

    merge(team, "acme/till", "acme/shop")
    later = team.member.learn("Written since", repo="acme/till")

    assert {repo_of(team, one) for one in (old, later, *twins)} == {"acme/shop"}
    assert [team.memory(one).status for one in twins] == ["active", "superseded"]
    assert team.member.ok("GET", f"tickets/{ticket}")["repo"] == "acme/shop"
    assert team.member.learn("Round once", repo="acme/shop") == old

    separate(team, "acme/till", "acme/shop")

    assert [repo_of(team, one) for one in (old, later, *twins)] == [
        "acme/till",
        "acme/shop",
        "acme/till",
        "acme/shop",
    ]
    assert [team.memory(one).status for one in twins] == ["active", "active"]
    assert team.member.ok("GET", f"tickets/{ticket}")["repo"] == "acme/till"
    assert team.member.learn("Round once", repo="acme/till") == old


def test_a_bare_name_that_a_curator_set_apart_does_not_follow_again(team):
    early = team.member.learn("Use pnpm", repo="api")
    team.member.learn("One", repo="acme/api")
    separate(team, "api", "acme/api")
    team.member.learn("Two", repo="acme/api")

    assert repo_of(team, early) == repo_of(team, team.member.learn("Three", repo="api")) == "api"


def test_warnings_outlast_a_merge_into_a_repository_that_was_never_synced(team):
    team.member.learn("Elsewhere", repo="acme/shop")
    team.member.ok("POST", "sync", LISTING | {"repo": "acme/till", "files": {"src/tax.py": "b" * 40}})
    stale = team.member.learn("Taxes are in src/tax.py", repo="acme/till")
    team.member.ok("POST", "sync", LISTING | {"repo": "acme/till", "commit": "c" * 40, "files": {}})

    merge(team, "acme/till", "acme/shop")
    team.work()
    merged = team.member.warnings(stale), team.member.ok("GET", "sync?repo=acme/shop")["commit"]
    separate(team, "acme/till", "acme/shop")
    team.work()

    assert merged == (["path_deleted"], "c" * 40)
    assert (repo_of(team, stale), team.member.warnings(stale)) == ("acme/till", ["path_deleted"])
    assert team.member.ok("GET", "sync?repo=acme/shop")["commit"] == ""


@pytest.fixture
def vault(team):
    """A restricted domain that the owner and the curator read."""
    domain = team.workspace.domains.create(
        name="Vault", slug="vault", is_restricted=True, repo_patterns="acme/vault"
    )
    domain.members.add(team.owner.membership, team.curator.membership)


@pytest.mark.parametrize("repo", ["acme/vault", "acme/unclaimed"])
def test_nothing_shows_of_a_restricted_domains_repository(team, vault, repo):
    secret = team.owner.learn("Keys are in src/keys.py", repo=repo, domain="vault")
    team.owner.ok("POST", "sync", LISTING | {"repo": repo, "files": {"src/keys.py": "b" * 40}})
    with team.scope():
        pk = Repository.objects.get().pk

    assert repo in team.owner.visit("repositories").text
    assert repo not in team.admin.visit("repositories").text
    assert repo not in team.member.api("GET", "hooks").text
    assert team.member.api("GET", f"sync?repo={repo}").status_code == 403
    emptied = LISTING | {"repo": repo, "commit": "c" * 40, "files": {}}
    assert team.member.api("POST", "sync", emptied).status_code == 403
    assert team.admin.submit("forget_repository", pk).status_code == 404
    assert team.member.read(team.member.learn("Mine", repo=repo.partition("/")[2]))["repo"] != repo
    assert team.owner.warnings(secret) == []


def test_a_repository_that_an_outsider_has_synced_stays_theirs_to_sync(team, vault):
    team.member.ok("POST", "sync", LISTING | {"repo": "acme/shop", "files": {}})
    team.owner.learn("A weakness", repo="acme/shop", domain="vault")

    assert team.member.ok("GET", "sync?repo=acme/shop")["commit"] == "a" * 40


def test_no_merge_takes_a_repository_out_of_its_restricted_domain(team, vault):
    secret = team.owner.learn("Keys", repo="acme/vault")
    team.owner.learn("Open", repo="acme/shop")

    assert "restricted domain claims acme/vault" in said(merge(team, "acme/vault", "acme/shop"))
    both = json.dumps({"addresses": ["acme/shop", "acme/vault"], "commits": ["a" * 12]})
    assert team.owner.send("GET", "/api/v1/brief", **{"Lore-Checkout": both}).json()["repo"] == "acme/shop"

    assert repo_of(team, secret) == "acme/vault"
    assert (
        team.memory(team.owner.learn("More keys", repo="acme/vault")).domain_id
        == team.memory(secret).domain_id
    )


def test_notes_that_both_repositories_had_follow_their_file_after_a_merge_and_its_undoing(team):
    def bodies(repo):
        found = team.member.ok("GET", "memories?status=active")["results"]
        return [one["body"] for one in found if (one["repo"], one["title"]) == (repo, "Shop: Testing")]

    send(team.member, {"AGENTS.md": guide()}, repo="acme/till")
    kept = listed(team.member)["Shop: Money"]["id"]
    team.curator.decide(kept, "verify")
    send(team.member, {"AGENTS.md": guide()})
    before = bodies("acme/till")
    merge(team, "acme/till", "acme/shop")

    edited = send(team.member, {"AGENTS.md": guide(Testing="Run `make check`.")})
    assert counts(edited) == {"changed": 1, "unchanged": 2}
    assert (bodies("acme/shop"), team.member.warnings(kept)) == (["Run `make check`."], [])

    separate(team, "acme/till", "acme/shop")
    assert counts(send(team.member, {"AGENTS.md": guide()}, repo="acme/till")) == {"unchanged": 3}
    send(team.member, {"AGENTS.md": guide(Testing="Run `make all`.")})
    assert (bodies("acme/till"), bodies("acme/shop")) == (before, ["Run `make all`."])
