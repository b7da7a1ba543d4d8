"""Recording a memory."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cache
from typing import Any

from django.db import IntegrityError
from django.db.models import QuerySet

from memories import tasks
from memories.actions import access, advice, lifecycle, revisions
from memories.conflicts.near_matches import NearMatch, near_matches
from memories.models import LIVE, Event, Memory, Status, new_short_id, signature
from memories.repositories import identity, names
from memories.review import concerns
from memories.review.models import Reason
from memories.search import word_index
from memories.validation.drafts import MOST_PATHS, MOST_TAGS, Draft, read_draft
from workspaces.errors import Invalid
from workspaces.models import Domain, Role
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor


class Outcome(StrEnum):
    STORED = "stored"
    KNOWN = "known"
    REVISED = "revised"
    PROPOSED = "proposed"
    PENDING = "pending"


@dataclass
class Learned:
    memory: Memory
    outcome: Outcome
    notices: list[str] = field(default_factory=list)
    near: list[NearMatch] = field(default_factory=list)
    # What it was asked to replace, which may have to wait for a curator.
    target: Memory | None = None
    has_replaced: bool = False
    # A revision has asked for the worker already.
    has_nudged: bool = False
    # The fields of `memory` that its writer must not be shown.
    withheld: tuple[str, ...] = ()

    @property
    def has_added(self) -> bool:
        """One that takes another's place is a correction, which no limit stops."""
        return self.outcome in (Outcome.STORED, Outcome.PENDING) and not self.has_replaced


def learn(arguments: Any, *, actor: Actor) -> Learned:
    actor.require(Role.MEMBER)
    (draft,) = with_known_repos([read_draft(arguments)])
    if is_as_member(arguments):
        actor = actor.as_agent()
    touches_others = bool(draft.supersedes or draft.content.get("topic"))
    with scope.changing() if touches_others else scope.writing():
        learned = record_draft(draft, actor)
        learned.notices += lifecycle.check_limit(learned.has_added)
    # After the commit: the memory is safe whatever the encoder does.
    if learned.outcome not in (Outcome.KNOWN, Outcome.PROPOSED):
        learned.near = [one for one in near_matches(learned.memory) if one.memory != learned.target]
        learned.notices += advice.on_writing(learned.memory, arguments, actor=actor)
        if not learned.has_nudged:
            tasks.nudge()
    if actor.is_held_out:
        _withhold(learned)
    return learned


def _withhold(learned: Learned) -> None:
    """A held-out run's memory is taken, without a word of what the team knew already."""
    learned.near = []
    # Otherwise it may be an earlier memory, with what others have added to it.
    if learned.outcome != Outcome.STORED:
        learned.withheld += ("paths", "tags", "warnings")
    if learned.outcome == Outcome.PROPOSED:
        learned.withheld += ("title", "body", "why")


def is_as_member(arguments: Mapping[str, Any]) -> bool:
    """`lore` says so, since agents run it: as over MCP, a curator's key then overrides nothing."""
    return str(arguments.get("as_member")).lower() == "true"


def with_known_repos(drafts: list[Draft]) -> list[Draft]:
    name_for = cache(identity.register)
    return [
        replace(draft, content=draft.content | {"repo": name_for(draft.content["repo"])})
        if "repo" in draft.content
        else draft
        for draft in drafts
    ]


def record_draft(draft: Draft, actor: Actor, recheck_share: float = 1) -> Learned:
    target = _target(draft.supersedes)
    domain = domain_of(draft, target, actor)
    if target and target.domain != domain:
        raise Invalid(f"{target} is in the domain {target.domain.slug}, and its replacement must be too.")
    topic = draft.content.get("topic", "")
    if holder := topic_holder(topic, domain):
        learned = _under_topic(holder, draft, actor)
        # The target, or what replaced it, may be the memory that has just changed.
        if target:
            access.refresh(target)
    else:
        learned = _store(new_memory(draft, domain, actor, recheck_share), target, actor)
    if target and learned.outcome != Outcome.PROPOSED:
        supersede(target, learned, actor)
    learned.target = target
    learned.notices += draft.notices
    return learned


def _live(domain: Domain) -> QuerySet[Memory]:
    return Memory.objects.filter(domain_id=domain.pk, status__in=LIVE)


def topic_holder(topic: str, domain: Domain) -> Memory | None:
    return _live(domain).filter(topic=topic).first() if topic else None


def topic_holder_for(arguments: Any, actor: Actor) -> Memory | None:
    """The memory that learning this would revise. It notes no repository."""
    draft = read_draft(arguments)
    draft.content["repo"] = names.known_repo(draft.content.get("repo", ""))
    return topic_holder(
        draft.content.get("topic", ""), domain_of(draft, access.by_id(draft.supersedes), actor)
    )


def domain_of(draft: Draft, target: Memory | None, actor: Actor) -> Domain:
    if draft.domain:
        return actor.domain(draft.domain)
    # What is learned in a restricted repository stays in its domain, even if the agent does not name it.
    repo = draft.content.get("repo") or actor.repo
    return target.domain if target else actor.domain_to_write(repo)


def _target(reference: str) -> Memory | None:
    target = access.by_id(reference) if reference else None
    if reference and target is None:
        raise Invalid(
            "supersedes names no memory. Use an id from a search, or leave it out.", field="supersedes"
        )
    return target


def needs_approval(replaced: Memory, actor: Actor) -> bool:
    is_guarded = replaced.is_protected and not actor.is_at_least(Role.CURATOR)
    return access.is_held(replaced.domain, actor) or is_guarded


