"""Gaps: groups of questions that agents asked and no memory answered."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache, cached_property
from typing import NamedTuple
from uuid import UUID

import numpy as np
from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import (
    Count,
    DurationField,
    Exists,
    ExpressionWrapper,
    F,
    Max,
    OuterRef,
    Q,
    QuerySet,
    Value,
)
from django.db.models.functions import JSONObject
from django.utils import timezone
from pgvector import HalfVector
from pgvector.django import CosineDistance

from memories import tasks
from memories.actions.learn import Learned, Outcome
from memories.embeddings.base import EncoderAway
from memories.embeddings.local import get_encoder
from memories.embeddings.settings import chosen
from memories.insights.models import Answer, Gap, Progress, Question
from memories.insights.retention import kept_since
from memories.insights.rollup import advancing, settled
from memories.insights.selection import EARLIEST, EPOCH, HOUR, Period, Selection
from memories.models import Event, Memory, Occasion, Search, Status
from memories.search.ranking import Location, rank_current
from workspaces.models import Role
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

# The least likeness between two questions that ask the same thing.
ALIKE = 0.88

GROUPED_AT_ONCE = 25

Embed = Callable[[str], HalfVector | None]

# A gap is described by its latest questions.
SAMPLED = 20
MOST_SHOWN = 4

CHECKED_AT_ONCE = 5
# Several, since readers differ in which of them they can see.
MOST_ANSWERS = 5
ANSWERING_ACTIONS = [
    Event.Action[name] for name in ["LEARNED", "REVISED", "CORRECTED", "APPROVED", "REVIVED", "UNDONE"]
]


def model_name() -> str:
    return chosen().name


def is_available() -> bool:
    return get_encoder() is not None


def embed(question: str) -> HalfVector | None:
    """None while the encoder is away."""
    with suppress(EncoderAway):
        if encoder := get_encoder():
            return HalfVector(encoder.encode_query(question)[0])
    return None


def are_alike(cosine: float) -> bool:
    encoder = get_encoder()
    return encoder is not None and bool(encoder.scale.likeness(np.array(cosine)) >= ALIKE)


def waiting() -> QuerySet[Search]:
    """An id that leads nowhere is no gap, and nor is a hook that had nothing to say."""
    since = Progress.objects.values_list("grouped_until", flat=True).first() or EPOCH
    unanswered = Search.objects.filter(
        occasion=Occasion.SEARCH, is_answered=False, created_at__gte=max(since, kept_since())
    )
    return unanswered.exclude(query="").filter(~Exists(Question.objects.filter(search=OuterRef("pk"))))


def group_some(embed: Embed = embed) -> bool:
    """Returns whether there is more."""
    _forget_other_models()
    _embed_again(embed)
    horizon = settled()
    searches = list(waiting().order_by("created_at")[:GROUPED_AT_ONCE])
    if not searches:
        _pass_over(horizon)
        return False
    # Before the transaction, since the encoder may be slow or on another machine.
    embeddings = {query: embed(query) for query in {search.query for search in searches}}
    if any(one is None for one in embeddings.values()):
        return False
    asker = cache(_asker)
    with advancing() as progress:
        # Another worker may have come first, or the text may have been forgotten.
        for search in waiting().filter(pk__in=[one.pk for one in searches]).order_by("created_at"):
            _join(search, _gap_for(embeddings[search.query]), asker(search.author_id, search.key_id))
        progress.grouped_until = min(searches[-1].created_at, horizon)
    return len(searches) == GROUPED_AT_ONCE


def _pass_over(horizon: datetime) -> None:
    """So that the searches which left no question are not read again every minute."""
    if not Progress.objects.filter(grouped_until__gt=horizon - HOUR).exists():
        with advancing() as progress:
            progress.grouped_until = horizon


def _forget_other_models() -> None:
    outdated = Gap.objects.exclude(model=model_name())
    if outdated.exists():
        with advancing() as progress:
            outdated.delete()
            progress.grouped_until = None


def _embed_again(embed: Embed) -> None:
    for gap in Gap.objects.filter(embedding=None)[:GROUPED_AT_ONCE]:
        first = gap.questions.order_by("asked_at").values_list("pk", "search__query").first()
        if first and (embedding := embed(first[1])) is not None:
            with scope.writing():
                Gap.objects.filter(pk=gap.pk, questions=first[0]).update(embedding=embedding)


def _gap_for(embedding: HalfVector | None) -> Gap:
    gaps = Gap.objects.filter(model=model_name()).exclude(embedding=None).defer("embedding")
    nearest = gaps.annotate(distance=CosineDistance("embedding", embedding)).order_by("distance").first()
    if nearest and are_alike(1 - nearest.distance):
        return nearest
    return Gap.objects.create(model=model_name(), embedding=embedding)


def _join(search: Search, gap: Gap, asker: Actor) -> None:
    has_home = any(not domain.archived_at for domain in asker.domains.values())
    gap.questions.create(
        search=search,
        asked_at=search.created_at,
        repo=search.repo,
        home_id=asker.domain_for(search.repo).pk if has_home else None,
        domains=list(asker.domains),
    )
    # What was taken for its answer did not answer this.
    gap.answers.filter(created_at__lt=search.created_at).delete()
    Gap.objects.filter(pk=gap.pk).update(checked_at=None, times_asked=F("times_asked") + 1)


def _asker(author_id: UUID | None, key_id: UUID | None) -> Actor:
    """Someone who has left is taken to have read everything, which shows their questions to the fewest."""
    workspace = scope.current().workspace
    key = workspace.keys.filter(pk=key_id).first() if key_id else None
    membership = workspace.memberships.filter(user=author_id).first() if author_id else None
    if membership:
        return Actor(workspace, Role.VIEWER, membership.user, key)
    return Actor(workspace, Role.VIEWER, key=key) if key and key_id == author_id else Actor.system(workspace)


# Gaps as a reader sees them: no names, no clients, and days rather than times.


class Asked(NamedTuple):
    gap_id: UUID
    times: int
    last: datetime


@dataclass(frozen=True)
class Described:
    id: UUID
    times_asked: int
    last_asked_on: date
    question: str
    other_wordings: list[str]
    repos: list[str]
    answer: Memory | None


class Gaps:
    """The filters by client and by member do not apply, since either could tell who asked."""

    def __init__(self, selection: Selection) -> None:
        self.selection = selection

    @cached_property
    def open(self) -> list[Asked]:
        return [one for one in self._asked if one.gap_id not in self._answers]

    @cached_property
    def closed(self) -> list[Asked]:
        return [one for one in self._asked if one.gap_id in self._answers]

    def asked(self, only: UUID | None = None) -> list[Asked]:
        questions = self._questions().filter(gap=only) if only else self._questions()
        rows = questions.values_list("gap").annotate(times=Count("*"), last=Max("asked_at"))
        return [Asked(*row) for row in rows.order_by("-times", "gap")]

    def describe(self, chosen: list[Asked]) -> list[Described]:
        latest = self._questions().filter(gap=OuterRef("pk")).order_by("-asked_at")
        sample = ArraySubquery(latest.values(one=JSONObject(query="search__query", repo="repo"))[:SAMPLED])
        gaps = Gap.objects.filter(pk__in=[one.gap_id for one in chosen])
        samples = dict(gaps.annotate(sample=sample).values_list("pk", "sample"))
        answers = Memory.objects.in_bulk({self._answers.get(one.gap_id) for one in chosen} - {None})
        return [
            Described(
                id=one.gap_id,
                times_asked=one.times,
                last_asked_on=one.last.astimezone(self.selection.period.zone).date(),
                question=wordings[0],
                other_wordings=wordings[1:],
                repos=_commonest(samples[one.gap_id], "repo"),
                answer=answers.get(self._answers.get(one.gap_id)),
            )
            for one in chosen
            if (wordings := _commonest(samples.get(one.gap_id, []), "query"))
        ]

    def _questions(self) -> QuerySet[Question]:
        selection = self.selection
        questions = Question.objects.filter(selection.period.span.holds("asked_at"))
        if selection.hidden:
            questions = questions.exclude(domains__overlap=list(selection.hidden))
        if selection.domain:
            questions = questions.filter(home_id=selection.domain.pk)
        return questions.filter(repo=selection.repo) if selection.repo else questions

    @cached_property
    def _asked(self) -> list[Asked]:
        return self.asked()

    @cached_property
    def _answers(self) -> dict[UUID, UUID]:
        answers = Answer.objects.filter(memory__in=Memory.objects.filter(status=Status.ACTIVE))
        return dict(answers.order_by("-created_at").values_list("gap", "memory"))


def find_gap(gap_id: UUID, *, actor: Actor) -> Described | None:
    gaps = Gaps(Selection(actor, Period(EARLIEST, timezone.localdate(), timezone.get_current_timezone())))
    return next(iter(gaps.describe(gaps.asked(only=gap_id))), None)


def _commonest(sample: list[dict[str, str]], field: str) -> list[str]:
    return [text for text, _ in Counter(one[field] for one in sample if one[field]).most_common(MOST_SHOWN)]


def close_gap(gap_id: UUID, learned: Learned, *, actor: Actor) -> None:
    """The writer's word that this answers it, which holds until an agent asks again in vain."""
    actor.require(Role.MEMBER)
    # A proposal is not yet what its memory says. If it is approved, the gap is put to it then.
    if learned.outcome == Outcome.PROPOSED:
        return
    with advancing():
        for gap in Gap.objects.filter(pk=gap_id):
            gap.answers.get_or_create(memory=learned.memory)


