"""Ninety days of made-up traffic, and a made-up holdout."""

import tomllib
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cache
from importlib.resources import files
from random import Random
from typing import Any, TypeVar

from django.db.models import Model
from django.utils import timezone

from memories.insights import gaps, rollup
from memories.models import Event, Hit, Memory, Occasion, Reaction, Revision, Search, Verdict, signature
from memories.review import trust
from memories.review.models import Concern, Reason
from memories.search.ranking import Location, rank_current
from memories.teamwork import holdouts
from memories.teamwork.arguments import digest_of
from memories.teamwork.holdouts import TYING_CLIENTS
from memories.teamwork.hooks.events import CLIENTS
from memories.teamwork.models import Arm, Holdout, LeftOut, Run, Source
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

DAYS = 90
REVIEWS = 40

Row = TypeVar("Row", bound=Model)

TASKS, HOLDOUT_DAYS, PERCENT = 900, 60, 30
REPOS = ("sample/shop-api", "sample/storefront")
PRICES = {
    "sample-large": {"input": 5, "cached": 0.5, "output": 25},
    "sample-small": {"input": 1, "cached": 0.1, "output": 5},
}
# The holdout's effect is drawn from these, and says nothing about any real team.
# How often a task passes, and the size of its runs in turns and in tokens for each turn.
TRUTH = {Arm.MEMORY: (0.78, 0.88, 1.25), Arm.HELD_OUT: (0.66, 1.0, 1.0)}


class History:
    """The traffic is written as rows, since asking it all would take minutes."""

    def __init__(self, agents: dict[str, Actor], curator: Actor, memories: dict[str, Memory]) -> None:
        self.data = tomllib.loads(files("memories.demo").joinpath("history.toml").read_text(encoding="utf-8"))
        self.agents, self.curator = agents, curator
        self.questions = {
            Memory.objects.get(pk=memories[name].pk): text for name, text in self.data["answered"].items()
        }
        self.gaps = [gap for gap in self.data["gaps"] if not any(map(_is_answered, gap["wordings"]))]
        self.doubted = {one for one in self.questions if one.warnings}
        self.revisions = {(one.memory_id, one.number): one for one in Revision.objects.all()}
        self.chance, self.now = Random(1), timezone.now()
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
    return any(not match.is_weak for match in rank_current(question, 5, asker=Location()))


def _version(memory: Memory, moment: datetime) -> int:
    return memory.version if memory.written_at < moment else 1


def digest() -> None:
    """Does the worker's part. It may have passed these days before they had any rows."""
    rollup.start_over()
    embed = cache(gaps.embed)
    for step in (rollup.roll_some, lambda: gaps.group_some(embed), gaps.check_some):
        while step():
            pass


def add_holdout(workers: list[Actor], system: Actor) -> None:
    """It has stopped, so that an agent that someone connects to the sample gets its memories."""
    random = Random(7)
    stopped_at = timezone.now() - timedelta(days=2)
    with scope.enter(system):
        holdouts.set_prices({"per_memory": 1.5, "models": PRICES}, actor=system)
        holdout = Holdout(
            number=1,
            percent=PERCENT,
            started_at=stopped_at - timedelta(days=HOLDOUT_DAYS),
            stopped_at=stopped_at,
        )
        with scope.writing():
            holdout.save()
            tasks = (_task(number, holdout, random.choice(workers), random) for number in range(TASKS))
            Run.objects.bulk_create(run for task in tasks for run in task)


def _task(number: int, holdout: Holdout, agent: Actor, random: Random) -> Iterator[Run]:
    assert agent.id
    client = random.choices([*TYING_CLIENTS, CLIENTS["cursor"]], [10, 5, 2, 1])[0]
    left_out = LeftOut.MIDWAY if random.random() < 0.02 else ""
    left_out = left_out if client in TYING_CLIENTS else LeftOut.CLIENT
    arm = Arm.HELD_OUT if not left_out and random.random() < PERCENT / 100 else Arm.MEMORY
    tries = random.choice([1, 1, 2])
    is_judged = random.random() < 0.8
    passed = random.random() < TRUTH[arm][0]
    repo, model = random.choice(REPOS), random.choices(list(PRICES), [3, 1])[0]
    begun = holdout.started_at + timedelta(days=random.uniform(0, HOLDOUT_DAYS - 1))
    for attempt in range(tries):
        run = Run(owner_id=agent.id, owner_name=agent.name, session=digest_of("sample", number, attempt))
        run.client, run.model, run.repo, run.branch = client, model, repo, f"sample/task-{number}"
        run.holdout, run.task, run.domain_id = holdout, number, agent.domain_for(repo).pk
        run.arm, run.left_out = "" if left_out else arm, left_out
        if is_judged:
            run.outcomes, run.fixes, run.outcome_source = 1 / tries, passed / tries, Source.MERGE
        _spend(run, arm, begun + timedelta(hours=3 * attempt), random)
        yield run


def _spend(run: Run, arm: Arm, begun: datetime, random: Random) -> None:
    turns = 1 + int(28 * TRUTH[arm][1] * random.lognormvariate(0, 0.6))
    tokens = turns * 30_000 * TRUTH[arm][2] * random.lognormvariate(0, 0.25)
    run.prompts, run.edits = 1 + turns // 15, turns // 5
    run.worked_seconds = round(turns * 19 * random.lognormvariate(0, 0.3))
    run.started_at = begun
    run.seen_at = run.ended_at = begun + timedelta(seconds=2 * run.worked_seconds)
    if run.client in TYING_CLIENTS:
        run.turns = turns
        run.input_tokens, run.cached_tokens, run.output_tokens = (
            int(tokens * part) for part in (0.08, 0.9, 0.02)
        )
