import json

import pytest

from memories.review.concerns import raise_concern
from memories.review.models import Decision, Reason
from tests.curation import lists
from tests.drift.checkouts import REPO
from tests.drift.listings import Lister
from tests.support.cast import said
from tests.transfer import files
from workspaces.actions.domains import create_domain
from workspaces.actions.groups import create_group, set_group_members
from workspaces.actions.keys import create_key
from workspaces.errors import Invalid
from workspaces.tenancy import scope

OLDER, NEWER = "The staging gateway is 10.4.0.1", "The staging gateway is 10.4.9.1"


@pytest.fixture
def secret(team):
    readers = [team.member.membership, team.curator.membership]
    return create_domain(name="Secret", is_restricted=True, members=readers, actor=team.owner.actor)


def domains_offered(person):
    learn = person.rpc("tools/list").json()["result"]["tools"][1]
    return learn["inputSchema"]["properties"].get("domain", {}).get("enum")


def test_a_restricted_domain_shows_in_no_search_near_match_conflict_count_or_queue(team, secret):
    outsider = team.teammate
    own = outsider.learn("Gateways restart at night")
    before = outsider.ok("POST", "search", {"query": "staging gateway"})
    hidden = team.member.learn(OLDER, domain="secret", topic="net/gateway")
    team.curator.react(hidden, "wrong")

    assert outsider.ok("POST", "search", {"query": "staging gateway"})["results"][0]["id"] == own
    assert len(before["results"]) == 1
    written = outsider.ok("POST", "memories", {"title": NEWER, "body": NEWER, "topic": "net/gateway"})
    team.work()

    assert hidden not in [written["id"], *(near["id"] for near in written["near_matches"])]
    assert (outsider.warnings(written["id"]), outsider.queue()) == ([], [])
    tiles = {tile.label: tile.text for tile in team.owner.visit("overview").context["tiles"]}
    assert (outsider.ok("GET", "status")["memories"], tiles["Memories"]) == (2, "2")
    assert hidden not in team.owner.visit("audit", trail="memories", format="csv").text
    assert (
        outsider.api("POST", "memories", {"title": "a", "body": "b", "supersedes": hidden}).status_code == 400
    )
    assert "secret" not in outsider.api("GET", "memories?domain=secret").json()["detail"]
    assert (domains_offered(outsider), domains_offered(team.member)) == (None, ["engineering", "secret"])


def test_syncing_warns_in_a_restricted_domain_and_tells_the_caller_nothing_of_it(team, secret):
    outsider = Lister(team.teammate, ["src/cart.py", "README.md"])
    outsider.sync()
    hidden = team.member.learn("Mind src/cart.py", domain="secret", repo=REPO)

    assert team.member.ok("GET", f"sync?repo={REPO}")["paths"] == ["src/cart.py"]
    assert team.teammate.ok("GET", f"sync?repo={REPO}")["paths"] == []
    assert not any(outsider.sync(delete=["src/cart.py"])["warnings"].values())
    assert team.member.warnings(hidden) == ["path_deleted"]


def test_a_group_gives_its_domains_and_role_for_as_long_as_one_is_in_it(team, secret):
    hidden, person = team.member.learn(OLDER, domain="secret"), team.viewer
    group = create_group("Network", actor=team.admin.actor)
    team.admin.submit("edit_group", group.pk, name="Network", role="curator", members=[person.membership.pk])
    team.admin.submit(
        "edit_domain", secret.pk, name="Secret", recheck_days=90, is_restricted="on", groups=[group.pk]
    )

    assert (person.search("gateway"), person.actor.role) == ([hidden], "curator")
    assert team.member.search("gateway") == []

    set_group_members(group, [], actor=team.admin.actor)
    assert (person.search("gateway"), person.actor.role) == ([], "viewer")


def test_a_key_can_be_narrowed_and_never_reaches_further_than_its_holder(team, secret):
    hidden, _open = team.member.learn(OLDER, domain="secret"), team.member.learn(NEWER)
    narrowed = team.member.with_new_key(domains=[secret])

    assert narrowed.search("gateway") == [hidden]
    assert narrowed.read(narrowed.learn("Names no domain"))["domain"] == "secret"
    with pytest.raises(Invalid):
        create_key("CI", actor=team.admin.actor, domains=[secret], is_service=True)

    secret.members.clear()
    assert narrowed.search("gateway") == []
    assert "No domain is open" in narrowed.call("lore_learn", title="a", body="b")["content"][0]["text"]


def test_a_service_key_reaches_only_open_domains_unless_it_is_given_more(team, secret):
    team.member.learn(OLDER, domain="secret")
    service = team.admin
    service.key, service.secret = create_key("CI", actor=service.actor, is_service=True)

    assert service.search("gateway") == []


def test_the_closest_repository_pattern_gets_a_lesson_that_names_no_domain(team):
    team.admin.submit("new_domain", name="Billing", recheck_days=30, repo_patterns="Acme/billing-*")
    team.admin.submit("new_domain", name="Acme", recheck_days=30, repo_patterns="acme/*, other/thing")

    def domain_of(**fields):
        return team.member.read(team.member.learn("A lesson", **fields))["domain"]

    assert domain_of(repo="git@github.com:acme/billing-api.git") == "billing"
    assert domain_of(repo="acme/shop") == "acme"
    assert domain_of(repo="acme/shop", domain="Billing") == "billing"
    assert domain_of(repo="else/where") == domain_of() == "engineering"