def check_some() -> bool:
    """Asks again those that were last asked before something was learned. Returns whether there is more."""
    started = timezone.now()
    due = _due(started)
    # A memory that is not indexed yet would be missed, and not looked at again.
    if not due or not is_available() or tasks.unfinished().exists():
        return False
    for gap in due:
        _check(gap, started)
    return len(due) == CHECKED_AT_ONCE


def _due(now: datetime) -> list[Gap]:
    """The most asked come round most often, and none waits for ever."""
    changed = Event.objects.filter(action__in=ANSWERING_ACTIONS).values_list("created_at", flat=True).first()
    gaps = Gap.objects.filter(Q(checked_at=None) | Q(checked_at__lt=changed or EPOCH)).defer("embedding")
    neglect = ExpressionWrapper((Value(now) - F("checked_at")) * F("times_asked"), DurationField())
    return list(gaps.order_by(neglect.desc(nulls_first=True))[:CHECKED_AT_ONCE])


def _check(gap: Gap, started: datetime) -> None:
    latest = gap.questions.order_by("asked_at").values_list("search__query", "repo").last()
    query, repo = latest or ("", "")
    matches = rank_current(query, MOST_ANSWERS, asker=Location(repo)) if query else []
    with scope.changing():
        if Gap.objects.filter(pk=gap.pk, times_asked=gap.times_asked).update(checked_at=started):
            answering = Memory.objects.filter(pk__in=[one.memory.pk for one in matches if not one.is_weak])
            answers = (Answer(gap=gap, memory_id=pk) for pk in answering.values_list("pk", flat=True))
            Answer.objects.bulk_create(answers, ignore_conflicts=True)
