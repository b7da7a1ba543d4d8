import re

from tests.teamwork.agents import ABOUT_POOL, POOL, POOL_BODY
from workspaces.actions.domains import create_domain


def searches(person):
    (row,) = re.findall(r"^  \S+?,\d+,(\d+),", person.full_tool("lore_report", name="usage"), re.MULTILINE)
    return int(row)


def test_searches_of_a_restricted_domain_count_only_for_its_readers(team):
    policy = {"is_restricted": True, "repo_patterns": "acme/secret-*", "members": [team.owner.membership]}
    create_domain(name="Secret", **policy, actor=team.owner.actor)
    team.owner.learn(POOL, POOL_BODY, domain="secret")

    assert team.owner.search(ABOUT_POOL)
    assert not team.owner.search("marzipan giraffe", repo="acme/secret-plans")
    team.member.search("marzipan giraffe", repo="acme/shop")

    assert (searches(team.owner), searches(team.admin)) == (3, 1)
