"""Gaps as a reader sees them: no names, no clients, and days rather than times."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from typing import NamedTuple
from uuid import UUID

from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import Count, Max, OuterRef, QuerySet
from django.db.models.functions import JSONObject
from django.utils import timezone

from memories.insights.models import Answer, Gap, Question
from memories.insights.periods import Period
from memories.insights.selection import EARLIEST, Selection
from memories.models import Memory, Status
from workspaces.actors import Actor

# A gap is described by its latest questions.
SAMPLED = 20
MOST_SHOWN = 4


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
