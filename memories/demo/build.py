"""Builds the sample workspace through the same actions that agents and people use."""

import hashlib
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from importlib.resources import files
from itertools import cycle
from typing import Any

from django.apps import apps
from django.db.models import DateTimeField, F
from django.utils import timezone

from memories import tasks
from memories.actions import curate, edit
from memories.actions.learn import learn
from memories.actions.react import react
from memories.curation.actions import save_view
from memories.demo import history
from memories.drift.actions import sync
from memories.inbox.actions import comment
from memories.models import Hit, Memory, Search
from memories.review.models import Concern
from memories.search.actions import ask
from memories.teamwork.hooks.actions import handle_event
from memories.teamwork.hooks.events import CLIENTS
from memories.teamwork.models import Entry, Run, Ticket
from memories.teamwork.runs import attribution
from memories.teamwork.runs.actions import note_tool_call
from memories.teamwork.tickets.actions import change_ticket, claim_ticket, file_ticket
from workspaces.actions import groups
from workspaces.actions.domains import create_domain
from workspaces.actions.keys import create_key
from workspaces.actions.members import add_member
from workspaces.actions.people import ensure_person
from workspaces.models import Role, Workspace
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

API, SHOP = "sample/shop-api", "sample/storefront"
# Title, type, priority, repository, and the memory that bears on it.
TICKETS = {
    "refunds": ("Hold a refund event until its charge has arrived", "bug", "critical", API, "webhooks"),
    "tax": ("Show tax for each line on the invoice", "feature", "high", API, "tax"),
    "wallet": ("The wallet sheet closes at once in Safari", "bug", "high", SHOP, "safari"),
    "flaky": ("Give each test worker its own Redis database", "task", "medium", API, "flaky"),
    "isbn": ("Searching for an ISBN that ends in X finds nothing", "bug", "medium", API, "isbn"),
    "covers": ("Serve covers as AVIF where the browser takes it", "feature", "low", SHOP, "images"),
    "carrier": ("Does the carrier bill us for a label that is never used?", "question", "medium", "", ""),
    "feed": ("Accented titles are garbled after the stock import", "bug", "high", API, "feed"),
}
# Who, how many minutes ago it began, its branch, its files, and the state in which it left its ticket.
RUNS = {
    "feed": (0, 1500, "fix/feed-encoding", ["shop/stock/feed.py", "tests/test_feed.py"], "done"),
    "flaky": (1, 300, "test-isolation", ["tests/conftest.py"], "review"),
    "refunds": (2, 42, "fix/early-refunds", ["shop/payments/events.py", "shop/orders/models.py"], ""),
    "wallet": (3, 18, "fix/safari-wallet", ["src/checkout/Wallet.tsx"], ""),
    "tax": (1, 9, "invoice-tax-lines", ["shop/invoices/render.py", "shop/orders/models.py"], ""),
}
RUN_TAKES = timedelta(minutes=25)

# Reserved, so that no mail for a sample person can reach a real one.
MAIL_DOMAIN = "sample.invalid"


def add_teamwork(sample: "Sample", workers: list[Actor]) -> None:
    """Call it once the sample's memories are indexed. It adds no memory and no reaction."""
    with scope.enter(Actor.system(sample.workspace)):
        tickets = {name: _file(sample, *ticket) for name, ticket in TICKETS.items()}
        for name, (place, minutes, branch, paths, state) in RUNS.items():
            with _begun(timedelta(minutes=minutes)):
                _work(workers[place % len(workers)], tickets[name], branch, paths, state)
        with scope.writing():
            Run.objects.filter(branch__in=[run[2] for run in RUNS.values() if run[4]]).update(
                seen_at=F("started_at") + RUN_TAKES, ended_at=F("started_at") + RUN_TAKES
            )


def _file(sample: "Sample", title: str, kind: str, priority: str, repo: str, memory: str) -> Ticket:
    linked = [sample.memories[memory].short_id] if memory else []
    body = "A sample ticket. The linked memory says what the team knows already." if linked else ""
    fields = {"title": title, "body": body, "type": kind, "priority": priority, "repo": repo}
    with _begun(timedelta(days=2)):
        return file_ticket(fields | {"memories": linked}, actor=sample.people["curator"]).ticket


def _work(agent: Actor, ticket: Ticket, branch: str, paths: list[str], state: str) -> None:
    client = next((short for short in CLIENTS if short in agent.client.lower()), "vscode")
    commit = _made_up_id(branch)
    usual = {"client": client, "session": branch, "repo": ticket.repo, "branch": branch, "commit": commit}

    def fire(event: str, **fields: Any) -> Run:
        return handle_event(usual | {"event": event, **fields}, actor=agent).run

    fire("start", fresh=True, model="sample-model")
    question = {"query": ticket.title, "limit": 2}
    fire("tool", tool="lore_search", arguments=question)
    with scope.enter(attribution.tie(agent, {}, "lore_search", question)) as tied:
        note_tool_call(tied)
        claim_ticket(ticket, {}, actor=tied)
        ask(question, actor=tied)
        fire("prompt")
        fire("edit", paths=paths)
        if not state:
            return
        change_ticket(ticket, {"state": state, "comment": f"Done on `{branch}`, with a test."}, actor=tied)
    fire("end", usage={"turns": 7 * len(paths), "input_tokens": 21_400 * len(paths), "output_tokens": 3_150})


