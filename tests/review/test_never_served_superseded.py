"""Whatever people and agents do, in whatever order, a superseded memory is never served as current."""

from contextlib import suppress

from django.db import transaction
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memories.actions import edit, lifecycle, undo
from memories.actions.decide import Choice, Ruling, decide
from memories.actions.learn import learn
from memories.actions.withdraw import Writer
from memories.models import Memory
from memories.review.models import Concern, Decision
from memories.search.actions import ask
from memories.teamwork.withdraw import withdraw
from workspaces.errors import Refusal
from workspaces.tenancy import scope

TEXTS = [f"The gateway is {name}" for name in ("alpha", "beta", "gamma", "delta")]
TOPICS = ["", "", "net/a", "net/b"]
ACTS = ["learn", "replace", "replace", "correct", "erase", "undo", "undo", "withdraw", "supersede", "merge"]
ACTS += ["retire", "revive", "verify", "pin", "approve", "decline"]
small = st.integers(0, 11)
steps = st.lists(st.tuples(st.sampled_from(ACTS), st.booleans(), small, small), min_size=8, max_size=20)


def pick(things, number):
    things = list(things)
    return things[number % len(things)] if things else None


def act(name, actor, one, other):
    memories = Memory.objects.order_by("created_at")
    memory, text = pick(memories, one), pick(TEXTS, other)
    lesson = {"title": text, "body": text, "topic": pick(TOPICS, one)}
    if name == "learn" or memory is None:
        learn(lesson, actor=actor)
    elif name == "replace":
        learn(lesson | {"supersedes": memory.short_id}, actor=actor)
    elif name == "correct":
        edit.correct(memory, lesson, actor=actor)
    elif name == "erase":
        lifecycle.erase(memory, actor=actor)
    elif name == "withdraw":
        since = timezone.now().replace(year=2000)
        withdraw(Writer("them", since, memory.author_id), actor=actor)
    elif name != "undo":
        decide(memory, Ruling(Choice(name), pick(memories, other)), actor=actor)
    elif decision := pick(Decision.objects.order_by("-created_at"), one % 3):
        undo.undo(decision, actor=actor)


def active():
    return set(Memory.objects.filter(status="active"))


def served(query, actor):
    return [match.memory for match in ask({"query": query, "limit": 50}, actor=actor).matches]


def check_each(actor):
    for memory in Memory.objects.all():
        assert (memory.successor is None) or memory.status == "superseded"
        assert (memory.current_revision.number, memory.current_revision.body) == (memory.version, memory.body)
        for name in filter(None, [memory.short_id, memory.topic]):
            assert set(served(name, actor)) <= active()
    assert not Concern.objects.filter(closed_at=None, memory__status__in=["superseded", "retired"]).exists()


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(steps)
def test_only_active_memories_are_served_and_all_of_them_are(team, no_encoder, steps):
    people = [team.member.actor, team.owner.actor]
    with transaction.atomic("region"):
        for name, by_owner, one, other in steps:
            with scope.enter(people[by_owner]) as actor:
                with suppress(Refusal):
                    act(name, actor, one, other)
                assert sorted(served("gateway", actor), key=str) == sorted(active(), key=str)
        with scope.enter(actor):
            check_each(actor)
        transaction.set_rollback(True, "region")
