"""What a hook is told."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from memories.actions import asking
from memories.models import Occasion
from memories.teamwork import presence, tying, wording
from memories.teamwork.brief.giving import give_brief
from memories.teamwork.digests import digest_of
from memories.teamwork.hooks import closing, contexts
from memories.teamwork.hooks.events import Happening, HookEvent, read_event
from memories.teamwork.hooks.noting import note
from memories.teamwork.models import Run
from memories.teamwork.outcomes import settling
from workspaces import gate, scope
from workspaces.actors import Actor

MOST_WARNINGS_KEPT = 500


@dataclass(frozen=True)
class Reply:
    run: Run
    # For the model.
    context: str = ""
    # Asks the model to go on.
    request: str = ""
    # For the person.
    notice: str = ""


def handle_event(body: Any, *, actor: Actor) -> Reply:
    event = read_event(body)
    with scope.enter(replace(actor, client=event.client)) as caller:
        run, is_news = note(event, actor=caller)
    if is_news and (event.kind == Happening.COMPACT or (event.kind == Happening.START and event.is_fresh)):
        with contexts.holding(run, event.agent) as context:
            contexts.empty(context)
    if is_news and event.kind in (Happening.STOP, Happening.END):
        with suppress(gate.Closed):
            settling.catch_up(run)
    answer = ANSWERS.get(event.kind)
    if answer is None or event.is_silent or not is_news:
        return Reply(run)
    with scope.enter(tying.within(run, caller)) as agent:
        return answer(event, run, agent)


def _brief(event: HookEvent, run: Run, actor: Actor) -> Reply:
    # A subagent's context is its own, even where the client gives it no id.
    if event.kind == Happening.SUBAGENT and not event.agent:
        event = replace(event, agent=digest_of(run.seen_at))
    with contexts.holding(run, event.agent) as context:
        # During a move the emptying above was not kept.
        if event.kind == Happening.START and event.is_fresh:
            contexts.empty(context)
        brief = give_brief(run.repo, unwanted=contexts.already_has(context, event, run.repo), actor=actor)
        context.told += [memory.pk for memory in brief.memories]
    is_told = run.is_held_out and event.kind == Happening.START
    return Reply(run, brief.text, notice=wording.HELD_OUT_NOTICE if is_told else "")


def _answer_prompt(event: HookEvent, run: Run, actor: Actor) -> Reply:
    answers = [_brief, _offer] if event.wants_brief and run.prompts <= 1 else [_offer]
    return Reply(run, "\n\n".join(filter(None, (answer(event, run, actor).context for answer in answers))))


def _offer(event: HookEvent, run: Run, actor: Actor) -> Reply:
    # `offer` would give a run in the holdout nothing; this spares it the lock on its context.
    if not event.text.strip() or actor.is_held_out:
        return Reply(run)
    edited = presence.live().filter(worker=presence.worker(actor)).first()
    with contexts.holding(run, event.agent) as context:
        answer = asking.offer(
            Occasion(event.kind),
            event.text,
            repo=run.repo,
            paths=edited.paths if edited else [],
            unwanted=contexts.already_has(context, event, run.repo),
            actor=actor,
        )
        context.told += [match.memory.pk for match in answer.matches]
    return Reply(run, answer.text)


def _warn(event: HookEvent, run: Run, actor: Actor) -> Reply:
    """Once for each other agent and file."""
    overlaps = presence.overlaps(run.repo, event.paths, actor=actor)
    if not overlaps:
        return Reply(run)
    news = []
    with contexts.holding(run, event.agent) as context:
        for overlap in overlaps:
            keys = {path: digest_of(overlap.other.worker, path) for path in overlap.paths}
            if unwarned := [path for path, key in keys.items() if key not in context.warned]:
                news.append(replace(overlap, paths=unwarned))
                context.warned = [*context.warned, *map(keys.__getitem__, unwarned)][-MOST_WARNINGS_KEPT:]
    return Reply(run, wording.overlap_warning(news), notice=wording.overlap_notice(news))


def _close(event: HookEvent, run: Run, actor: Actor) -> Reply:
    return Reply(run, request="" if event.is_continued or event.agent else closing.ask_once(run, actor=actor))


ANSWERS: dict[Happening, Callable[[HookEvent, Run, Actor], Reply]] = {
    Happening.START: _brief,
    Happening.SUBAGENT: _brief,
    Happening.PROMPT: _answer_prompt,
    Happening.FAILURE: _offer,
    Happening.EDIT: _warn,
    Happening.STOP: _close,
}