def new_memory(draft: Draft, domain: Domain, actor: Actor, recheck_share: float) -> Memory:
    of_the_run = {"branch": actor.run.branch, "commit": actor.run.commit} if actor.run else {}
    source = of_the_run | {name: value for name, value in draft.source.items() if value}
    memory = Memory(**draft.content, **source, **signature(actor), domain_id=domain.pk)
    memory.fingerprint, memory.recheck_share = memory.make_fingerprint(), recheck_share
    # Without a repository there is nothing to hold its paths against.
    memory.is_anchored = not memory.repo
    return memory


def _store(memory: Memory, target: Memory | None, actor: Actor) -> Learned:
    if access.is_held(memory.domain, actor) or (target and target.is_live and needs_approval(target, actor)):
        memory.status = Status.PENDING
    if twin := _insert(memory):
        return _already_known(twin, memory, actor)
    revisions.first_revision(memory, signature(actor)).save(force_insert=True)
    word_index.terms_row(memory).save(force_insert=True)
    Event.record(Event.Action.LEARNED, memory, actor=actor)
    if memory.status == Status.ACTIVE:
        return Learned(memory, Outcome.STORED)
    concerns.raise_concern(
        memory, Reason.PENDING, [], detail="Agents do not get it until a curator approves it."
    )
    return Learned(memory, Outcome.PENDING)


def _insert(memory: Memory) -> Memory | None:
    """Returns the memory that says this already, if the unique index finds one."""
    for attempts_left in (2, 1, 0):
        try:
            with scope.writing():
                memory.save(force_insert=True)
            break
        except IntegrityError:
            if twin := _live(memory.domain).filter(fingerprint=memory.fingerprint).first():
                return twin
            if not attempts_left:
                raise
            memory.short_id = new_short_id()
    return None


def add_labels(twin: Memory, content: dict[str, Any], actor: Actor) -> list[str]:
    """Gives a known text the paths and tags that it has come with this time. Returns notices."""
    limits = {"paths": MOST_PATHS, "tags": MOST_TAGS}
    new = [name for name in limits if set(content.get(name, [])) - set(getattr(twin, name))]
    # An import keeps track of what each file says, and makes its own changes.
    if not new or actor.is_importing:
        return []
    with scope.changing():
        access.refresh(twin)
        labels = {name: list(dict.fromkeys(getattr(twin, name) + content[name])) for name in new}
        if full := [name for name in new if len(labels[name]) > limits[name]]:
            return [f"Nothing was added, since it would have more than {limits[full[0]]} {full[0]}."]
        if twin.status == Status.ACTIVE and needs_approval(twin, actor):
            if not revisions.propose(twin, labels, actor=actor):
                return [revisions.DECLINED_BEFORE]
            return [f"Adding the new {' and '.join(new)} needs a curator's approval, and is now a proposal."]
        revisions.make_current(twin, revisions.draft_revision(twin, labels, actor=actor))
        Event.record(Event.Action.REVISED, twin, actor=actor)
    return [f"The new {' and '.join(new)} were added to it."]


def _already_known(twin: Memory, again: Memory, actor: Actor) -> Learned:
    learned, topic = Learned(twin, Outcome.KNOWN, add_labels(twin, again.content, actor)), again.topic
    if topic and not twin.topic and not needs_approval(twin, actor):
        revisions.give_topic(twin, topic)
    elif topic:
        learned.notices.append("Its topic is unchanged.")
    return learned


def _under_topic(holder: Memory, draft: Draft, actor: Actor) -> Learned:
    given = {name: value for name, value in draft.content.items() if value}
    revision = revisions.draft_revision(holder, given, actor=actor)
    if revision.wording != holder.wording:
        # An expiry date was about the text that is being replaced.
        revision.expires_on = given.get("expires_on")
    if revision.content | {"paths": holder.paths, "tags": holder.tags} == holder.content:
        return Learned(holder, Outcome.KNOWN, add_labels(holder, given, actor))
    if (
        twin := _live(holder.domain)
        .filter(fingerprint=revision.make_fingerprint())
        .exclude(pk=holder.pk)
        .first()
    ):
        learned = Learned(twin, Outcome.KNOWN, add_labels(twin, given, actor))
        supersede(holder, learned, actor)
        return learned
    # In person it is a correction like any other. Agents share their topics.
    is_anothers = actor.key is None and not actor.is_importing and not access.may_correct(holder, actor)
    if is_anothers or (holder.status == Status.ACTIVE and needs_approval(holder, actor)):
        is_open = revisions.propose(holder, revision.content, actor=actor)
        return Learned(holder, Outcome.PROPOSED, [] if is_open else [revisions.DECLINED_BEFORE])
    revisions.make_current(holder, revision)
    Event.record(Event.Action.REVISED, holder, actor=actor)
    outcome = Outcome.REVISED if holder.status == Status.ACTIVE else Outcome.PENDING
    return Learned(holder, outcome, has_nudged=True)


def supersede(target: Memory, learned: Learned, actor: Actor) -> None:
    memory = learned.memory
    if memory in (target, successor := target.current_form()):
        return
    if not target.is_live:
        now = f"replaced by {successor}; if that is wrong too, supersede it" if successor else "out of use"
        learned.notices.append(f"{target} was already {now}.")
    elif memory.status == Status.PENDING or needs_approval(target, actor):
        detail = "It would replace"
        concerns.raise_concern(memory, Reason.REPLACEMENT, [target.pk], other=target, detail=detail)
        learned.notices.append(f"Replacing {target} needs a curator's approval, and is now a proposal.")
    else:
        revisions.replace(target, memory, actor=actor)
        learned.has_replaced = True
        learned.notices.append(f"It replaces {target}, which is kept as history.")
