"""What `lore tend` hands to someone's agent, the verdict that comes back, and a person's accepting it."""

import re
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from memories.actions import access, curate, edit, lifecycle
from memories.conflicts import pairs
from memories.drift import anchors, paths
from memories.drift.models import Assessment
from memories.drift.survey import memories_of
from memories.drift.sync import object_id
from memories.models import Event, Memory, Status, signature
from memories.repositories.models import Repository
from memories.review import concerns, queue
from memories.review.models import DRIFT, PAIRS, REQUESTS, Concern, Reason, with_concerns
from memories.validation.drafts import FIELDS, PATH_LIMIT
from memories.validation.reader import Reader
from workspaces.errors import Conflict, Invalid
from workspaces.models import Role
from workspaces.seen import token
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

Verdict = Assessment.Verdict
WITH_ANOTHER = (*PAIRS, Reason.NEWER_NOTE)
CORRECTABLE = ("title", "body", "why", "paths")
EXPLANATION_LIMIT = 600
MOST_EVIDENCE = 5
PLACE = re.compile(r"(.+):[1-9][0-9]{0,7}")
UNFOUNDED = "The agent said “{}”, and gave no line of the code that shows it."


@dataclass(frozen=True)
class Chore:
    memory: Memory

    @property
    def concerns(self) -> list[Concern]:
        """Those that the code can answer."""
        return [
            concern
            for concern in self.memory.open_concerns
            if concern.reason not in REQUESTS and (concern.is_queued or concern.reason == Reason.NEWER_NOTE)
        ]

    @property
    def pair(self) -> Concern | None:
        pairs = [one for one in self.concerns if one.reason in WITH_ANOTHER and one.other]
        return max(pairs, key=lambda one: (one.is_queued, one.raised_at), default=None)

    @property
    def other(self) -> Memory | None:
        return self.pair.other if self.pair else None

    @property
    def doubts(self) -> list[str]:
        return [self.memory.overdue if one.reason == Reason.OVERDUE else one.summary for one in self.concerns]

    @property
    def seen(self) -> str:
        about = sorted(f"{one.pk}{one.other.version if one.other else ''}" for one in self.concerns)
        return token(self.memory.version, self.memory.domain_id, about)

    @property
    def assessment(self) -> Assessment | None:
        """While it is about the texts and the concerns as they are."""
        found = getattr(self.memory, "assessment", None)
        return found if found and found.seen == self.seen else None


def chores(repository: Repository, *, again: bool, actor: Actor) -> list[Chore]:
    """The queue in its order, then the pairs of which nobody has said whether both hold."""
    actor.require(Role.MEMBER)
    # No model is sent what seems to hold a credential.
    secrets = set(
        Concern.objects.filter(reason=Reason.SECRET, closed_at=None).values_list("memory", flat=True)
    )
    own = memories_of(repository).filter(status=Status.ACTIVE).exclude(pk__in=secrets)
    queued = queue.items(queue.View.ALL, actor=actor).filter(pk__in=own)
    older = Concern.objects.filter(reason=Reason.NEWER_NOTE, closed_at=None).values("memory")
    paired = own.filter(pk__in=older).order_by("-written_at")
    listed = (one for some in (queued, paired) for one in with_concerns(some).prefetch_related("assessment"))
    found = [chore for chore in map(Chore, dict.fromkeys(listed)) if chore.concerns]
    return [
        one for one in found if (again or not one.assessment) and not (one.other and one.other.pk in secrets)
    ]


