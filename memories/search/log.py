"""The record of what agents asked and were told."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import chain
from uuid import UUID

from django.db import IntegrityError
from django.db.models import Q

from memories import agent_text
from memories.models import ASKED, Hit, Memory, Occasion, Reaction, Search, signature
from memories.review import trust
from memories.review.models import Reason
from memories.search import feedback, sql
from memories.search.ranking import Match
from workspaces.tenancy import gate, raw_sql, scope
from workspaces.tenancy.actors import Actor

QUERY_KEPT = 2_000

_listener: ContextVar[Callable[[list[Match]], None]] = ContextVar("listener", default=lambda matches: None)


@contextmanager
def listening() -> Iterator[list[Match]]:
    """Gathers what is served meanwhile, with what each score is made of."""
    heard: list[Match] = []
    token = _listener.set(heard.extend)
    try:
        yield heard
    finally:
        _listener.reset(token)


def record(
    occasion: Occasion,
    matches: list[Match],
    text: str,
    *,
    query: str = "",
    repo: str = "",
    started: float,
    actor: Actor,
) -> None:
    """Notes what an agent was told. `started` is from `time.monotonic()`."""
    # What was withheld is neither an answer nor a gap.
    if actor.is_held_out:
        return
    _listener.get()(matches)
    search = Search(
        occasion=occasion.value,
        query=_kept(query, occasion, actor),
        repo=repo,
        found=len(matches),
        is_answered=any(not match.is_weak for match in matches),
        tokens=agent_text.tokens(text),
        milliseconds=round((time.monotonic() - started) * 1000),
        **signature(actor),
    )
    hits = [_hit(search, place, match) for place, match in enumerate(matches, 1)]
    # While the workspace is being moved, answers go unrecorded.
    with suppress(gate.Closed):
        _store(search, hits)
        if overdue := [match.memory.pk for match in matches if match.memory.overdue]:
            trust.queue_overdue(Memory.objects.filter(pk__in=overdue))


def forget_queries(occasions: Sequence[Occasion]) -> None:
    """For a workspace that no longer wants this text kept. What search learned from it goes too."""
    with scope.changing():
        Search.objects.filter(occasion__in=occasions).exclude(query="").update(query="")
        # A search that was dropped, or that only read the memory whole, does not tell whence the query came.
        is_from = Q(search__occasion__in=[*occasions, Occasion.RECALL, Occasion.BRIEF]) | Q(search=None)
        feedback.unlearn(Reaction.objects.filter(is_from))


def forget_what_found(memory_ids: list[UUID]) -> None:
    """For memories that are being erased. A query that led to one says much of what it said."""
    hits = Hit.objects.filter(memory__in=memory_ids, was_weak=False)
    reactions = Reaction.objects.filter(memory__in=memory_ids).exclude(search=None)
    searches = [pk for rows in (hits, reactions) for pk in rows.values_list("search", flat=True)]
    taught = Q(memory__in=memory_ids) | Q(carried_from__in=memory_ids) | Q(search__in=searches)
    feedback.unlearn(Reaction.objects.filter(taught))
    Search.objects.filter(pk__in=searches).exclude(query="").update(query="")


def _hit(search: Search, place: int, match: Match) -> Hit:
    return Hit(
        search_id=search.pk,
        memory_id=match.memory.pk,
        domain_id=match.memory.domain_id,
        version=match.memory.version,
        place=place,
        was_weak=match.is_weak,
        had_warning=any(one.reason != Reason.NEWER_NOTE for one in match.memory.warnings),
    )


def _store(search: Search, hits: list[Hit]) -> None:
    statements, values = zip(*(raw_sql.insertion(rows) for rows in ([search], hits) if rows), strict=True)
    # The asker need not wait for the disk: a crash could only lose the last moment's statistics.
    haste = "" if scope.database().in_atomic_block else "SET LOCAL synchronous_commit = off;"
    # A hit on a memory that was erased this instant cannot be recorded, and the asker still gets an answer.
    with suppress(IntegrityError), scope.writing():
        sql.rows(haste + "".join(statements), [*chain(*values)])


def _kept(query: str, occasion: Occasion, actor: Actor) -> str:
    if not (actor.workspace.keeps_queries and (occasion in ASKED or actor.workspace.keeps_prompts)):
        return ""
    half = QUERY_KEPT // 2
    return query if len(query) <= QUERY_KEPT else f"{query[:half]}\n…\n{query[-half:]}"