def test_what_an_outsider_writes_about_a_restricted_repository_reaches_no_open_domain(team, secret):
    team.workspace.domains.filter(pk=secret.pk).update(repo_patterns="acme/vault*")
    outsider, note = team.teammate, {"title": "The PDF route is open", "body": "It takes any path."}
    about = note | {"repo": "acme/vault"}

    refusals = [
        outsider.api("POST", "memories", about).json(),
        outsider.api("POST", "memories/bulk", {"memories": [about]}).json(),
        outsider.api("POST", "tickets", about).json(),
        outsider.call("lore_learn", **about),
        files.post(outsider, files.zipped({"AGENTS.md": files.guide()}), repo="acme/vault").json(),
        files.send(outsider, {"rows.jsonl": json.dumps(about)}),
    ]

    assert [one for one in refusals if "closed to you" not in str(one)] == []
    assert outsider.ok("GET", "memories")["results"] == outsider.ok("GET", "tickets")["results"] == []
    assert team.member.read(team.member.learn(**about))["domain"] == "secret"
    assert outsider.read(outsider.learn(**about, domain="engineering"))["domain"] == "engineering"


def test_an_archived_domain_is_out_of_sight_and_comes_back_whole(team):
    support = create_domain(name="Support", actor=team.owner.actor)
    lesson = team.member.learn("Refunds take five days", domain="support")

    team.admin.submit("archive_domain", support.pk)
    assert team.member.search("refunds") == []
    assert "needs one domain" in said(team.admin.submit("archive_domain", team.workspace.domains.first().pk))

    team.admin.submit("archive_domain", support.pk, archived="no")
    assert team.member.search("refunds") == [lesson]


def test_a_moved_memory_takes_its_history_and_leaves_no_trace_behind(team, secret):
    old = team.member.learn("Ask the network team for the gateway")
    moving, staying = team.member.learn(OLDER, supersedes=old), team.teammate.learn(NEWER)
    team.admin.react(moving, "helped")
    team.work()
    assert team.teammate.warnings(staying) == ["conflict"]

    team.curator.submit("move_one", moving, target="secret")
    team.work()

    assert (team.teammate.search("gateway"), team.teammate.warnings(staying)) == ([staying], ["conflict"])
    assert team.teammate.api("GET", f"memories/{old}").status_code == 404
    assert "10.4.0.1" not in team.teammate.visit("activity").text
    assert team.member.search("ask the network team", domain="secret") == [moving]
    assert "Admin" in team.member.visit("memory", moving).text


def test_moving_many_leaves_those_whose_text_is_there_already(team, secret):
    for title in ("Use pnpm", "Deploy daily"):
        team.member.learn(title, tags=["move"])
    team.member.learn("Stays")
    team.member.learn("Use pnpm", domain="secret")

    response = lists.change(team.curator, lists.everything(team.curator, tag="move"), "move", domain="secret")

    assert said(response).startswith("Moved 1 memory to Secret. One was left")
    assert team.teammate.ok("GET", "status")["memories"] == 2


def test_an_item_cannot_be_assigned_to_someone_who_cannot_read_it(team, secret):
    hidden = team.member.learn(OLDER, domain="secret")
    team.curator.react(hidden, "wrong")
    ruling = {"decision": "assign", "assignee": team.teammate.user.email}

    assert team.curator.api("POST", f"memories/{hidden}/decisions", ruling).status_code == 400


def test_a_withdrawal_reaches_domains_that_the_admin_cannot_read_and_shows_none_of_them(team, secret):
    hidden = team.member.learn(OLDER, domain="secret")
    chosen = {"writer": team.member.key.pk, "since": "2020-01-01"}

    assert OLDER not in team.admin.visit("withdrawals", **chosen).text
    team.admin.submit("withdrawals", **chosen)

    assert team.curator.read(hidden)["status"] == "retired"


def test_a_move_while_the_worker_is_judging_raises_no_conflict_across_domains(team, secret):
    staying, moving = team.teammate.learn(OLDER), team.member.learn(NEWER)
    as_the_worker_read_it = team.memory(moving)
    team.curator.submit("move_one", moving, target="secret")

    with team.scope(), scope.changing():
        raise_concern(team.memory(staying), Reason.CONFLICT, [], other=as_the_worker_read_it)

    assert team.teammate.warnings(staying) == []


def test_undo_never_links_a_memory_to_a_successor_in_another_domain(team, secret):
    old = team.member.learn(OLDER)
    new = team.member.learn(NEWER, supersedes=old)
    team.curator.decide(old, "revive")
    team.curator.submit("move_one", new, target="secret")

    with team.scope():
        team.curator.submit("undo", Decision.objects.get().pk)

    assert [team.teammate.read(old)[name] for name in ("status", "superseded_by")] == ["superseded", None]


def test_two_domains_never_answer_to_one_name(team):
    team.admin.submit("edit_domain", team.workspace.domains.get().pk, name="Platform", recheck_days=90)

    for name in ("platform", "Platform!"):
        assert "of that name already" in team.admin.submit("new_domain", name=name, recheck_days=90).text
