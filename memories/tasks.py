"""Background work. All of it is found again from the database, so a lost broker loses nothing."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial
from itertools import accumulate

from celery import shared_task
from django.db.models import Q, QuerySet
from django.utils import timezone

from memories.conflicts import detect
from memories.drift import anchors
from memories.embeddings import nli
from memories.embeddings.base import Encoder, EncoderAway
from memories.embeddings.local import get_encoder
from memories.embeddings.settings import chosen
from memories.models import Memory
from memories.review import queue, trust
from memories.search import corpus_stats, hnsw, vector_index, word_index
from workspaces.errors import Unavailable
from workspaces.models import Workspace
from workspaces.tenancy import background, scope
from workspaces.tenancy.background import TURN, in_each, workspaces_in
from workspaces.tenancy.outages import DatabaseAway

logger = logging.getLogger(__name__)

BATCH = 128
FRESH_FOR = timedelta(minutes=10)
# About as many characters of a memory go into one window.
WINDOW_LENGTH = 600


def unencoded() -> QuerySet[Memory]:
    return Memory.objects.filter(_has_other_model())


def unfinished() -> QuerySet[Memory]:
    return Memory.objects.filter(_has_other_model() | Q(is_judged=False) | Q(is_anchored=False))


def nudge() -> None:
    """Asks the worker to look at the current workspace once the transaction has committed."""
    background.in_region(process, overtaking=process_fresh)


@shared_task
def process_fresh(workspace_id: str) -> None:
    in_each(Workspace.objects.filter(pk=workspace_id), _take_turn_at_fresh)


@shared_task
def process(workspace_id: str) -> None:
    background.started(process, workspace_id)
    in_each(Workspace.objects.filter(pk=workspace_id), _take_turn)


@shared_task
def catch_up(region: str = "") -> None:
    in_each(workspaces_in(region), partial(_attempt, "indexed", _tend_indexes), _nudge_if_unfinished)
    nli.rest()


@shared_task
def tidy_up(region: str = "") -> None:
    in_each(workspaces_in(region), trust.sweep)
    queue.send_due_digests(region)


@shared_task
def fade_trust(region: str = "") -> None:
    in_each(workspaces_in(region), trust.fade)


def _has_other_model() -> Q:
    # Unlike "not equal", this can be answered from an index.
    return Q(encoded_with__lt=chosen().name) | Q(encoded_with__gt=chosen().name)


def _nudge_if_unfinished() -> None:
    if unfinished().exists():
        background.in_region(process)


def _tend_indexes(news: int | None = None) -> None:
    """Counting a large domain keeps PostgreSQL busy for seconds, and building its graph for minutes."""

    def count() -> None:
        word_index.file_postings()
        corpus_stats.recount(news)

    background.aside(f"counting {scope.workspace_id()}", count, turns=0.5)
    if not hnsw.is_up_to_date():
        background.aside("graphs", hnsw.update, turns=0.5)


def _fresh() -> QuerySet[Memory]:
    """Written or revised a moment ago, and not in bulk: someone may be waiting to hear of a conflict."""
    return Memory.objects.filter(recheck_share=1, source="", written_at__gt=timezone.now() - FRESH_FOR)


def _take_turn_at_fresh() -> None:
    _work_on(_fresh(), time.monotonic() + TURN)
    _nudge_if_unfinished()


def _take_turn() -> None:
    deadline = time.monotonic() + TURN
    done = _work_on(_fresh(), deadline)
    # A flood of single writes must not keep the rest waiting for ever.
    done += _work_on(Memory.objects.all(), max(deadline, time.monotonic() + TURN / 2))
    if done:
        _nudge_if_unfinished()


def _work_on(memories: QuerySet[Memory], deadline: float) -> int:
    """Each step tries one thing, however late it is."""
    done = _attempt("anchored", lambda: anchors.catch_up(memories, TURN / 2))
    with suppress(EncoderAway):
        if encoder := get_encoder():
            waiting = memories.filter(_has_other_model())
            encoded = _encode_some(waiting, encoder, deadline)
            if done := done + encoded:
                _attempt("indexed", partial(_tend_indexes, done))
            # Being found matters more than being judged, which takes several times as long.
            if not (encoded and waiting.exists()):
                done += _judge_some(memories, encoder, deadline)
    return done


def _encode_some(memories: QuerySet[Memory], encoder: Encoder, deadline: float) -> int:
    done, waiting = 0, list(memories.order_by("-written_at")[:BATCH])
    while waiting:
        size = _fitting(waiting, encoder)
        batch, waiting = waiting[:size], waiting[size:]
        done += _attempt("encoded", partial(vector_index.encode_all, batch, encoder))
        if time.monotonic() > deadline:
            break
    return done


def _fitting(waiting: list[Memory], encoder: Encoder) -> int:
    """How many make one batch. A long memory has many windows, and would keep a slow encoder for long."""
    windows = accumulate(1 + (len(memory.body) + len(memory.why)) // WINDOW_LENGTH for memory in waiting)
    return max(1, sum(total <= encoder.batch for total in windows))


def _judge_some(memories: QuerySet[Memory], encoder: Encoder, deadline: float) -> int:
    done, waiting = 0, memories.filter(is_judged=False, encoded_with=encoder.name)
    # In the order in which they build on each other.
    for memory in waiting.order_by("written_at")[:BATCH]:
        done += _attempt("judged", partial(detect.examine, memory, encoder))
        if time.monotonic() > deadline:
            break
    return done


def _attempt(what: str, step: Callable[[], int | None]) -> int:
    """How many memories the step got done. Its failure must not keep the other steps from running."""
    try:
        return step() or 0
    except (EncoderAway, Unavailable, DatabaseAway):
        raise
    except Exception:
        logger.exception("Memories of workspace %s could not be %s.", scope.workspace_id(), what)
        return 0
