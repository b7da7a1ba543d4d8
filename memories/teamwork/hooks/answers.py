"""What a model is told at an event. It is told nothing twice."""

import time
from dataclasses import replace
from uuid import UUID

from memories import agent_text as memory_text
from memories.models import Memory, Occasion
from memories.search import log
from memories.search.ranking import Match
from memories.teamwork import agent_text, anchored, offers, presence
from memories.teamwork.arguments import digest_of
from memories.teamwork.brief import give_brief
from memories.teamwork.hooks import events
from memories.teamwork.hooks.events import EventKind, HookEvent, Known
from memories.teamwork.models import Context, Run
from workspaces.tenancy.actors import Actor

MOST_WARNINGS_KEPT = 500
MOST_OPENED_KEPT = 30
# For one event: the files that are looked at, and the memories that are told of each and of all.
MOST_FILES, MOST_A_FILE, MOST_AT_ONCE = 10, 3, 5
# Tokens for all that one context is told on files and commands: in full, and then as titles.
IN_FULL, AS_TITLES = 3_000, 4_000


def answer(event: HookEvent, run: Run, actor: Actor) -> tuple[str, str]:
    """For the model, and for its person."""
    # A subagent's context is its own, even where the client gives it no id.
    if event.kind == EventKind.SUBAGENT and not event.agent:
        event = replace(event, agent=digest_of(run.seen_at))
    with events.holding(run, event.agent) as context:
        # A brief that came too late was noted as told. During a move a start's emptying was not kept.
        if event.missed_brief or event.empties_context:
            events.empty(context)
        known = Known(context, event, run.repo)
        parts = [_brief(known, actor)] if _is_due_a_brief(event, run) else []
        overlaps = _new_overlaps(event, run, context, actor) if event.kind == EventKind.EDIT else []
        parts.append(agent_text.overlap_warning(overlaps))
        if not actor.is_held_out and event.kind in MEMORIES:
            parts.append(MEMORIES[event.kind](event, known, actor))
    return "\n\n".join(filter(None, parts)), agent_text.overlap_notice(overlaps)


def _is_due_a_brief(event: HookEvent, run: Run) -> bool:
    is_first_prompt = event.kind == EventKind.PROMPT and run.prompts <= 1
    is_start = event.kind in (EventKind.START, EventKind.SUBAGENT)
    return is_start or event.missed_brief or (event.wants_brief and is_first_prompt)


def _brief(known: Known, actor: Actor) -> str:
    brief = give_brief(known.repo, known=known, actor=actor)
    known.context.told += [memory.pk for memory in brief.memories]
    return brief.text


def _for_text(event: HookEvent, known: Known, actor: Actor) -> str:
    started, query, context = time.monotonic(), event.text.strip(), known.context
    if not query:
        return ""
    offer = offers.for_text(query, known)
    text = agent_text.offer(offer.matches, offer.reminder, query)
    context.told += [match.memory.pk for match in offer.matches]
    context.near = offer.near
    occasion = Occasion(event.kind)
    log.record(occasion, offer.matches, text, query=query, repo=known.repo, started=started, actor=actor)
    return text


def _for_files(event: HookEvent, known: Known, actor: Actor) -> str:
    started, context = time.monotonic(), known.context
    paths = [one for one in event.paths if event.kind == EventKind.READ or one not in context.opened]
    context.opened = list(dict.fromkeys([*event.paths, *context.opened]))[:MOST_OPENED_KEPT]
    near = set(map(UUID, context.near))
    found = {path: anchored.about_file(known.repo, path, near) for path in paths[:MOST_FILES] if known.repo}
    return _tell(Occasion.READ, found, known, started, actor)


def _for_commands(event: HookEvent, known: Known, actor: Actor) -> str:
    started = time.monotonic()
    found = {one: anchored.about_command(known.repo, one) for one in event.commands[:MOST_FILES]}
    return _tell(Occasion.COMMAND, found, known, started, actor)


def _tell(
    occasion: Occasion, found: dict[str, list[Memory]], known: Known, started: float, actor: Actor
) -> str:
    context = known.context
    told: list[Memory] = []
    parts = []
    for subject, memories in found.items():
        wanted = [one for one in memories if not known.is_its_own(one)]
        # The best are chosen before those told already are taken out, or each read would bring the next few.
        news = [one for one in wanted[:MOST_A_FILE] if not known.has(one)][: MOST_AT_ONCE - len(told)]
        # A warning about a command is rare, and is not to be lost to what was read before.
        if news and (context.spent < AS_TITLES or occasion == Occasion.COMMAND):
            is_whole = context.spent < IN_FULL or occasion == Occasion.COMMAND
            more = sum(not known.has(one) for one in wanted[MOST_A_FILE:])
            parts.append(agent_text.about(occasion, subject, news, more, is_whole=is_whole))
            context.spent += memory_text.tokens(parts[-1])
            context.told += [memory.pk for memory in news]
            told += news
    text = "\n\n".join(parts)
    if told:
        log.record(occasion, list(map(Match, told)), text, repo=known.repo, started=started, actor=actor)
    return text


def _new_overlaps(event: HookEvent, run: Run, context: Context, actor: Actor) -> list[presence.Overlap]:
    """Once for each other agent and file."""
    news = []
    for overlap in presence.overlaps(run.repo, event.paths, actor=actor):
        keys = {path: digest_of(overlap.other.worker, path) for path in overlap.paths}
        if unwarned := [path for path, key in keys.items() if key not in context.warned]:
            news.append(replace(overlap, paths=unwarned))
            context.warned = [*context.warned, *map(keys.__getitem__, unwarned)][-MOST_WARNINGS_KEPT:]
    return news


MEMORIES = {
    EventKind.PROMPT: _for_text,
    EventKind.FAILURE: _for_text,
    EventKind.READ: _for_files,
    EventKind.EDIT: _for_files,
    EventKind.COMMAND: _for_commands,
}
