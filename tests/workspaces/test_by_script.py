"""The admin routes. `tests/access` shows that no other key opens them."""

import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.test import Client

from tests.support.forms import words_on
from workspaces.actions.groups import create_group
from workspaces.actions.members import change_role
from workspaces.models import Role


@pytest.fixture
def script(team, no_encoder):
    return team.admin.with_new_key(is_admin=True)


def listed(script, route, field):
    return [one[field] for one in script.ok("GET", route)["results"]]


def status_with(secret, route):
    return Client().get(f"/api/v1/{route}", headers={"Authorization": f"Bearer {secret}"}).status_code


def test_provision_makes_a_key_for_administration_only_when_asked_and_only_for_an_admin(team):
    def provision(email, *options):
        call_command(
            "provision", "--workspace=acme", f"--email={email}", *options, stdout=(out := StringIO())
        )
        return json.loads(out.getvalue())["key"]

    assert status_with(provision("new@example.com", "--admin"), "members") == 200
    assert status_with(provision(team.owner.user.email), "members") == 403
    with pytest.raises(CommandError, match="Add --role admin"):
        provision(team.member.user.email, "--admin")


def test_such_a_key_is_made_on_the_page_and_is_never_worth_more_than_its_person(team):
    form = {"name": "Terraform", "can_write": "write", "is_admin": "on"}
    secret = team.admin.submit("connect", **form).context["secret"]

    assert status_with(secret, "keys") == 200
    assert team.curator.submit("connect", **form).status_code == 403
    assert "is your own" in words_on(team.admin.submit("connect", **form, is_service="on"))
    change_role(team.admin.membership, Role.CURATOR, actor=team.owner.actor)
    assert status_with(secret, "keys") == 403


def test_people_are_invited_promoted_and_removed_by_the_rules_of_the_pages(team, script):
    invitation = script.ok("POST", "invitations", {"email": "Guest@Example.com", "role": "curator"})
    Client().post(invitation["link"], {"name": "Guest", "password": "a long sample password"})

    assert script.ok("PATCH", "members/guest@example.com", {"role": "viewer"})["role"] == "viewer"
    assert script.api("POST", "invitations", {"email": "guest@example.com"}).status_code == 409
    assert script.api("PATCH", "members/guest@example.com", {"role": "owner"}).status_code == 403
    assert script.api("DELETE", f"members/{team.owner.membership.pk}").status_code == 403
    assert script.api("DELETE", "members/guest@example.com").status_code == 204
    assert listed(script, "members", "name") == ["Admin", "Owner"]
    script.ok("POST", "invitations", {"email": "other@example.com"})
    assert script.api("DELETE", "invitations/other@example.com").status_code == 204
    assert listed(script, "invitations", "email") == []
    (entry,) = script.ok("GET", "audit?action=member.removed")["results"]
    assert (entry["actor"], entry["key"], entry["subject"]) == (
        team.admin.user.email,
        "Another",
        "guest@example.com",
    )


def test_a_domain_is_made_restricted_at_once_or_not_at_all(team, script):
    create_group("Payroll", actor=team.owner.actor)
    policy = {
        "name": "Pay",
        "is_restricted": True,
        "members": [team.member.user.email],
        "groups": ["Payroll"],
    }
    for fault in ({"restricted": True}, {"members": ["x@example.com"]}, {"repo_patterns": ["git@host:a/b"]}):
        assert script.api("POST", "domains", policy | fault).json()["field"] == next(iter(fault))

    made = script.ok("POST", "domains", policy | {"repo_patterns": ["Acme/Pay-*"]})
    changed = script.ok("PATCH", "domains/pay", {"recheck_days": 30})

    assert changed == made | {"recheck_days": 30} == changed | policy | {"repo_patterns": ["acme/pay-*"]}
    assert team.member.read(team.member.learn("Salaries", repo="acme/pay-api"))["domain"] == "pay"
    assert listed(script, "audit?trail=memories", "action") == []
    assert script.ok("PATCH", f"domains/{made['id']}", {"is_archived": True})["is_archived"]
    assert listed(script, "domains", "slug") == ["pay", "engineering"]


def test_keys_are_made_listed_without_their_secrets_and_revoked(team):
    script = team.admin.with_new_key(is_admin=True, days=1)
    service = script.ok("POST", "keys", {"name": "CI", "is_service": True, "domains": ["engineering"]})
    successor = script.ok("POST", "keys", {"name": "Next", "is_admin": True, "days": 365})

    assert (status_with(service["key"], "status"), status_with(service["key"], "keys")) == (200, 403)
    assert successor["expires_at"] in listed(script, "keys", "expires_at")[1:]
    assert service["key"] not in script.api("GET", "keys").text
    assert script.api("DELETE", f"keys/{service['id']}").status_code == 204
    assert status_with(service["key"], "status") == 401


def test_repositories_get_webhooks_and_are_merged_separated_and_forgotten(team, script):
    for repo in ("acme/shop", "acme/store"):
        team.member.learn(f"About {repo}", repo=repo)
    assert script.ok("POST", "repositories/webhook", {"repo": "acme/shop"})["secret"]
    assert script.api("POST", "repositories/webhook", {"repo": "not a repo!!"}).status_code == 400

    script.api("POST", "repositories/merge", {"repo": "acme/store", "into": "acme/shop"})

    (shop,) = script.ok("GET", "repositories")["results"]
    assert (shop["memories"], shop["merged"], shop["has_webhook"]) == (2, ["acme/store"], True)
    script.api("POST", f"repositories/{shop['id']}/separate", {"name": "acme/store"})
    script.api("DELETE", f"repositories/{shop['id']}/webhook")
    assert listed(script, "repositories", "has_webhook") == [False, False]
    assert script.api("DELETE", f"repositories/{shop['id']}").status_code == 204


def test_revisions_and_reactions_are_read_and_an_earlier_text_restored(team, no_encoder):
    memory = team.member.learn("Packages", "Use yarn")
    route = f"memories/{memory}"
    team.teammate.react(memory, "outdated", "We moved on")
    team.member.ok("POST", f"{route}/revisions", {"body": "Use pnpm"})

    assert team.teammate.api("POST", f"{route}/revisions/1/restore").status_code == 202
    assert team.member.ok("POST", f"{route}/revisions/1/restore")["body"] == "Use yarn"
    assert listed(team.viewer, f"{route}/revisions", "number") == [3, None, 2, 1]
    (reaction,) = team.viewer.ok("GET", f"{route}/reactions")["results"]
    assert (reaction["note"], reaction["revision"], "query" in reaction) == ("We moved on", 1, False)
