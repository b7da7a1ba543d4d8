"""Puts each unanswered search with the others that mean the same."""

from collections.abc import Callable
from datetime import datetime
from functools import cache
from uuid import UUID

from django.db.models import Exists, F, OuterRef, QuerySet
from pgvector import HalfVector
from pgvector.django import CosineDistance

from memories.insights.gaps import meaning
from memories.insights.models import Gap, Progress, Question
from memories.insights.periods import EPOCH, HOUR
from memories.insights.retention import kept_since
from memories.insights.rollup import advancing, settled
from memories.models import Occasion, Search
from workspaces import scope
from workspaces.actors import Actor
from workspaces.models import Role

BATCH = 25

Embed = Callable[[str], HalfVector | None]


def waiting() -> QuerySet[Search]:
    """An id that leads nowhere is no gap, and nor is a hook that had nothing to say."""
    since = Progress.objects.values_list("grouped_until", flat=True).first() or EPOCH
    unanswered = Search.objects.filter(
        occasion=Occasion.SEARCH, is_answered=False, created_at__gte=max(since, kept_since())
    )
    return unanswered.exclude(query="").filter(~Exists(Question.objects.filter(search=OuterRef("pk"))))


def group_some(embed: Embed = meaning.embed) -> bool:
    """Returns whether there is more."""
    _forget_other_models()
    _embed_again(embed)
    horizon = settled()
    searches = list(waiting().order_by("created_at")[:BATCH])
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
    return len(searches) == BATCH


def _pass_over(horizon: datetime) -> None:
    """So that the searches which left no question are not read again every minute."""
    if not Progress.objects.filter(grouped_until__gt=horizon - HOUR).exists():
        with advancing() as progress:
            progress.grouped_until = horizon


def _forget_other_models() -> None:
    outdated = Gap.objects.exclude(model=meaning.model_name())
    if outdated.exists():
        with advancing() as progress:
            outdated.delete()
            progress.grouped_until = None


def _embed_again(embed: Embed) -> None:
    for gap in Gap.objects.filter(embedding=None)[:BATCH]:
        first = gap.questions.order_by("asked_at").values_list("pk", "search__query").first()
        if first and (embedding := embed(first[1])) is not None:
            with scope.writing():
                Gap.objects.filter(pk=gap.pk, questions=first[0]).update(embedding=embedding)


def _gap_for(embedding: HalfVector | None) -> Gap:
    gaps = Gap.objects.filter(model=meaning.model_name()).exclude(embedding=None).defer("embedding")
    nearest = gaps.annotate(distance=CosineDistance("embedding", embedding)).order_by("distance").first()
    if nearest and meaning.are_alike(1 - nearest.distance):
        return nearest
    return Gap.objects.create(model=meaning.model_name(), embedding=embedding)


def _join(search: Search, gap: Gap, asker: Actor) -> None:
    gap.questions.create(
        search=search,
        asked_at=search.created_at,
        repo=search.repo,
        home_id=asker.domain_for(search.repo).pk if _has_home(asker) else None,
        domains=list(asker.domains),
    )
    # What was taken for its answer did not answer this.
    gap.answers.filter(created_at__lt=search.created_at).delete()
    Gap.objects.filter(pk=gap.pk).update(checked_at=None, times_asked=F("times_asked") + 1)


def _has_home(asker: Actor) -> bool:
    return any(not domain.archived_at for domain in asker.domains.values())


def _asker(author_id: UUID | None, key_id: UUID | None) -> Actor:
    """Someone who has left is taken to have read everything, which shows their questions to the fewest."""
    workspace = scope.current().workspace
    key = workspace.keys.filter(pk=key_id).first() if key_id else None
    membership = workspace.memberships.filter(user=author_id).first() if author_id else None
    if membership:
        return Actor(workspace, Role.VIEWER, membership.user, key)
    return Actor(workspace, Role.VIEWER, key=key) if key and key_id == author_id else Actor.system(workspace)