@scope.changing()
def record(memory: Memory, arguments: Any, *, actor: Actor) -> Assessment:
    actor.require(Role.MEMBER)
    reader = Reader(arguments)
    assessment = Assessment(
        verdict=reader.choice("verdict", Verdict.values, required=True),
        explanation=reader.line("explanation", EXPLANATION_LIMIT),
        evidence=[one for one in reader.lines("evidence", MOST_EVIDENCE, PATH_LIMIT) if _is_place(one)],
        commit=object_id(arguments.get("commit"), "commit"),
        seen=reader.line("seen", 64, required=True),
        **signature(actor),
    )
    access.refresh(memory)
    chore = Chore(memory)
    if memory.status != Status.ACTIVE or not chore.concerns or assessment.seen != chore.seen:
        raise Conflict(f"{memory} was changed or decided meanwhile.")
    assessment.domain_id, assessment.other = memory.domain_id, chore.other
    if assessment.verdict in (Verdict.REPLACED, Verdict.REPLACES) and chore.other is None:
        raise Invalid(
            f"The verdict “{assessment.verdict}” needs another memory, and there is none.", field="verdict"
        )
    if assessment.verdict == Verdict.CORRECT:
        given = {name: FIELDS[name](reader) for name in CORRECTABLE if name in arguments}
        assessment.changes = {name: value for name, value in given.items() if value != getattr(memory, name)}
        if not assessment.changes:
            raise Invalid("The verdict “correct” comes with no corrected text.", field="body")
    if not assessment.evidence and assessment.verdict != Verdict.UNSURE:
        assessment.explanation = f"{UNFOUNDED.format(assessment.verdict)} {assessment.explanation}".rstrip()
        assessment.verdict, assessment.changes = Verdict.UNSURE, {}
    drop(Assessment.objects.filter(memory=memory))
    assessment.memory = memory
    assessment.save()
    if chore.pair and chore.pair.reason == Reason.NEWER_NOTE:
        Concern.objects.filter(pk=chore.pair.pk).update(is_escalated=assessment.verdict != Verdict.UNSURE)
    return assessment


def drop(assessments: QuerySet[Assessment]) -> None:
    """A `newer_note` was in the queue only for its verdict."""
    notes = Concern.objects.filter(reason=Reason.NEWER_NOTE, memory__in=assessments.values("memory"))
    notes.update(is_escalated=False)
    assessments.delete()


def _is_place(written: str) -> bool:
    return bool((found := PLACE.fullmatch(written)) and paths.is_showable(found[1]))


def may_accept(assessment: Assessment | None, memory: Memory, actor: Actor) -> bool:
    if assessment is None or assessment.verdict == Verdict.UNSURE:
        return False
    if assessment.other and assessment.verdict == Verdict.REPLACES:
        return access.is_steward(memory, actor) and access.may_override(assessment.other, actor)
    if assessment.changes:
        return access.may_correct(memory, actor)
    return (access.is_steward if assessment.verdict == Verdict.HOLDS else access.may_change)(memory, actor)


@scope.changing()
def accept(memory: Memory, *, actor: Actor) -> None:
    """Does what the verdict says, with the rights that doing it by hand would take."""
    access.refresh(memory)
    assessment = Chore(memory).assessment
    if assessment is None or assessment.verdict == Verdict.UNSURE:
        raise Conflict(f"{memory} has no verdict to accept. `lore tend` asks an agent for one.")
    access.require(may_accept(assessment, memory, actor), memory, actor)
    other = assessment.other
    if assessment.verdict == Verdict.OBSOLETE:
        lifecycle.retire(memory, actor=actor)
    elif other and assessment.verdict == Verdict.REPLACED:
        lifecycle.supersede(memory, other, actor=actor)
    else:
        if other and assessment.verdict == Verdict.REPLACES:
            lifecycle.supersede(other, memory, actor=actor)
        if assessment.changes:
            edit.correct(memory, assessment.changes, actor=actor)
            anchors.reconcile(memory)
        _keep(memory, None if assessment.verdict == Verdict.REPLACES else other, actor)


def _keep(memory: Memory, other: Memory | None, actor: Actor) -> None:
    if other:
        pairs.record_both_hold(memory, other, settles_conflict=True)
        repeats = pairs.between(memory, other).filter(reason=Reason.REPEAT, closed_at=None)
        concerns.close(repeats, dismiss=True)
    access.refresh(memory)
    left = Chore(memory)
    # The agent was not shown any third memory.
    if left.pair:
        concerns.close(concerns.open_on(memory, [Reason.FLAGGED, *DRIFT]), dismiss=True)
        Event.record(Event.Action.KEPT, memory, actor=actor)
    elif left.concerns or not memory.queued_concerns:
        curate.keep(memory, actor=actor)
