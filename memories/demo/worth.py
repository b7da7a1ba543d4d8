"""A made-up holdout. Its effect is drawn from the numbers below, and says nothing about any real team."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from random import Random
from typing import TYPE_CHECKING

from django.utils import timezone

from memories.teamwork import pricing
from memories.teamwork.digests import digest_of
from memories.teamwork.holdouts import TYING_CLIENTS
from memories.teamwork.hooks.events import CLIENTS
from memories.teamwork.models import Arm, Holdout, LeftOut, Run, Source
from workspaces import scope
from workspaces.actors import Actor

if TYPE_CHECKING:
    from memories.demo.building import Sample

TASKS, DAYS, PERCENT = 900, 60, 30
REPOS = ("sample/shop-api", "sample/storefront")
PRICES = {
    "sample-large": {"input": 5, "cached": 0.5, "output": 25},
    "sample-small": {"input": 1, "cached": 0.1, "output": 5},
}
# How often a task passes, and the size of its runs in turns and in tokens for each turn.
TRUTH = {Arm.MEMORY: (0.78, 0.88, 1.25), Arm.HELD_OUT: (0.66, 1.0, 1.0)}


def add_holdout(sample: "Sample") -> None:
    """It has stopped, so that an agent that someone connects to the sample gets its memories."""
    random, system = Random(7), Actor.system(sample.workspace)
    stopped_at = timezone.now() - timedelta(days=2)
    workers = [agent for agent in sample.agents.values() if agent.may["member"]]
    with scope.enter(system):
        pricing.set_prices({"per_memory": 1.5, "models": PRICES}, actor=system)
        holdout = Holdout(
            number=1, percent=PERCENT, started_at=stopped_at - timedelta(days=DAYS), stopped_at=stopped_at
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
    tries, is_judged, passed = (
        random.choice([1, 1, 2]),
        random.random() < 0.8,
        random.random() < TRUTH[arm][0],
    )
    repo, model = random.choice(REPOS), random.choices(list(PRICES), [3, 1])[0]
    begun = holdout.started_at + timedelta(days=random.uniform(0, DAYS - 1))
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
