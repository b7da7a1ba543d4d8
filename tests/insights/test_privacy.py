import pytest

from memories.insights.figures import FIGURES
from memories.models import Reaction, Search
from memories.search import actions
from tests.insights.working import choose, digest, metrics, sheet, soon, totals
from tests.regions.relocation.moving import run_until, start
from tests.support.cast import later
from tests.teamwork.agents import Agent
from workspaces.actions.domains import create_domain
from workspaces.regions.relocation.models import Stage
from workspaces.tenancy import scope

pytestmark = pytest.mark.usefixtures("no_encoder")


def kept(team):
    with team.scope():
        return sorted(Search.objects.exclude(query="").values_list("query", flat=True))


def test_turning_text_off_erases_it_keeps_the_figures_and_is_audited(team):
    team.admin.submit("privacy", keeps_queries="on", keeps_prompts="on", retention_days=30)
    team.member.search("a question")
    Agent(team.member).prompt("a prompt")
    assert kept(team) == ["a prompt", "a question"]

    team.admin.submit("privacy", keeps_queries="on", retention_days=30)
    assert kept(team) == ["a question"]
    team.admin.submit("privacy", keeps_prompts="on", measures_members="on", retention_days=30)
    team.member.search("another")

    assert (kept(team), totals(team.viewer, "searches")) == ([], (2,))
    assert "does not keep the text" in team.viewer.visit("gaps").text
    assert set(team.workspace.audit.filter(actor_id=team.admin.user.pk).values_list("action", flat=True)) >= {
        "prompts.kept",
        "retention.changed",
        "prompts.forgotten",
        "queries.forgotten",
        "member_figures.shown",
    }


def test_a_search_that_was_under_way_loses_its_text_too(team):
    before = team.member.actor
    assert before.workspace.keeps_queries
    choose(team, keeps_queries=False)
    with scope.enter(before):
        actions.ask({"query": "a question"}, actor=before)
    assert kept(team) == ["a question"]

    digest(team)
    assert kept(team) == []


def test_what_search_learned_from_a_kept_search_goes_only_when_text_is_turned_off(team):
    lesson = team.member.learn("The gateway restarts at night")
    team.teammate.search("gateway")
    team.teammate.react(lesson, "helped")

    def taught():
        with team.scope():
            return Reaction.objects.values_list("query", flat=True).get()

    with later(days=10):
        digest(team)
        choose(team, retention_days=365, measures_members=True)
        assert taught() == "gateway"
        choose(team, keeps_queries=False)
        assert taught() == ""


@pytest.mark.parametrize("days", ["0", "731", "many"])
def test_a_refused_retention_changes_nothing(team, days):
    page = team.admin.submit("privacy", retention_days=days)

    team.workspace.refresh_from_db()
    assert "retention_days" in page.context["form"].errors
    assert team.workspace.keeps_queries


def test_there_are_figures_by_member_only_where_the_workspace_wants_them(team):
    team.teammate.react(team.member.learn("The gateway restarts at night"), "helped")
    email = team.member.user.email

    assert team.owner.api("GET", f"metrics?member={email}").status_code == 403
    assert team.owner.visit("usage", member=email).status_code == 403
    assert team.owner.visit("sharing").context["authors"] == []
    assert {row["Who"] for row in sheet(team.owner, "metric_rows", figure="active_people")} == {"A teammate"}

    choose(team, measures_members=True)
    assert totals(team.owner, "learned", "reactions", member=email) == (1, 0)
    assert [rank.label for rank in team.owner.visit("sharing").context["authors"]] == ["Member"]
    assert [row["Who"] for row in sheet(team.owner, "metric_rows", figure="active_people")] == [
        "Member",
        "Teammate",
    ]


def test_a_question_shows_among_the_rows_to_its_asker_alone(team):
    choose(team, measures_members=True)
    team.member.learn("The gateway restarts at night")
    team.member.search("gateway zanzibar")
    team.member.send("POST", "/api/v1/search", {"query": "zanzibar"}, **{"User-Agent": "rare-client"})

    assert len(sheet(team.owner, "metric_rows")) == 2
    for page in (team.owner.visit("metric_rows"), team.owner.visit("metric_rows", format="csv")):
        assert "zanzibar" not in page.text
    for narrowing in ({"member": team.member.user.email}, {"client": "rare-client"}):
        assert "Nothing" not in [row["Result"] for row in sheet(team.owner, "metric_rows", **narrowing)]
    assert "rare-client" not in team.owner.visit("metric_rows", format="csv").text
    assert "zanzibar" in team.member.visit("metric_rows").text


@pytest.mark.parametrize("is_rolled_up", [False, True])
def test_work_in_a_restricted_domain_changes_nothing_that_an_outsider_sees(team, is_rolled_up):
    insiders = [team.member.membership, team.curator.membership]
    create_domain(
        name="Secret",
        is_restricted=True,
        members=insiders,
        repo_patterns="acme/vault*",
        actor=team.owner.actor,
    )
    team.teammate.learn("The gateway restarts at night")
    team.teammate.search("gateway")
    before = metrics(team.owner)["totals"]

    hidden = team.member.learn("The zanzibar gateway has a back door", repo="acme/vault")
    team.curator.search("zanzibar")
    team.curator.search("violin", repo="acme/vault-tools")
    team.curator.react(hidden, "helped")
    team.curator.react(hidden, "wrong")
    team.curator.decide(hidden, "keep")

    with soon():
        if is_rolled_up:
            digest(team)
        assert metrics(team.owner)["totals"] == before
        assert totals(team.member, "searches", "learned", "reactions", "decisions") == (3, 2, 2, 1)
        shown = [team.owner.visit(page).text for page in ("overview", "usage", "sharing", "trust", "gaps")]
        shown += [team.owner.visit("metric_rows", figure=name, format="csv").text for name in FIGURES]
        assert [text for text in shown if "zanzibar" in text or "vault" in text] == []
        assert len(sheet(team.owner, "metric_rows")) == 1


def test_an_open_memorys_use_in_a_restricted_repository_belongs_to_that_domain(team):
    insiders = [team.curator.membership]
    create_domain(
        name="Secret",
        is_restricted=True,
        members=insiders,
        repo_patterns="acme/vault*",
        actor=team.owner.actor,
    )
    choose(team, measures_members=True)
    lesson = team.member.learn("The gateway restarts at night")
    team.curator.search("gateway", repo="acme/vault")
    team.curator.react(lesson, "helped")

    for narrowing in ({}, {"repo": "acme/vault"}):
        assert metrics(team.owner, **narrowing)["most_helpful"] == []
        assert team.owner.visit("sharing", **narrowing).context["authors"] == []
    assert [one["id"] for one in metrics(team.curator, domain="secret")["most_helpful"]] == [lesson]
    for figure in ("hits", "reactions"):
        assert totals(team.curator, figure, domain="secret") == (1,)
        assert len(sheet(team.curator, "metric_rows", figure=figure, domain="secret")) == 1


@pytest.mark.committed
def test_text_is_not_turned_off_while_a_move_keeps_it_from_being_erased(team, far):
    team.member.search("a question")
    run_until(start(team), Stage.COPYING)

    refused = team.admin.submit("privacy", retention_days=30)

    assert "being moved" in refused.context["form"].non_field_errors()[0]
    team.workspace.refresh_from_db()
    assert (team.workspace.keeps_queries, kept(team)) == (True, ["a question"])
