"""Ninety days of made-up traffic. It is written as rows, since asking it all would take minutes."""

import random
import tomllib
from collections import defaultdict
from datetime import datetime, timedelta
from functools import cache
from importlib.resources import files
from typing import Any, TypeVar

from django.db.models import Model
from django.utils import timezone

from memories.insights import rollup
from memories.insights.gaps import closing, grouping, meaning
from memories.models import (
    Concern,
    Event,
    Hit,
    Memory,
    Occasion,
    Reaction,
    Reason,
    Revision,
    Search,
    Verdict,
    signature,
)
from memories.review import trust
from memories.search.ranking import Whereabouts, rank_current
from workspaces import scope
from workspaces.actors import Actor

DAYS = 90
REVIEWS = 40

Row = TypeVar("Row", bound=Model)


class History:
    def __init__(self, agents: dict[str, Actor], curator: Actor, memories: dict[str, Memory]) -> None:
        self.data = tomllib.loads(files("memories.demo").joinpath("history.toml").read_text(encoding="utf-8"))
        self.agents, self.curator = agents, curator
        self.questions = {
            Memory.objects.get(pk=memories[name].pk): text for name, text in self.data["answered"].items()
        }
        self.gaps = [gap for gap in self.data["gaps"] if not any(map(_is_answered, gap["wordings"]))]
        self.doubted = {one for one in self.questions if one.warnings}
        self.revisions = {(one.memory_id, one.number): one for one in Revision.objects.all()}
        self.chance, self.now = random.Random(1), timezone.now()
        self.rows: dict[type[Model], list[Any]] = defaultdict(list)

    def write(self) -> None:
        with scope.writing():
            for _ in range(REVIEWS):
                self._review()
            for age in range(DAYS):
                self._work_a_day(age)
            for model in (Concern, Event, Search, Hit, Reaction):
                model.objects.bulk_create(self.rows[model])
            for memory in self.questions:
                trust.recompute(memory)

    def _review(self) -> None:
        """A doubt that was raised and settled, sooner of late than at first."""
        age = self.chance.uniform(6, DAYS)
        raised_at = self.now - timedelta(days=age)
        closed_at = raised_at + timedelta(hours=self.chance.uniform(1, 30 + age))
        memory = self.chance.choice([one for one in self.questions if one.created_at < raised_at])
        about = {"memory": memory, "domain_id": memory.domain_id}
        times = {"raised_at": raised_at, "closed_at": closed_at}
        self._add(Concern, reason=Reason.PATH_CHANGED, evidence=str(age), is_dismissed=True, **times, **about)
        kept = {"action": Event.Action.KEPT, "short_id": memory.short_id, "created_at": closed_at}
        self._add(Event, **kept, **about, **signature(self.curator))

    def _work_a_day(self, age: int) -> None:
        midnight = (self.now - timedelta(days=age)).replace(hour=0, minute=0)
        maturity = 1 - age / DAYS
        busy = (10 + 26 * maturity) * self.chance.uniform(0.75, 1.25) * (0.2 if midnight.weekday() > 4 else 1)
        for _ in range(round(busy)):
            moment = midnight + timedelta(hours=self.chance.triangular(6, 19))
            if moment < self.now:
                self._ask(moment, is_known=self.chance.random() < 0.7 + 0.2 * maturity)

    def _ask(self, moment: datetime, *, is_known: bool) -> None:
        name = self.chance.choice(list(self.data["agents"]))
        habits = self.data["agents"][name]
        signed = signature(self.agents[name]) | {"agent_model": habits["model"], "created_at": moment}
        known = [one for one in self.questions if one.created_at < moment]
        if not is_known:
            self._search(*self._unknown(known), [], Occasion.SEARCH, signed)
            return
        found = list(
            dict.fromkeys(self.chance.choices(known, [1 / n for n in range(2, len(known) + 2)], k=2))
        )
        occasion = Occasion.PROMPT if self.chance.random() < 0.25 else Occasion.SEARCH
        query = self.questions[found[0]] if occasion == Occasion.SEARCH else ""
        search = self._search(query, self.chance.choice(habits["repos"]), found, occasion, signed)
        if self.chance.random() < 0.3 and found[0] not in self.doubted:
            self._react(found[0], search, signed)

    def _unknown(self, known: list[Memory]) -> tuple[str, str]:
        """A question that is answered only later, or never, and its repository."""
        to_come = [one for one in self.questions if one not in known]
        if to_come and self.chance.random() < 0.4:
            memory = self.chance.choice(to_come)
            return self.questions[memory], memory.repo
        (gap,) = self.chance.choices(self.gaps, range(len(self.gaps), 0, -1))
        return self.chance.choice(gap["wordings"]), gap["repo"]

    def _search(
        self, query: str, repo: str, found: list[Memory], occasion: str, signed: dict[str, Any]
    ) -> Search:
        moment = signed["created_at"]
        search = self._add(
            Search,
            occasion=occasion,
            query=query,
            repo=repo,
            found=len(found),
            is_answered=bool(found),
            tokens=sum(40 + len(one.title + one.body + one.why) // 4 for one in found),
            milliseconds=round(self.chance.lognormvariate(3.5, 0.35)),
            **signed,
        )
        for place, memory in enumerate(found, 1):
            served = {"place": place, "was_weak": False, "had_warning": self._had_warning(memory, moment)}
            about = {"memory": memory, "domain_id": memory.domain_id, "version": _version(memory, moment)}
            self._add(Hit, search=search, created_at=moment, **served, **about)
        return search

    def _had_warning(self, memory: Memory, moment: datetime) -> bool:
        doubts = (one for one in self.rows[Concern] if one.memory_id == memory.pk)
        return memory.due_at < moment or any(one.raised_at < moment < one.closed_at for one in doubts)

    def _react(self, memory: Memory, search: Search, signed: dict[str, Any]) -> None:
        verdict = Verdict.HELPED if self.chance.random() < 0.85 else Verdict.IRRELEVANT
        revision = self.revisions[memory.pk, _version(memory, search.created_at)]
        about = {"memory": memory, "domain_id": memory.domain_id, "revision": revision}
        self._add(Reaction, search=search, verdict=verdict, **about, **signed)

    def _add(self, model: type[Row], **fields: Any) -> Row:
        self.rows[model].append(model(**fields))
        return self.rows[model][-1]


def _is_answered(question: str) -> bool:
    """The made-up past must not say that search missed what it does find."""
    return any(not match.is_weak for match in rank_current(question, 5, asker=Whereabouts()))


def _version(memory: Memory, moment: datetime) -> int:
    return memory.version if memory.written_at < moment else 1


def digest() -> None:
    """Does the worker's part. It may have passed these days before they had any rows."""
    rollup.start_over()
    embed = cache(meaning.embed)
    for step in (rollup.roll_some, lambda: grouping.group_some(embed), closing.check_some):
        while step():
            pass
