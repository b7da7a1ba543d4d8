"""Background work. All of it is found again from the database, so a lost broker loses nothing."""

import logging
import time
from collections.abc import Callable

from celery import shared_task
from django.db.models import Q, QuerySet

from memories.models import Memory
from memories.review import age, conflicts, digest, drift, trust
from memories.search import index, model
from memories.search.encoder import Encoder, get_encoder
from workspaces import scope
from workspaces.actors import Actor
from workspaces.background import after_commit
from workspaces.models import Workspace

logger = logging.getLogger(__name__)

# Seconds that one workspace may keep the worker before the others get a turn.
TURN = 5
BATCH = 200


def unfinished() -> QuerySet[Memory]:
    return Memory.objects.filter(~Q(encoded_with=model.NAME) | Q(is_anchored=False))


def nudge() -> None:
    """Asks the worker to look at the current workspace once the transaction has committed."""
    after_commit(process, str(scope.workspace_id()), using=scope.database().alias)


@shared_task
def process(workspace_id: str) -> None:
    in_each(Workspace.objects.filter(pk=workspace_id), _take_turn)


@shared_task
def catch_up() -> None:
    in_each(Workspace.objects.all(), index.recount_terms, _nudge_if_unfinished)


@shared_task
def tidy_up() -> None:
    in_each(Workspace.objects.all(), age.sweep)
    digest.send_due()


@shared_task
def fade_trust() -> None:
    in_each(Workspace.objects.all(), trust.fade)


def in_each(workspaces: QuerySet[Workspace], *steps: Callable[[], None]) -> None:
    for workspace in workspaces:
        with scope.enter(Actor.system(workspace)):
            for step in steps:
                step()


def _nudge_if_unfinished() -> None:
    if unfinished().exists():
        nudge()


def _take_turn() -> None:
    anchored = _anchor_some()
    encoder = get_encoder()
    if (encoder and _encode_some(encoder)) or anchored:
        _nudge_if_unfinished()


def _anchor_some() -> bool:
    """Returns whether it got anywhere. A failure here must not keep memories from being encoded."""
    try:
        return bool(drift.catch_up(Memory.objects.all(), TURN))
    except Exception:
        logger.exception("Memories of workspace %s could not be anchored.", scope.workspace_id())
        return False


def _encode_some(encoder: Encoder) -> bool:
    """Returns whether it got anywhere."""
    deadline = time.monotonic() + TURN
    done = 0
    # Newest first, so that a lesson just learned does not wait behind an import.
    for memory in Memory.objects.exclude(encoded_with=model.NAME).order_by("-written_at")[:BATCH]:
        try:
            _encode(memory, encoder)
            done += 1
        except Exception:
            logger.exception("Memory %s could not be indexed.", memory.pk)
        if time.monotonic() > deadline:
            break
    return bool(done)


def _encode(memory: Memory, encoder: Encoder) -> None:
    conflicts.examine(memory, index.embed(memory, encoder))
    with scope.writing():
        unchanged = Memory.objects.filter(pk=memory.pk, version=memory.version, status=memory.status)
        unchanged.filter(domain_id=memory.domain_id).update(encoded_with=model.NAME)
