"""Fences stand behind one another, so a door's test passes with one down. Here each is tried alone."""

import pytest

from memories.models import Memory, Status
from memories.repositories.models import Repository
from memories.search import sql
from memories.search.candidates import Filters
from workspaces.actions.domains import create_domain
from workspaces.tenancy import scope


@pytest.fixture
def secret(team):
    """A domain that only the member reads, with one memory."""
    members = [team.member.membership]
    domain = create_domain(name="Secret", is_restricted=True, members=members, actor=team.owner.actor)
    team.member.learn("The vault opens on Tuesdays", domain="secret", repo="acme/vault")
    return domain


def test_a_row_that_is_in_no_domain_keeps_to_its_workspace(team, rivals):
    team.owner.submit("enable_webhook", repo="acme/shop")

    with team.scope():
        assert Repository.objects.count() == 1
    with rivals.scope():
        assert Repository.objects.count() == 0


def test_sql_by_hand_reads_only_the_readable_domains(team, secret):
    for person, count in ((team.member, 1), (team.owner, 0)):
        with scope.enter(person.actor):
            assert len(sql.fetch(Memory, "TRUE")) == count
            assert len(Filters.with_status(Status.ACTIVE, domains=[secret.pk]).domains) == count


def test_hooks_hear_of_no_repository_of_a_restricted_domain(team, secret):
    assert team.member.ok("GET", "hooks")["repositories"] == ["acme/vault"]
    assert team.owner.ok("GET", "hooks")["repositories"] == []


def test_a_bare_name_gives_away_no_repository_of_a_restricted_domain(team, secret):
    def repo_given_to(person):
        return person.read(person.learn(f"A note by {person.user}", repo="vault"))["repo"]

    assert (repo_given_to(team.owner), repo_given_to(team.member)) == ("vault", "acme/vault")
