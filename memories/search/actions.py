"""An agent's search, and what a hook offers it unasked."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from uuid import UUID

from memories import agent_text
from memories.actions import access
from memories.models import Kind, Memory, Occasion, Standing, Status
from memories.repositories import names
from memories.search import sql
from memories.search.log import record
from memories.search.ranking import Location, Match, rank_current
from memories.search.relevance import Confidence
from memories.validation.drafts import NAME_LIMIT, read_paths
from memories.validation.reader import Reader
from workspaces.tenancy.actors import Actor

DEFAULT_LIMIT = 5
MOST_HITS = 100
MOST_OFFERED = 3
LOOKED_AT = 8
CLOSE_SECOND = 0.12
TOPIC = f"topic = %s AND topic != '' AND status = '{Status.ACTIVE}'"
HELD_OUT = (
    "This session is in your team's holdout, which measures how work goes without shared memory. No memory "
    "is given to it, so do not search again: carry on with the task."
)


@dataclass(frozen=True)
class Answer:
    query: str
    matches: list[Match]
    # The query was an id or a topic, so the asker wants the whole text.
    is_lookup: bool
    notices: list[str]

    @cached_property
    def text(self) -> str:
        """The hits as an agent reads them; empty without any."""
        return agent_text.hits(self.matches, self.query, whole=self.is_lookup) if self.matches else ""


def ask(arguments: Any, *, actor: Actor, most: int = MOST_HITS) -> Answer:
    started = time.monotonic()
    reader = Reader(arguments)
    query = reader.text("query", required=True).strip()
    repo = names.known_repo(reader.repo()) or actor.repo
    limit = min(reader.count("limit") or DEFAULT_LIMIT, most)
    asker = Location(repo, read_paths(reader))
    domain = reader.line("domain", NAME_LIMIT)
    domains = [actor.domain(domain).pk] if domain else list(actor.domains)

    if actor.is_held_out:
        return Answer(query, [], False, [HELD_OUT])
    answer = _look_up(query, domains)
    if answer is None:
        answer = Answer(query, rank_current(query, limit, asker=asker, domains=domains), False, [])
    answer.notices.extend(reader.notices)
    occasion = Occasion.RECALL if answer.is_lookup else Occasion.SEARCH
    record(occasion, answer.matches, answer.text, query=query, repo=repo, started=started, actor=actor)
    return answer


def offer(
    occasion: Occasion,
    text: str,
    *,
    repo: str = "",
    paths: Sequence[str] = (),
    unwanted: Callable[[Memory], bool] = lambda memory: False,
    actor: Actor,
) -> Answer:
    """Retrieval that nobody asked for: the few memories that really fit a prompt or a failure, or none."""
    started = time.monotonic()
    query = Reader({"text": text}).text("text").strip()
    found = (
        rank_current(query, LOOKED_AT, asker=Location(repo, paths)) if query and not actor.is_held_out else []
    )
    # Judged before what it knows already is taken out, so that asking again does not bring the second best.
    sure = [one for one in found if one.confidence == Confidence.SURE and may_be_offered(one.memory, repo)]
    fitting = [one for one in sure if one.score >= sure[0].score - CLOSE_SECOND][:MOST_OFFERED]
    answer = Answer(query, [one for one in fitting if not unwanted(one.memory)], False, [])
    record(occasion, answer.matches, answer.text, query=query, repo=repo, started=started, actor=actor)
    return answer


def may_be_offered(memory: Memory, repo: str) -> bool:
    holds_elsewhere = memory.kind == Kind.CONVENTION and memory.repo not in ("", repo)
    return not holds_elsewhere and memory.standing != Standing.DISPUTED


def _look_up(query: str, domains: list[UUID]) -> Answer | None:
    if len(query) > NAME_LIMIT:
        return None
    if named := access.by_id(query):
        current = named.current_form()
        if current is None:
            return Answer(query, [], True, [f"That memory is {named.status}, so it is not served."])
        notices = [] if current == named else [f"{named.short_id} was superseded; this is its successor."]
        return Answer(query, [Match(current)], True, notices)
    holders = [one for one in sql.fetch(Memory, TOPIC, query.lower()) if one.domain_id in domains]
    return Answer(query, [Match(holder) for holder in holders], True, []) if holders else None
