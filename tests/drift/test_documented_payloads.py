"""The forges' own example payloads, as they are published.

GitHub's are those of its documentation, from github.com/octokit/webhooks. GitLab's are those of its page
"Webhook events", as github.com/go-playground/webhooks keeps them. Both collections have the MIT licence.
"""

import hmac
import json
from pathlib import Path

import pytest
import time_machine
from django.test import Client

from memories.repositories.actions import enable_webhook
from memories.repositories.models import Repository
from memories.teamwork.models import Signal
from tests.teamwork.agents import Agent

GITLAB_EVENTS = {"push": "Push Hook", "pipeline": "Pipeline Hook", "merge_request": "Merge Request Hook"}
pytestmark = pytest.mark.usefixtures("no_encoder")


def example(name):
    return json.loads((Path(__file__).parent / "payloads" / f"{name}.json").read_text())


def deliver(team, name, payload=None):
    payload, (forge, event, *_) = payload or example(name), name.split("-")
    repo = (
        payload["project"]["path_with_namespace"] if forge == "gitlab" else payload["repository"]["full_name"]
    )
    with team.scope():
        url, secret = enable_webhook(repo, actor=team.owner.actor)
    body = json.dumps(payload)
    signature = "sha256=" + hmac.digest(secret.encode(), body.encode(), "sha256").hex()
    headers = {"X-GitHub-Event": event, "X-Hub-Signature-256": signature}
    if forge == "gitlab":
        headers = {"X-Gitlab-Event": GITLAB_EVENTS[event], "X-Gitlab-Token": secret}
    response = Client().post(url, body, "application/json", headers=headers)
    assert response.status_code == 200, response.content
    return response.json()["ignored"]


@pytest.mark.parametrize(
    ("name", "repo", "path"),
    [("github-push", "codertocat/hello-world", "README.md"), ("gitlab-push", "mike/diaspora", "CHANGELOG")],
)
def test_a_push_is_followed_and_one_that_removes_its_file_warns(team, name, repo, path):
    memory, payload = team.member.learn("About a file", repo=repo, paths=[path]), example(name)

    assert deliver(team, name) == ""

    with team.scope():
        assert Repository.objects.get(name=repo).commit == payload["after"]
    assert team.member.warnings(memory) == []
    removal = payload["commits"][-1] | {"id": "f" * 40, "added": [], "modified": [], "removed": [path]}
    deliver(team, name, payload | {"before": payload["after"], "after": "f" * 40, "commits": [removal]})
    team.work()
    assert team.member.warnings(memory) == ["path_deleted"]


@pytest.mark.parametrize(
    ("name", "repo", "branch", "day", "outcome"),
    [
        ("github-check_suite", "codertocat/hello-world", "changes", "2019-05-15", "pass"),
        ("github-pull_request", "codertocat/hello-world", "changes", "2019-05-15", "fail"),
        ("gitlab-pipeline", "gitlab-org/gitlab-test", "test", "2016-08-12", "pass"),
    ],
)
def test_a_check_or_a_closed_request_gives_the_branchs_run_its_outcome(
    team, name, repo, branch, day, outcome
):
    agent = Agent(team.member, repo=repo, branch=branch)
    with time_machine.travel(f"{day}T15:00:00+00:00") as clock:
        agent.edit("a.py")
        clock.shift(1_800)

        assert deliver(team, name) == ""

    assert agent.run.outcome == outcome


def test_the_other_examples_are_taken_and_say_why_they_change_nothing(team):
    for name in (
        "github-ping",
        "github-push-tag",
        "github-status",
        "github-workflow_run",
        "gitlab-merge_request",
    ):
        assert deliver(team, name), name
    with team.scope():
        assert not Signal.objects.exists()
