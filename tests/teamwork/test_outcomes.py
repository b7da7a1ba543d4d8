import hmac
import json
import random
from datetime import UTC, timedelta

import pytest
from django.test import Client
from django.utils import timezone

from memories.repositories.actions import enable_webhook
from memories.teamwork.models import Signal
from memories.teamwork.outcomes import actions
from tests.support.cast import later
from tests.teamwork.agents import REPO, Agent, minutes_later
from workspaces.tenancy import scope

BRANCH = "fix/pool"


class Forge:
    """Events in the shapes that GitHub and GitLab send, at so many minutes from its making."""

    def __init__(self, team):
        with scope.enter(team.owner.actor):
            self.url, self.secret = enable_webhook(REPO, actor=team.owner.actor)
        self.start = timezone.now().astimezone(UTC)

    def at(self, minute, form="%Y-%m-%dT%H:%M:%SZ"):
        return (self.start + timedelta(minutes=minute)).strftime(form)

    def suite(self, minute, conclusion, commit="a", number=1, begun=None, branch=BRANCH):
        suite = {"id": number, "head_branch": branch, "head_sha": commit * 40, "conclusion": conclusion}
        times = {"created_at": self.at(begun or minute), "updated_at": self.at(minute)}
        return "check_suite", {"action": "completed", "check_suite": suite | times}

    def workflow(self, minute, conclusion, number=1, workflow=7, repo="Acme/Shop"):
        run = self.suite(minute, conclusion, begun=2)[1]["check_suite"] | {"check_suite_id": number}
        run |= {"workflow_id": workflow, "event": "push", "head_repository": {"full_name": repo}}
        return "workflow_run", {"action": "completed", "workflow_run": run}

    def status(self, minute, state, commit="a"):
        branches = [{"name": BRANCH, "commit": {"sha": "a" * 40}}]
        times = {"created_at": self.at(minute), "updated_at": self.at(minute)}
        return "status", {"sha": commit * 40, "state": state, "context": "ci", "branches": branches, **times}

    def request(self, minute, action="closed", merged=False, number=1, repo="Acme/Shop"):
        request = {"number": number, "merged": merged, "head": {"ref": BRANCH, "repo": {"full_name": repo}}}
        times = {"closed_at": self.at(minute) if action == "closed" else None, "updated_at": self.at(minute)}
        return "pull_request", {"action": action, "pull_request": request | times}

    def pipeline(self, minute, status, source="merge_request_event"):
        at = self.at(minute, "%Y-%m-%d %H:%M:%S UTC")
        pipeline = {"ref": "refs/merge-requests/1/head", "tag": False, "sha": "a" * 40, "status": status}
        pipeline |= {"source": source, "created_at": at, "finished_at": at}
        request = {"source_branch": BRANCH, "source_project_id": 1, "target_project_id": 1}
        return "Pipeline Hook", {"object_attributes": pipeline, "merge_request": request}

    def merge_request(self, minute, action):
        request = {
            "iid": 1,
            "action": action,
            "source_branch": BRANCH,
            "source": {"path_with_namespace": REPO},
        }
        at = self.at(minute, "%Y-%m-%d %H:%M:%S +0000")
        return "Merge Request Hook", {"object_attributes": request | {"updated_at": at}}

    def send(self, event, payload):
        if event.endswith("Hook"):
            body = json.dumps({"project": {"path_with_namespace": REPO, "default_branch": "live"}} | payload)
            headers = {"X-Gitlab-Event": event, "X-Gitlab-Token": self.secret}
        else:
            body = json.dumps({"repository": {"full_name": "Acme/Shop", "default_branch": "live"}} | payload)
            digest = hmac.new(self.secret.encode(), body.encode(), "sha256").hexdigest()
            headers = {"X-GitHub-Event": event, "X-Hub-Signature-256": f"sha256={digest}"}
        with later(1):
            return Client().post(self.url, body, "application/json", headers=headers)

    def tell(self, event):
        response = self.send(*event)
        assert response.status_code == 200, response.content
        return response.json()["ignored"]


@pytest.fixture
def forge(team):
    return Forge(team)


def worked(person, minute=0, branch=BRANCH):
    agent = Agent(person, branch=branch)
    with minutes_later(minute):
        agent.edit("a.py")
    return agent


def results(*agents):
    return [(run.outcomes, run.fixes) for run in (agent.run for agent in agents)]


def test_githubs_checks_and_then_its_merge_decide(team, forge):
    agent = worked(team.member)
    for event, outcome in [
        (forge.suite(2, "cancelled"), None),
        (forge.suite(3, "success"), "pass"),
        (forge.status(4, "failure", commit="e"), "pass"),
        (forge.status(4, "failure"), "fail"),
        (forge.status(5, "success"), "pass"),
        (forge.suite(7, "timed_out", commit="b", number=2), "fail"),
        (forge.suite(8, "success", begun=3), "fail"),
        (forge.request(9, merged=True, repo="stranger/shop"), "fail"),
        (forge.request(10), "fail"),
        (forge.request(11, merged=True, number=2), "pass"),
    ]:
        forge.tell(event)
        assert agent.run.outcome == outcome, event
    assert "Its pull request" in team.member.visit("run", agent.run_id).text
    assert "Its pull request" not in team.teammate.visit("run", agent.run_id).text


def test_gitlabs_do_too(team, forge):
    agent = worked(team.member)
    for event, outcome in [
        (forge.pipeline(2, "running"), None),
        (forge.pipeline(3, "failed"), "fail"),
        (forge.pipeline(4, "success"), "pass"),
        (forge.merge_request(5, "close"), "fail"),
        (forge.merge_request(6, "reopen"), "pass"),
        (forge.pipeline(7, "failed"), "fail"),
        (forge.merge_request(8, "merge"), "pass"),
    ]:
        forge.tell(event)
        assert agent.run.outcome == outcome, event