@contextmanager
def _begun(ago: timedelta) -> Iterator[None]:
    """Moves what the block does into the past. Signs of life stay, so that live runs are live."""
    now = timezone.now()
    yield
    moved: list[tuple[Any, str]] = [(model, "created_at") for model in (Search, Hit, Ticket, Entry)]
    with scope.writing():
        for model, field in [*moved, (Run, "started_at"), (Ticket, "closed_at")]:
            model.objects.filter(**{f"{field}__gte": now}).update(**{field: F(field) - ago})


class Sample:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.data = tomllib.loads(files("memories.demo").joinpath("sample.toml").read_text(encoding="utf-8"))
        self.people: dict[str, Actor] = {}
        self.agents: dict[str, Actor] = {}
        self.memories: dict[str, Memory] = {}

    def build(self) -> None:
        system = Actor.system(self.workspace)
        self.workspace.created_at -= timedelta(days=history.DAYS)
        self.workspace.save(update_fields=["created_at"])
        create_domain(name="Support", description="Answers for customers", holds_writes=True, actor=system)
        for name, person in self.data["people"].items():
            self._add_person(name, person, system)
        self._organise(system)
        with scope.enter(system):
            self._learn()
            self._curate()
            self._drift()
            self._index()
            self._react()
            self._talk()
            history.History(self.agents, self.people["curator"], self.memories).write()
            self._search()
            workers = [agent for agent in self.agents.values() if agent.may["member"]]
            add_teamwork(self, workers)
            history.add_holdout(workers, Actor.system(self.workspace))
            history.digest()

    def _add_person(self, name: str, person: dict[str, str], system: Actor) -> None:
        user = ensure_person(f"{name}@{MAIL_DOMAIN}", name=person["name"])
        self.people[name] = Actor.member(add_member(user, Role(person["role"]), actor=system))
        key, _ = create_key("Sample laptop", actor=self.people[name])
        key.last_used_at, key.last_client = timezone.now(), person["client"]
        key.save()
        self.agents[name] = replace(self.people[name], key=key, client=person["client"])

    def _organise(self, system: Actor) -> None:
        group = groups.create_group("Security team", actor=system)
        in_it = self.workspace.memberships.filter(
            user__in=[self.people[name].user for name in ("owner", "platform")]
        )
        groups.set_group_members(group, in_it, actor=system)
        create_domain(
            name="Security",
            description="Only the security team reads this",
            repo_patterns="sample/security-*",
            is_restricted=True,
            groups=[group],
            actor=system,
        )
        create_key("Sample CI", actor=self.people["owner"], is_service=True)

    def _learn(self) -> None:
        for name, fields in self.data["memories"].items():
            if "supersedes" in fields:
                fields["supersedes"] = self.memories[fields["supersedes"]].short_id
            with days_ago(fields["age"]):
                self.memories[name] = learn(fields, actor=self.agents[fields["by"]]).memory

    def _curate(self) -> None:
        with days_ago(12):
            for name in self.data["curating"]["verified"]:
                curate.verify(self.memories[name], actor=self.people["curator"])
            for name in self.data["curating"]["pinned"]:
                curate.pin(self.memories[name], actor=self.people["curator"])
        proposal = self.data["proposal"]
        edit.correct(self.memories[proposal["to"]], proposal, actor=self.people[proposal["by"]])

    def _drift(self) -> None:
        repository = self.data["repository"]
        kept, moved = repository["unchanged"], repository["moved"]
        before = _listing(repository["name"], [*kept, *repository["deleted"], *moved])
        after = _listing(repository["name"], [*kept, *moved.values()])
        after |= {
            "base": before["commit"],
            "ancestors": [before["commit"]],
            "relation": "ahead",
            # Without them the move is a guess, which is left to a person.
            "renames": None,
        }
        for listing in (before, after):
            sync(listing, actor=self.agents["platform"])

    def _index(self) -> None:
        """Does the worker's part, so that the searches below find things by meaning."""
        left = None
        while left != (left := tasks.unfinished().count()):
            tasks.process(str(self.workspace.pk))
        # A running worker may have raised some of these while another memory was being backdated.
        with scope.writing():
            Concern.objects.exclude(other=None).update(raised_at=timezone.now())

    def _search(self) -> None:
        for query, agent in zip(self.data["searches"]["queries"], cycle(self.agents.values())):
            ask({"query": query, "limit": 2}, actor=agent)

    def _talk(self) -> None:
        for said in self.data["comments"]:
            comment(self.memories[said["on"]], said, actor=self.people[said["by"]])
        save_view({"name": "Payments", "is_shared": True}, {"tag": "payments"}, actor=self.people["curator"])

    def _react(self) -> None:
        for reaction in self.data["reactions"]:
            with days_ago(reaction["age"]):
                for name in reaction["by"]:
                    react(self.memories[reaction["to"]], reaction, actor=self.agents[name])


@contextmanager
def days_ago(days: int) -> Iterator[None]:
    """Moves every time that the block writes into the past."""
    started = timezone.now()
    yield
    then = started - timedelta(days=days, minutes=days * 37 % 300)
    with scope.writing():
        for model in apps.get_app_config("memories").get_models():
            for field in model._meta.fields:
                if isinstance(field, DateTimeField):
                    model._default_manager.filter(**{f"{field.name}__gte": started}).update(
                        **{field.name: then}
                    )


def _listing(repo: str, paths: list[str]) -> dict[str, Any]:

    blobs = {path: _made_up_id(path) for path in paths}
    committed_at = timezone.now().isoformat()
    return {
        "repo": repo,
        "branch": "main",
        "commit": _made_up_id("".join(paths)),
        "committed_at": committed_at,
        "files": blobs,
    }


def _made_up_id(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:40]
