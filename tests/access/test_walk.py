"""Walks every URL and tool as everyone who might try it, and holds each to the rule that it declares."""

from contextlib import contextmanager

import pytest
from django.db import transaction
from django.test import Client

from memories.actions.decide import Choice, Ruling, decide
from memories.mcp.protocol import FULL
from memories.models import Memory
from memories.repositories.actions import enable_webhook
from memories.repositories.models import Repository
from tests.access.routes import all_routes
from tests.insights import walk as insights
from tests.teamwork import walk as teamwork
from tests.transfer import walk as transfer
from workspaces.actions.domains import create_domain
from workspaces.actions.groups import create_group
from workspaces.actions.invitations import invite
from workspaces.actions.keys import create_key, revoke_key
from workspaces.actions.members import remove_member
from workspaces.auth.access import Rule
from workspaces.crypto import encrypt
from workspaces.models import Role
from workspaces.tenancy import scope

MARKER = "zanzibar"
RULES = [(route, method, rule) for route in all_routes() for method, rule in route.rules.items()]
BY_ROLE = [(route, method, rule) for route, method, rule in RULES if isinstance(rule, Role)]
PAGES = [one for one in BY_ROLE if one[0].regex.startswith("w/")]
KEYED = [one for one in BY_ROLE if one not in PAGES and not one[0].regex.startswith("mcp")]
MCP = ["/" + route.address({}).lstrip("/") for route, method, _ in BY_ROLE if route.regex.startswith("mcp")]
TOOL_ARGUMENTS = {"query": MARKER, "title": "A lesson", "body": "Its text", "verdict": "helped"}


def tool_arguments(tool, samples):
    """Enough for the tool to succeed."""
    named = samples["ticket_id" if tool.name in ("lore_ticket", "lore_board") else "short_id"]
    return TOOL_ARGUMENTS | {"id": named, "ids": [named], "action": "claim", "name": "queue"}


def told_by_tools(person, samples):
    """All that the tools say to this person, about the samples and in their lists."""
    calls = [(tool.name, tool_arguments(tool, samples)) for tool in FULL.values()]
    calls += [
        ("lore_board", {}),
        ("lore_brief", {"repo": "acme/walked"}),
        ("lore_report", {"name": "live_runs"}),
    ]
    return str([person.call_full(name, **arguments) for name, arguments in calls])


@contextmanager
def undone():
    with transaction.atomic("default"), transaction.atomic("region"):
        yield
        transaction.set_rollback(True, "default")
        transaction.set_rollback(True, "region")


def samples_for(team, person, domain="engineering"):
    """Real things to name in addresses. They are the person's own, so only the route's rule is in the way."""
    writer = person if person.actor.may["member"] else team.owner
    short_id = writer.learn(f"The {MARKER} gateway of {person.user}", domain=domain, tags=[MARKER])
    team.owner.react(short_id, "wrong", MARKER)
    with scope.enter(team.owner.actor):
        enable_webhook("acme/shop", actor=team.owner.actor)
        decision = decide(Memory.objects.get(short_id=short_id), Ruling(Choice.SNOOZE), actor=writer.actor)
        repository = Repository.objects.get()
    view = person.submit(
        "save_view", name=MARKER, filters=f"tag={MARKER}", is_shared="on" * (person is writer)
    )
    change = writer.ok("POST", "decisions", {"ids": [short_id], "decision": "tag", "add": ["walked"]})
    comment = writer.ok(
        "POST", f"memories/{short_id}/comments", {"text": f"{MARKER} @{team.admin.user.email}"}
    )
    with team.scope(), scope.writing():
        memory = Memory.objects.get(short_id=short_id)
        place = {"domain_id": memory.domain_id, "comment_id": comment["id"], "kind": "comment"}
        news, _ = (
            memory.notifications.create(recipient_id=one.user.pk, **place) for one in (person, team.admin)
        )
    # Its address is none, so that a test of it connects to nothing.
    channel = team.workspace.channels.create(
        kind="webhook", sealed_url=encrypt(""), sealed_secret=encrypt("")
    )
    return {
        "comment_id": comment["id"],
        "notification_id": news.pk,
        "channel_id": channel.pk,
        "delivery_id": channel.deliveries.create(data={}).pk,
        "workspace": team.workspace.slug,
        "short_id": short_id,
        "number": 1,
        "key_id": person.key.pk,
        "member_id": team.teammate.membership.pk,
        "invitation_id": invite({"guest@example.com": Role.MEMBER}, actor=team.owner.actor)[0].pk,
        "group_id": create_group(f"Friends of {person.user}", actor=team.owner.actor).pk,
        "domain_id": team.workspace.domains.first().pk,
        "decision_id": decision.pk,
        "view_id": view.context["current"].pk,
        "change_id": change["id"],
        "repository_id": repository.pk,
        **insights.samples(team, person, short_id),
        **teamwork.samples(team, person, short_id),
        **transfer.samples(team, person, short_id),
    }


