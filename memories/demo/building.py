"""Builds the sample workspace through the same actions that agents and people use."""

import hashlib
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from importlib.resources import files
from itertools import cycle
from typing import Any

from django.apps import apps
from django.db.models import DateTimeField
from django.utils import timezone

from memories import tasks
from memories.actions import curating, editing, syncing
from memories.actions.asking import ask
from memories.actions.learning import learn
from memories.actions.reacting import react
from memories.demo import history
from memories.demo.teamwork import add_teamwork
from memories.demo.worth import add_holdout
from memories.models import Concern, Memory
from workspaces import scope
from workspaces.actions import groups
from workspaces.actions.domains import create_domain
from workspaces.actions.keys import create_key
from workspaces.actions.members import add_member
from workspaces.actions.people import ensure_person
from workspaces.actors import Actor
from workspaces.models import Role, Workspace

# Reserved, so that no mail for a sample person can reach a real one.
MAIL_DOMAIN = "sample.invalid"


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
            history.History(self.agents, self.people["curator"], self.memories).write()
            self._search()
            add_teamwork(self)
            add_holdout(self)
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
        for name, lesson in self.data["memories"].items():
            if "supersedes" in lesson:
                lesson["supersedes"] = self.memories[lesson["supersedes"]].short_id
            with days_ago(lesson["age"]):
                self.memories[name] = learn(lesson, actor=self.agents[lesson["by"]]).memory

    def _curate(self) -> None:
        with days_ago(12):
            for name in self.data["curating"]["verified"]:
                curating.verify(self.memories[name], actor=self.people["curator"])
            for name in self.data["curating"]["pinned"]:
                curating.pin(self.memories[name], actor=self.people["curator"])
        proposal = self.data["proposal"]
        editing.correct(self.memories[proposal["to"]], proposal, actor=self.people[proposal["by"]])

    def _drift(self) -> None:
        repository = self.data["repository"]
        kept, moved = repository["unchanged"], repository["moved"]
        before = _listing(repository["name"], [*kept, *repository["deleted"], *moved])
        after = _listing(repository["name"], [*kept, *moved.values()])
        after |= {
            "base": before["commit"],
            "ancestors": [before["commit"]],
            "relation": "ahead",
            "renames": moved,
        }
        for listing in (before, after):
            syncing.sync(listing, actor=self.agents["platform"])

    def _index(self) -> None:
        """Does the worker's part, so that the searches below find things by meaning."""
        left = None
        while left != (left := tasks.unfinished().count()):
            tasks.process(str(self.workspace.pk))
        # A running worker may have raised some of these while another lesson was being backdated.
        with scope.writing():
            Concern.objects.exclude(other=None).update(raised_at=timezone.now())

    def _search(self) -> None:
        for query, agent in zip(self.data["searches"]["queries"], cycle(self.agents.values())):
            ask({"query": query, "limit": 2}, actor=agent)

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
    def made_up_id(parts: Iterable[str]) -> str:
        return hashlib.sha256("".join(parts).encode()).hexdigest()[:40]

    blobs = {path: made_up_id(path.rpartition("/")[2]) for path in paths}
    committed_at = timezone.now().isoformat()
    return {
        "repo": repo,
        "branch": "main",
        "commit": made_up_id(paths),
        "committed_at": committed_at,
        "files": blobs,
    }
