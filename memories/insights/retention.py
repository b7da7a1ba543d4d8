"""What is dropped from the record of searches: with time, by a setting, or with a person."""

from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from memories.insights.models import Gap, Progress, Question, Source
from memories.insights.rollup import advancing
from memories.insights.selection import EPOCH, Span
from memories.models import ASKED, Hit, Occasion, Reaction, Search
from memories.review.trust import UNUSED
from memories.search import feedback, log
from workspaces.actions import workspaces
from workspaces.erasure.models import Erasure
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

BATCH = 1_000
NAMELESS = dict.fromkeys(["query", "repo", "author_name", "key_name", "client", "agent_model"], "")
UNSIGNED = dict.fromkeys(["author_id", "key_id", "run_id"])

RECENT = timedelta(hours=1)


def kept_since() -> datetime:
    return timezone.now() - timedelta(days=scope.current().workspace.retention_days)


def drop_some() -> bool:
    """Returns whether there is more."""
    progress = Progress.objects.first()
    if progress is None or progress.rolled_until is None:
        return False
    expired = min(kept_since(), progress.rolled_until)
    return _delete_some(min(expired, timezone.now() - UNUSED)) or _strip_some(progress, expired)


def unlearn_some() -> bool:
    """Search keeps a query that helped for no longer than the workspace keeps the search."""
    # Erasing a memory takes the text out of the searches that it helped with.
    if wordless := list(Question.objects.filter(search__query="").values_list("search", flat=True)[:BATCH]):
        with advancing():
            _drop_questions(wordless)
    is_expired = Q(created_at__lt=kept_since()) | Q(search__created_at__lt=kept_since())
    batch = list(Reaction.objects.filter(is_expired).exclude(query="").values_list("pk", flat=True)[:BATCH])
    if batch:
        with scope.changing():
            feedback.unlearn(Reaction.objects.filter(pk__in=batch))
    return len(batch) == BATCH


def _delete_some(before: datetime) -> bool:
    batch = list(Search.objects.filter(created_at__lt=before).values_list("pk", flat=True)[:BATCH])
    if batch:
        with scope.changing():
            _drop_questions(batch)
            Search.drop(batch)
    return len(batch) == BATCH


def _strip_some(progress: Progress, before: datetime) -> bool:
    """Review tells unused memories by their hits. So a search that served one stays on as a bare date."""
    due = Search.objects.filter(Span(progress.stripped_until or EPOCH, before).holds())
    whole = due.exclude(author_name="").order_by("created_at")
    batch = dict(whole.values_list("pk", "created_at")[:BATCH])
    if batch:
        with advancing() as locked:
            _drop_questions(list(batch))
            searches = Search.objects.filter(pk__in=batch)
            searches.exclude(Exists(Hit.objects.filter(search=OuterRef("pk"), was_weak=False))).delete()
            searches.update(**NAMELESS, **UNSIGNED)
            locked.stripped_until = max(batch.values())
    return len(batch) == BATCH


def _drop_questions(searches: list[UUID]) -> None:
    """A gap's vector is that of its first question, so one that goes on needs another."""
    questions = Question.objects.filter(search__in=searches)
    gaps = Gap.objects.filter(pk__in=set(questions.values_list("gap", flat=True)))
    questions.delete()
    gaps.filter(~Exists(Question.objects.filter(gap=OuterRef("pk")))).delete()
    gaps.update(embedding=None)


# While the gate is closed nothing could be forgotten, so the choice is not saved either.
@scope.writing()
def set_privacy(*, actor: Actor, **choices: Any) -> None:
    """Forgetting also costs search what it learned from dropped searches, so it needs a cause."""
    before = set(_unwanted())
    workspaces.set_privacy(actor=actor, **choices)
    if set(_unwanted()) - before or _with_unwanted_text().exists():
        _forget()


def forget_stragglers() -> None:
    """A search that was under way when text was turned off has stored its own."""
    if _with_unwanted_text().filter(created_at__gte=timezone.now() - RECENT).exists():
        _forget()


def _with_unwanted_text() -> QuerySet[Search]:
    return Search.objects.filter(occasion__in=_unwanted()).exclude(query="")


def _unwanted() -> list[Occasion]:
    workspace = scope.current().workspace
    if not workspace.keeps_queries:
        return list(Occasion)
    return [] if workspace.keeps_prompts else [one for one in Occasion if one not in ASKED]


def _forget() -> None:
    unwanted = _unwanted()
    with advancing():
        log.forget_queries(unwanted)
        if Occasion.SEARCH in unwanted:
            Gap.objects.all().delete()


def forget_questions(erasure: Erasure) -> None:
    """An erased person's part in the figures. The counts stay, and are nobody's."""
    with advancing() as progress:
        Source.objects.filter(author_id=erasure.person_id).update(author_id=erasure.stand_in_id, key_id=None)
        # A gap's vector may be of their words. Other people's questions in it are grouped again.
        if Gap.objects.filter(questions__search__author_id=erasure.person_id).delete()[0]:
            progress.grouped_until = None
