"""Recording many memories at once."""

import random
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

from django.db import IntegrityError, models

from memories import tasks
from memories.actions import access, learn, lifecycle
from memories.actions.learn import Learned, Outcome
from memories.actions.revisions import first_revision
from memories.models import LIVE, Event, Memory, signature
from memories.search import sql, word_index
from memories.search.models import Terms
from memories.validation.drafts import Draft, read_draft
from workspaces.errors import Invalid, Refusal
from workspaces.models import Role
from workspaces.tenancy import raw_sql, scope
from workspaces.tenancy.actors import Actor

MOST_AT_ONCE = 500
# Memories that come in bulk fall due across the second half of the interval, not all on its last day.
BULK_RECHECK_SHARE = (0.5, 1)


# Many plain new memories at once: the same rows as `learn` writes one by one, in a few statements.


def insert_all(memories: list[Memory], *, actor: Actor) -> list[Memory]:
    """Returns each, or in its place the one that says the same already. Call it inside `scope.changing()`."""
    live = Memory.objects.filter(domain_id__in={one.domain_id for one in memories}, status__in=LIVE)
    twins = live.filter(fingerprint__in=[one.fingerprint for one in memories])
    known = {(one.domain_id, one.fingerprint): one for one in twins}
    kept = [known.setdefault((one.domain_id, one.fingerprint), one) for one in memories]
    new = [one for one, twin in zip(memories, kept, strict=True) if one is twin]
    signed = signature(actor)
    word_index.make_room_for_many()
    copy(new)
    copy([first_revision(one, signed) for one in new])
    copy(map(_terms, new))
    copy([_learned(one, signed | {"is_import": actor.is_importing}) for one in new])
    return kept


def _terms(memory: Memory) -> Terms:
    row = word_index.terms_row(memory)
    # A literal is copied in several times as fast as a list.
    row.hashes = sql.array(row.hashes)
    return row


def _learned(memory: Memory, signed: dict[str, object]) -> Event:
    place = {"memory_id": memory.pk, "short_id": memory.short_id, "domain_id": memory.domain_id}
    return Event(action=Event.Action.LEARNED.value, **place, **signed)


def copy(rows: Iterable[models.Model]) -> None:
    """`bulk_create` spends longer on preparing a row than PostgreSQL does on storing it."""
    rows = iter(rows)
    if (first := next(rows, None)) is None:
        return
    database, model = scope.writable(), type(first)
    names, statement = (
        raw_sql.names(model),
        f"COPY {model._meta.db_table} ({raw_sql.columns(model)}) FROM STDIN",
    )
    with database.wrap_database_errors, database.cursor() as cursor, cursor.copy(statement) as stream:
        for row in chain([first], rows):
            stream.write_row([getattr(row, name) for name in names])
            row._state.adding, row._state.db = False, database.alias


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
    return learn_drafts(drafts, actor=actor)


def learn_drafts(drafts: list[Draft], *, actor: Actor) -> list[Learned]:
    """For what has been checked and redacted already."""
    actor.require(Role.MEMBER)
    drafts = learn.with_known_repos(drafts)
    with scope.changing():
        results = _load(drafts, actor) or _learn_each(drafts, actor)
        if results:
            results[-1].notices += lifecycle.check_limit(any(one.has_added for one in results))
        tasks.nudge()
    word_index.file_postings()
    return results


def _load(drafts: list[Draft], actor: Actor) -> list[Learned] | None:
    """The quick way, if nothing is to be revised, replaced or held."""
    if any(draft.supersedes or draft.content.get("topic") for draft in drafts):
        return None
    memories = []
    for place, draft in enumerate(drafts):
        with _naming(place):
            memories.append(
                learn.new_memory(
                    draft, learn.domain_of(draft, None, actor), actor, random.uniform(*BULK_RECHECK_SHARE)
                )
            )
    if any(access.is_held(memory.domain, actor) for memory in memories):
        return None
    try:
        with scope.writing():
            kept = insert_all(memories, actor=actor)
    except IntegrityError:
        # Someone learned one of them this instant, or a short id was taken.
        return None
    return [
        Learned(twin, Outcome.STORED, draft.notices)
        if twin is memory
        else Learned(twin, Outcome.KNOWN, draft.notices + learn.add_labels(twin, draft.content, actor))
        for draft, memory, twin in zip(drafts, memories, kept, strict=True)
    ]


def _learn_each(drafts: list[Draft], actor: Actor) -> list[Learned]:
    results = []
    for place, draft in enumerate(drafts):
        with _naming(place):
            results.append(learn.record_draft(draft, actor, random.uniform(*BULK_RECHECK_SHARE)))
    return results


@contextmanager
def _naming(place: int) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise Invalid(f"memories[{place}]: {refusal} Nothing was stored.", field="memories") from None
