"""An agent's search."""

import time
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from uuid import UUID

from memories import agent_text
from memories.actions import access
from memories.models import Memory, Occasion, Status
from memories.repositories import names
from memories.search import sql
from memories.search.log import record
from memories.search.ranking import Location, Match, rank_current
from memories.search.relevance import Query
from memories.validation.drafts import NAME_LIMIT, read_paths
from memories.validation.reader import Reader
from workspaces.tenancy.actors import Actor

DEFAULT_LIMIT = 5
MOST_HITS = 100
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
    # Words are being encoded during all that follows. What may be an id or a topic waits to see.
    asked = Query(query) if " " in query and not actor.is_held_out else query
    repo = names.known_repo(reader.repo()) or actor.repo
    limit = min(reader.count("limit") or DEFAULT_LIMIT, most)
    asker = Location(repo, read_paths(reader))
    domain = reader.line("domain", NAME_LIMIT)
    domains = [actor.domain(domain).pk] if domain else list(actor.domains)

    if actor.is_held_out:
        return Answer(query, [], False, [HELD_OUT])
    answer = _look_up(query, domains)
    if answer is None:
        answer = Answer(query, rank_current(asked, limit, asker=asker, domains=domains), False, [])
    answer.notices.extend(reader.notices)
    occasion = Occasion.RECALL if answer.is_lookup else Occasion.SEARCH
    record(occasion, answer.matches, answer.text, query=query, repo=repo, started=started, actor=actor)
    return answer


def _look_up(query: str, domains: list[UUID]) -> Answer | None:
    if len(query) > NAME_LIMIT:
        return None
    if named := access.by_id(query):
        current = named.current_form()
        if current is None:
            return Answer(query, [], True, [f"That memory is {named.status}, so agents do not get it."])
        notices = [] if current == named else [f"{named.short_id} was replaced by this memory."]
        return Answer(query, [Match(current)], True, notices)
    holders = [one for one in sql.fetch(Memory, TOPIC, query.lower()) if one.domain_id in domains]
    return Answer(query, [Match(holder) for holder in holders], True, []) if holders else None
