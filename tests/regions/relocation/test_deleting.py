"""An erased workspace leaves nothing, in any plane."""

import uuid

import pytest
from django.core.cache import cache
from django.db import connections
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from billing.models import Plan
from billing.tasks import apply_plans
from memories.search import hnsw
from tests.billing.shop import as_operator
from tests.oauth.agent import Agent
from tests.regions.relocation.accounts import EXPORTED
from tests.regions.relocation.moving import MARKER, dump, held_in, mentions, move_to, run_until, start
from tests.regions.relocation.test_tables import CONTROL, REGIONAL, goes_with_a_workspace
from tests.scim.provider import Provider, prove
from tests.support.cast import later
from workspaces import mail
from workspaces.actions import groups, invitations, keys, workspaces
from workspaces.adapter import get_adapter
from workspaces.models import Mail, Role, Workspace
from workspaces.regions.relocation.models import Stage
from workspaces.regions.relocation.tasks import forget_tombstones
from workspaces.sso.models import Attempt, Connection, Hold
from workspaces.tasks import purge
from workspaces.tenancy import gate, scope

AFTER_GRACE = workspaces.GRACE.days + 1


def furnish(team):
    """A row in every control table that belongs to a workspace."""
    owner, seat = team.owner.actor, team.member.membership
    group, domain = groups.create_group("Friends", actor=owner), team.workspace.domains.get()
    group.members.add(seat)
    domain.members.add(seat)
    domain.groups.add(group)
    team.member.key.domains.add(domain)
    invitations.invite({"guest@example.com": Role.MEMBER}, actor=owner)
    keys.allow_login(keys.begin_login("laptop", "")[0], actor=owner, can_write=True)
    Agent(team.member).sign_in()
    prove(team, "proved.example")
    provider = Provider(team)
    provider.add_group("Provisioned", provider.add_user("newcomer@proved.example"))
    Attempt.objects.create(
        connection=Connection.objects.create(workspace=team.workspace, protocol="oidc", config={})
    )
    Hold.objects.create(membership=seat)
    channel = team.workspace.channels.create(name="Chat", kind="chat", service="Slack", sealed_url="sealed")
    channel.deliveries.create(event="channel.test", summary="A test", data={}, next_attempt_at=None)
    team.workspace.erasures.create(person_id=uuid.uuid4())
    team.workspace.blocked_addresses.create(sealed_address="sealed")
    change = reverse("admin:workspaces_workspace_change", args=[team.workspace.pk])
    assert as_operator().post(change, {"seat_limit": 50}).status_code == 302
    Plan.objects.create(name="Free", is_default=True)
    get_adapter().update_plan(team.workspace)
    team.member.rpc(
        "initialize",
        {
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "sample", "version": "1"},
        },
    )


def erase(team):
    workspaces.delete_workspace(actor=team.owner.actor)
    with later(AFTER_GRACE):
        mail.deliver()
        purge()
        apply_plans()
        for region in ("default", "far"):
            forget_tombstones(region)
    assert not Workspace.objects.filter(pk=team.workspace.pk).exists()


def test_what_is_said_to_be_exported_is_and_then_nothing_is_left_anywhere(full, far, settings, monkeypatch):
    settings.SENDS_MAIL, settings.EMAIL_BACKEND = True, "workspaces.mail.Outbox"
    with CaptureQueriesContext(connections["region"]) as sent:
        full.owner.api("GET", "export").getvalue()
    read = " ".join(query["sql"] for query in sent)
    assert {one._meta.label for one in REGIONAL if f'FROM "{one._meta.db_table}"' in read} == EXPORTED

    monkeypatch.setattr(hnsw, "LARGE", 50)
    furnish(full)
    connections["far"].cursor().execute("SET CONSTRAINTS ALL IMMEDIATE")
    move_to(full, "far")
    owned = [model for model in CONTROL if goes_with_a_workspace(model)]
    ids = [full.workspace.pk, full.workspace.pk.hex, *full.workspace.domains.values_list("pk", flat=True)]
    keys = list(full.workspace.keys.values_list("pk", flat=True))
    assert [model for model in owned if not model.objects.exists()] == []
    assert Mail.objects.exists()
    assert mentions("far", "graph_")
    assert any(cached(keys))

    erase(full)

    for alias in ("default", "region", "far"):
        assert mentions(alias, MARKER, "Acme", *ids, *keys) == []
    # An account is its person's, whoever made it.
    assert {row.split()[0] for row in mentions("default", "proved.example")} == {
        "workspaces_user",
        "account_emailaddress",
    }
    assert [model._meta.label for model in owned if model.objects.exists()] == ["workspaces.AuditEntry"]
    assert ["workspace.erased" in row for row in mentions("default", "acme")] == [True]
    assert not [row for row in dump("default") if row.startswith(("billing_account", "workspaces_mail"))]
    with later(AFTER_GRACE):
        assert not any(cached([*ids, *keys]))


def cached(ids):
    names = [name.split(":", 2)[2] for name in list(cache._cache)]
    return [cache.get(name) for name in names if any(str(one) in name for one in ids)]


@pytest.mark.parametrize("stage", [Stage.WAITING, Stage.CHECKING, Stage.OPENING, Stage.ERASING])
def test_deleted_in_mid_move_it_leaves_nothing_in_either_region(team, rivals, far, stage):
    team.member.learn(f"The {MARKER} gateway")
    rivals.member.learn("Use pnpm")
    theirs = held_in("region", rivals)
    run_until(start(team), stage)

    erase(team)

    assert mentions("region", team.workspace.pk) + mentions("far", team.workspace.pk) == []
    assert held_in("region", rivals) == theirs


def test_a_sweep_that_began_earlier_cannot_write_behind_the_erasure(team):
    with team.scope():
        workspaces.erase_workspace(Workspace.objects.get())
        forget_tombstones("default")

        with pytest.raises(gate.Closed), scope.writing():
            pass
