"""Turning text off also removes what was kept of it."""

from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from memories.actions import recording
from memories.insights.models import Gap
from memories.insights.rollup import advancing
from memories.models import Occasion, Search
from memories.models.usage import ASKED
from workspaces import scope
from workspaces.actions import privacy
from workspaces.actors import Actor

RECENT = timedelta(hours=1)


# While the gate is closed nothing could be forgotten, so the choice is not saved either.
@scope.writing()
def set_privacy(*, actor: Actor, **choices: Any) -> None:
    """Forgetting also costs search what it learned from dropped searches, so it needs a cause."""
    before = set(_unwanted())
    privacy.set_privacy(actor=actor, **choices)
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
        recording.forget_queries(unwanted)
        if Occasion.SEARCH in unwanted:
            Gap.objects.all().delete()