def at_full_power(person):
    return person.with_new_key(is_admin=person.actor.may["admin"])


def walk(routes, samples, send):
    for route, method, rule in routes:
        with undone():
            response = send(method, route.address(samples))
        yield f"{method} {route.address(samples)}", route, rule, response


def unexpected(responses, *statuses):
    return {
        name: response.status_code for name, *_, response in responses if response.status_code not in statuses
    }


def signed_in_as(person):
    """A new sign-in each time, since one of the routes signs out."""

    def send(method, path):
        client = Client()
        client.force_login(person.user)
        return client.generic(method, path)

    return send


def test_every_route_and_tool_declares_a_rule():
    assert len(PAGES) > 80
    assert len(KEYED) > 10
    assert [route.regex for route, _, rule in RULES if not isinstance(rule, Role | Rule)] == []
    assert all(isinstance(tool.rule, Role) for tool in FULL.values())


def test_a_stranger_gets_nothing(team):
    samples = samples_for(team, team.owner)
    wrong = {}
    for name, _, rule, response in walk(RULES, samples, lambda method, path: Client().generic(method, path)):
        is_sent_to_sign_in = response.get("Location", "").startswith(("/accounts/login/", "/admin/"))
        if rule == Rule.PUBLIC:
            is_right = response.status_code < 500
        else:
            is_right = is_sent_to_sign_in or response.status_code in (401, 403, 404, 405)
        if not is_right or MARKER.encode() in response.content:
            wrong[name] = response.status_code

    assert wrong == {}


def test_a_member_of_another_workspace_finds_nothing(team, rivals):
    samples, outsider = samples_for(team, team.owner), at_full_power(rivals.owner)
    through_their_own = samples | {"workspace": rivals.workspace.slug}
    about_a_thing = [one for one in PAGES + KEYED if one[0].parts - {"workspace"}]

    assert unexpected(walk(PAGES, samples, outsider.browser.generic), 404) == {}
    for send in (outsider.browser.generic, outsider.send):
        routes = [one for one in about_a_thing if (one in KEYED) == (send == outsider.send)]
        assert unexpected(walk(routes, through_their_own, send), 404, 405) == {}
    assert MARKER not in told_by_tools(outsider, samples)
    assert outsider.call("lore_react", id=samples["short_id"], verdict="helped")["isError"]


@pytest.mark.parametrize("role", Role)
def test_each_role_gets_what_its_rule_allows_and_no_more(team, role):
    person = at_full_power(getattr(team, role))
    samples = samples_for(team, person)
    wrong = {}
    for routes, send in ((PAGES, person.browser.generic), (KEYED, person.send)):
        for name, route, rule, response in walk(routes, samples, send):
            # The sign-on pages are about a provider, and this workspace has none.
            is_there = route.parts <= samples.keys() and "/sign-on/" not in name
            refusals = (401, 403, 404, 500) if is_there else (401, 403, 500)
            is_right = (
                response.status_code not in refusals
                if role.rank >= rule.rank
                else response.status_code == 403
            )
            if not is_right:
                wrong[name] = response.status_code
    for tool in FULL.values():
        if person.call_full(tool.name, **tool_arguments(tool, samples))["isError"] == (
            role.rank >= tool.rule.rank
        ):
            wrong[tool.name] = "tool"

    assert wrong == {}


