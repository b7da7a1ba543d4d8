"""Which memories a brief may hold. Each is one bounded query, however many the workspace has."""

from collections.abc import Callable
from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from memories.actions.asking import may_be_offered
from memories.models import Kind, Memory, Status, with_concerns

LATELY = timedelta(days=14)
MOST_RULES = 40
MOST_OTHERS = 8
# Looked at beyond those, since some will be disputed or known already.
RESERVE = 20


def choose(repo: str, unwanted: Callable[[Memory], bool]) -> dict[str, list[Memory]]:
    """By section. No memory is in two."""
    active = Memory.objects.filter(status=Status.ACTIVE)
    here, anywhere = active.filter(repo=repo), active.filter(repo__in={"", repo})
    is_decision = Q(kind=Kind.DECISION)
    wanted: dict[str, tuple[QuerySet[Memory], int]] = {
        "rules": (anywhere.filter(pinned=True).order_by("-repo", "-trust", "created_at"), MOST_RULES),
        "decisions": (
            here.filter(is_decision | Q(kind=Kind.CONVENTION)).order_by("-written_at"),
            MOST_OTHERS,
        ),
        "shared_decisions": (active.filter(is_decision, repo="").order_by("-written_at"), MOST_OTHERS),
        # An import is old knowledge with a new date.
        "recent": (
            here.filter(written_at__gt=timezone.now() - LATELY, source="").order_by("-written_at"),
            MOST_OTHERS,
        ),
    }
    ids = {
        name: list(among.values_list("pk", flat=True)[: most + RESERVE])
        for name, (among, most) in wanted.items()
    }
    found = with_concerns(Memory.objects.filter(pk__in=[pk for some in ids.values() for pk in some]))
    left = {one.pk: one for one in found if may_be_offered(one, repo) and not unwanted(one)}
    chosen = {}
    for name, (_, most) in wanted.items():
        chosen[name] = [left.pop(pk) for pk in [pk for pk in ids[name] if pk in left][:most]]
    chosen["decisions"] = (chosen["decisions"] + chosen.pop("shared_decisions"))[:MOST_OTHERS]
    return chosen
