"""Background work. All of it is found again from the database, so a lost broker loses nothing."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import accumulate

from celery import shared_task
from django.db.models import Q, QuerySet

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
from workspaces.tenancy.background import in_each, workspaces_in
from workspaces.tenancy.outages import DatabaseAway

logger = logging.getLogger(__name__)

# Seconds that one workspace may keep the worker before the others get a turn.
TURN = 5
# The share of a turn that judging gets while vectors are missing: enough for a memory just learned.
WHILE_ENCODING = 0.02
BATCH = 256
FRESH = 2
# About as many characters of a memory go into one window.
WINDOW_LENGTH = 600


def unencoded() -> QuerySet[Memory]:
    return Memory.objects.filter(_has_other_model())


def unfinished() -> QuerySet[Memory]:
    return Memory.objects.filter(_has_other_model() | Q(is_judged=False) | Q(is_anchored=False))


def nudge() -> None:
    """Asks the worker to look at the current workspace once the transaction has committed."""
    background.in_region(process, merged=True)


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
        nudge()


def _tend_indexes(news: int | None = None) -> None:
    word_index.file_postings()
    corpus_stats.recount(news)
    if not hnsw.is_up_to_date():
        hnsw.run_in_thread(partial(_attempt, "indexed", hnsw.update), wait=TURN)


def _take_turn() -> None:
    done = _attempt("anchored", lambda: anchors.catch_up(Memory.objects.all(), TURN))
    with suppress(EncoderAway):
        if encoder := get_encoder():
            done += _encode_some(encoder)
            _attempt("indexed", partial(_tend_indexes, done))
            done += _judge_some(encoder, TURN * (WHILE_ENCODING if unencoded().exists() else 1))
    if done:
        _nudge_if_unfinished()


def _encode_some(encoder: Encoder) -> int:
    deadline, done = time.monotonic() + TURN, 0
    # Newest first, so that a memory just learned does not wait behind an import.
    waiting = list(unencoded().order_by("-written_at")[:BATCH])
    while waiting and time.monotonic() < deadline:
        size = _fitting(waiting, encoder)
        batch, waiting = waiting[:size], waiting[size:]
        done += _attempt("encoded", partial(vector_index.encode_all, batch, encoder))
    return done


def _fitting(waiting: list[Memory], encoder: Encoder) -> int:
    """How many make one batch. A long memory has many windows, and would keep a slow encoder for long."""
    windows = accumulate(1 + (len(memory.body) + len(memory.why)) // WINDOW_LENGTH for memory in waiting)
    return max(1, sum(total <= encoder.batch for total in windows))


def _judge_some(encoder: Encoder, seconds: float) -> int:
    deadline, done = time.monotonic() + seconds, 0
    waiting = Memory.objects.filter(is_judged=False, encoded_with=encoder.name)
    # A memory just learned waits for no backlog. The rest go in the order in which they build on each other.
    oldest = list(waiting.order_by("written_at")[:BATCH])
    fresh = list(waiting.order_by("-written_at")[:FRESH]) if len(oldest) > FRESH else []
    for memory in dict.fromkeys(fresh + oldest):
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