def test_the_latest_attempt_of_each_workflow_counts(team, forge):
    agent = worked(team.member)
    for event, outcome in [
        (forge.suite(3, "failure"), "fail"),
        (forge.workflow(5, "success"), "pass"),
        (forge.workflow(3, "failure"), "pass"),
        (forge.workflow(6, "failure", number=2, workflow=8), "fail"),
        (forge.suite(6, "failure", number=2), "fail"),
        (forge.workflow(7, "success", number=3), "fail"),
        (forge.workflow(8, "success", number=4, workflow=8), "pass"),
        (forge.workflow(9, "failure", number=5, repo="stranger/shop"), "pass"),
    ]:
        forge.tell(event)
        assert agent.run.outcome == outcome, event


@pytest.mark.parametrize("source", ["push", "web", "api"])
def test_a_pipeline_that_is_retried_or_run_anew_replaces_the_failed_one(team, forge, source):
    agent = worked(team.member)
    forge.tell(forge.pipeline(3, "failed", "push"))
    forge.tell(forge.pipeline(4, "success", source))

    assert agent.run.outcome == "pass"


def test_news_in_any_order_and_repeated_ends_the_same(team, forge):
    """Two runs share one merge, one fails under the same branch's name afterwards, and one comes too late."""
    agents = [worked(team.member, minute) for minute in (0, 10, 30, 50)]
    events = [forge.suite(5, "failure"), forge.request(6), forge.request(7, "reopened")]
    events += [
        forge.request(20, merged=True),
        forge.suite(35, "success", "b", 2),
        forge.suite(40, "failure", "c", 3),
    ]
    for seed in range(4):
        for event in random.Random(seed).sample(events + events[seed : seed + 2], len(events) + 2):
            forge.tell(event)

        assert results(*agents) == [(0.5, 0.5), (0.5, 0.5), (1, 0), (0, 0)]
        with team.scope(), scope.writing():
            assert Signal.objects.all().delete()[0] == len(events)
            actions.settle(REPO, BRANCH)


def test_a_run_keeps_its_branches_and_hears_news_that_came_before_it_named_one(team, forge):
    agent = Agent(team.member, branch="main")
    agent.prompt("")
    forge.tell(forge.request(5, merged=True))
    with minutes_later(6):
        agent.stop(branch=BRANCH)
        agent.stop(branch="fix/next")
        agent.stop(branch="main")
    forge.tell(forge.suite(9, "failure", branch="fix/next"))

    assert results(agent) == [(2, 1)]
    forge.tell(forge.suite(9, "failure", branch="nobody/here"))
    with later(3), team.scope():
        actions.forget_unclaimed()
        assert set(Signal.objects.values_list("branch", flat=True)) == {BRANCH, "fix/next"}


def test_main_branches_other_repositories_and_nonsense_change_nothing(team, forge):
    agents = [worked(team.member, branch=branch) for branch in ("main", "live", BRANCH)]
    kind, suite = forge.suite(2, "success")

    assert all(
        "main" in forge.tell(forge.suite(2, "success", branch=name)) for name in ("main", "live", None)
    )
    assert "acme/other" in forge.tell((kind, suite | {"repository": {"full_name": "acme/other"}}))
    for field in ("head_sha", "created_at", "conclusion"):
        broken = suite | {"check_suite": suite["check_suite"] | {field: [1]}}
        assert field in forge.send(kind, broken).json()["detail"]
    for event in ("check_suite", "status", "pull_request", "Pipeline Hook", "Merge Request Hook"):
        assert (
            forge.send(event, {"object_attributes": 1, "branches": [3], "repository": []}).status_code < 500
        )
    assert results(*agents) == [(0, 0)] * 3


def test_a_report_names_a_run_a_session_or_a_branch(team, forge):
    mine, theirs = worked(team.member), worked(team.teammate)
    on_main = [worked(person, branch="main") for person in (team.member, team.member, team.teammate)]

    def report(outcome, **subject):
        return team.member.ok("POST", "outcomes", {"outcome": outcome, **subject})

    assert len(report("Pass", repo=f"git@example.com:{REPO}.git", branch=BRANCH)["runs"]) == 2
    assert results(mine, theirs) == [(0.5, 0.5)] * 2
    report("fail", run=mine.run_id)
    forge.tell(forge.request(5, merged=True))
    assert results(mine, theirs) == [(1, 0), (0.5, 0.5)]
    assert report("pass", repo=REPO, branch="main")["runs"] == [on_main[1].run_id]
    session = {"Lore-Session": on_main[0].usual["session"]}
    team.member.send("POST", "/api/v1/outcomes", {"outcome": "fail"}, **session)
    assert results(*on_main) == [(1, 0), (1, 1), (0, 0)]
    assert "No run matches" in report("pass", repo=REPO, branch="by/hand")["notices"][0]


def test_a_bad_report_is_refused(team, rivals):
    run = worked(team.teammate).run_id
    refused = [{"outcome": "maybe", "run": run}, {"run": "x"}, {}, {"repo": REPO}, {"run": run}]
    answers = [team.member.api("POST", "outcomes", {"outcome": "pass"} | body) for body in refused]

    assert [answer.status_code for answer in answers] == [400, 400, 400, 400, 403]
    assert rivals.owner.api("POST", "outcomes", {"outcome": "pass", "run": run}).status_code == 404
    assert team.curator.ok("POST", "outcomes", {"outcome": "pass", "run": run})["runs"] == [run]
