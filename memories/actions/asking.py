"""An agent's search, and the record of what it was told."""

import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.db import IntegrityError
from django.db.models import QuerySet

from memories.actions import lookup
from memories.intake.drafts import NAME_LIMIT
from memories.intake.reader import Reader
from memories.models import Hit, Memory, Search, Status, signature
from memories.review import age
from memories.search.ranking import Match, current_form, rank_current
from workspaces import scope
from workspaces.actors import Actor

DEFAULT_LIMIT = 5
MOST_HITS = 100
QUERY_KEPT = 2_000


@dataclass(frozen=True)
class Answer:
    query: str
    matches: list[Match]
    # The query was an id or a topic, so the asker wants the whole text.
    is_lookup: bool
    notices: list[str]


def ask(arguments: Any, *, actor: Actor, most: int = MOST_HITS) -> Answer:
    started = time.monotonic()
    reader = Reader(arguments)
    query = reader.text("query", required=True).strip()
    repo = lookup.known_repo(reader.repo())
    limit = min(reader.count("limit") or DEFAULT_LIMIT, most)
    among = Memory.objects.all()
    if domain := reader.line("domain", NAME_LIMIT):
        among = among.filter(domain_id=actor.domain(domain).pk)

    answer = _look_up(query, among) or Answer(query, rank_current(query, among, repo, limit), False, [])
    answer.notices.extend(reader.notices)
    # A hit on a memory that was erased this instant cannot be recorded, and the asker still gets an answer.
    with suppress(IntegrityError):
        _record(answer, repo, time.monotonic() - started, actor)
    if overdue := [match.memory.pk for match in answer.matches if match.memory.overdue]:
        age.queue_overdue(Memory.objects.filter(pk__in=overdue))
    return answer


def _look_up(query: str, among: QuerySet[Memory]) -> Answer | None:
    if len(query) > NAME_LIMIT:
        return None
    if named := lookup.by_id(query):
        current = current_form(named)
        if current is None:
            return Answer(query, [], True, [f"That memory is {named.status}, so it is not served."])
        notices = [] if current == named else [f"{named.short_id} was superseded; this is its successor."]
        return Answer(query, [Match(current)], True, notices)
    holders = among.filter(topic=query.lower(), status=Status.ACTIVE).exclude(topic="")
    return Answer(query, [Match(holder) for holder in holders], True, []) if holders else None


@scope.writing()
def _record(answer: Answer, repo: str, seconds: float, actor: Actor) -> None:
    query, half = answer.query, QUERY_KEPT // 2
    search = Search.objects.create(
        query=query if len(query) <= QUERY_KEPT else f"{query[:half]}\n…\n{query[-half:]}",
        repo=repo,
        found=len(answer.matches),
        milliseconds=round(seconds * 1000),
        **signature(actor),
    )
    Hit.objects.bulk_create(
        Hit(
            search=search,
            memory=match.memory,
            domain_id=match.memory.domain_id,
            version=match.memory.version,
            place=place,
            was_weak=match.is_weak,
            had_warning=bool(match.memory.warnings),
        )
        for place, match in enumerate(answer.matches, 1)
    )