def test_settings_are_for_admins_and_changes_need_more_than_a_viewer():
    """The walk trusts each route's own word, so this holds the rules themselves to the table of roles."""
    open_settings = {
        route.view.__name__ for route, _, rule in PAGES if "/settings/" in route.regex and rule.rank < 3
    }
    viewers_writes = {route.regex for route, method, rule in KEYED if method != "GET" and rule == Role.VIEWER}
    owners = {route.view.__name__ for route, _, rule in PAGES if rule == Role.OWNER}

    assert open_settings == {
        "member_list",
        "leave",
        "repository_list",
        "repository_map",
        "merge_repositories",
        "separate_repository",
    }
    assert viewers_writes == {f"api/v1/{name}\\Z" for name in ("search", "recall", "hooks", "check")}
    assert owners >= {"seat_limit", "delete", "restore", "transfer"}


def test_only_the_operator_gets_the_operators_pages(team):
    routes = [one for one in RULES if one[2] == Rule.OPERATOR]

    assert len(routes) > 20
    assert unexpected(walk(routes, {}, signed_in_as(team.owner)), 302, 403) == {}


def test_pages_for_anyone_signed_in_never_fail(team):
    routes = [one for one in RULES if one[2] in (Rule.SIGNED_IN, Rule.PUBLIC)]

    assert [
        name for name, *_, got in walk(routes, {}, signed_in_as(team.viewer)) if got.status_code >= 500
    ] == []


def test_nothing_of_a_restricted_domain_shows_even_to_an_admin(team):
    create_domain(name="Secret", is_restricted=True, members=[team.owner.membership], actor=team.owner.actor)
    samples = samples_for(team, team.owner, domain="secret")
    admin = at_full_power(team.admin)
    seen = [*walk(PAGES, samples, admin.browser.generic), *walk(KEYED, samples, admin.send)]

    assert [name for name, *_, response in seen if MARKER in response.text] == []
    assert (
        unexpected([one for one in seen if {"short_id", "ticket_id", "run_id"} & one[1].parts], 404, 405)
        == {}
    )
    assert MARKER not in admin.tool("lore_search", query=f"{MARKER} gateway")
    assert MARKER not in told_by_tools(admin, samples)
    assert MARKER in told_by_tools(team.owner, samples)
    assert MARKER in team.owner.tool("lore_search", query=f"{MARKER} gateway")


def test_a_removed_member_is_a_stranger_at_once(team):
    samples, gone = samples_for(team, team.admin), team.admin
    assert gone.visit("overview").status_code == 200

    remove_member(gone.membership, actor=team.owner.actor)

    assert "/login/" in gone.visit("overview")["Location"]
    gone.user.refresh_from_db()
    assert unexpected(walk(PAGES, samples, signed_in_as(gone)), 404) == {}
    assert unexpected(walk(KEYED, samples, gone.send), 401) == {}
    assert {gone.send("POST", address).status_code for address in MCP} == {401}


@pytest.mark.parametrize("is_service", [False, True])
def test_a_revoked_key_opens_nothing(team, is_service):
    samples, holder = samples_for(team, team.owner), team.owner
    holder.key, holder.secret = create_key("Another", actor=holder.actor, is_service=is_service)
    assert holder.api("GET", "status").status_code == 200

    revoke_key(holder.key, actor=holder.actor)

    assert unexpected(walk(KEYED, samples, holder.send), 401) == {}
    assert {holder.send("POST", address).status_code for address in MCP} == {401}


def test_a_key_that_was_not_made_for_administration_opens_no_admin_route(team):
    named = ("members", "invitations", "domains", "keys", "audit", "repositories")
    routes = [one for one in KEYED if one[0].regex.removeprefix("api/v1/").startswith(named)]

    assert len(routes) > 20
    assert unexpected(walk(routes, samples_for(team, team.owner), team.owner.send), 403) == {}


def test_a_read_only_key_has_a_viewers_rights(team):
    samples, reader = samples_for(team, team.owner), team.owner.with_new_key(can_write=False)
    writes = [one for one in KEYED if one[2] != Role.VIEWER]

    assert unexpected(walk(writes, samples, reader.send), 403) == {}
    assert "read-only" in reader.call("lore_learn", **TOOL_ARGUMENTS)["content"][0]["text"]
    assert [tool["name"] for tool in reader.rpc("tools/list").json()["result"]["tools"]] == ["lore_search"]
