"""Recording many lessons at once."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import IntegrityError

from memories import tasks
from memories.actions import learning, loading, quota, rights
from memories.actions.learning import Learned, Outcome
from memories.intake.drafts import Draft, read_draft
from memories.search import words
from workspaces import scope
from workspaces.actors import Actor
from workspaces.errors import Invalid, Refusal
from workspaces.models import Role

MOST_AT_ONCE = 500
# Memories that come in bulk fall due across the second half of the interval, not all on its last day.
BULK_RECHECK_SHARE = (0.5, 1)


def learn_many(items: Any, *, actor: Actor) -> list[Learned]:
    """All or nothing. Vectors are left to the worker."""
    actor.require(Role.MEMBER)
    if not isinstance(items, list):
        raise Invalid("memories must be a list.", field="memories")
    if len(items) > MOST_AT_ONCE:
        raise Invalid(f"memories has {len(items):,} items; the limit is {MOST_AT_ONCE}.", field="memories")
    drafts = []
    for place, item in enumerate(items):
        with _naming(place):
            drafts.append(read_draft(item))
    drafts = learning.with_known_repos(drafts)
    with scope.changing():
        results = _load(drafts, actor) or _learn_each(drafts, actor)
        if results:
            results[-1].notices += quota.check(any(one.has_added for one in results))
        tasks.nudge()
    words.file_postings()
    return results


def _load(drafts: list[Draft], actor: Actor) -> list[Learned] | None:
    """The quick way, if nothing is to be revised, replaced or held."""
    if any(draft.supersedes or draft.content.get("topic") for draft in drafts):
        return None
    memories = []
    for place, draft in enumerate(drafts):
        with _naming(place):
            memories.append(
                learning.new_memory(
                    draft, learning.domain_of(draft, None, actor), actor, random.uniform(*BULK_RECHECK_SHARE)
                )
            )
    if any(rights.is_held(memory.domain, actor) for memory in memories):
        return None
    try:
        with scope.writing():
            kept = loading.insert_all(memories, actor=actor)
    except IntegrityError:
        # Someone learned one of them this instant, or a short id was taken.
        return None
    return [
        Learned(twin, Outcome.STORED, draft.notices)
        if twin is memory
        else Learned(twin, Outcome.KNOWN, draft.notices + learning.add_labels(twin, draft.content, actor))
        for draft, memory, twin in zip(drafts, memories, kept, strict=True)
    ]


def _learn_each(drafts: list[Draft], actor: Actor) -> list[Learned]:
    results = []
    for place, draft in enumerate(drafts):
        with _naming(place):
            results.append(learning.record_draft(draft, actor, random.uniform(*BULK_RECHECK_SHARE)))
    return results


@contextmanager
def _naming(place: int) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise Invalid(f"memories[{place}]: {refusal} Nothing was stored.", field="memories") from None
