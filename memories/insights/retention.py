"""Drops searches once they are tallied and older than the workspace wants to keep them."""

from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from memories.insights.models import Gap, Progress, Question
from memories.insights.periods import EPOCH, Span
from memories.insights.rollup import advancing
from memories.models import Hit, Reaction, Search
from memories.review.age import UNUSED
from memories.search import teaching
from workspaces import scope

BATCH = 1_000
NAMELESS = dict.fromkeys(["query", "repo", "author_name", "key_name", "client", "agent_model"], "")
UNSIGNED = dict.fromkeys(["author_id", "key_id", "run_id"])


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
            teaching.unlearn(Reaction.objects.filter(pk__in=batch))
    return len(batch) == BATCH


def _delete_some(before: datetime) -> bool:
    batch = list(Search.objects.filter(created_at__lt=before).values_list("pk", flat=True)[:BATCH])
    if batch:
        with scope.writing():
            _drop_questions(batch)
            Search.objects.filter(pk__in=batch).delete()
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
