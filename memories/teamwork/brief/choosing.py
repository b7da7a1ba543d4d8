"""Which memories a brief may hold. Each is one bounded query, however many the workspace has."""

from collections import Counter
from collections.abc import Callable
from datetime import timedelta
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from memories.actions.asking import may_be_offered
from memories.models import Kind, Memory, Status, with_concerns

LATELY = timedelta(days=14)
MOST_RULES = 40
MOST_OTHERS = 8
# Looked at beyond those, since some will be disputed or known already.
RESERVE = 20
# Enough to see past the sections of an import.
TAKING_TURNS = 300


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
        name: _candidates(among, most + RESERVE, in_turns=name == "decisions")
        for name, (among, most) in wanted.items()
    }
    found = with_concerns(Memory.objects.filter(pk__in=[pk for some in ids.values() for pk in some]))
    left = {one.pk: one for one in found if may_be_offered(one, repo) and not unwanted(one)}
    chosen = {}
    for name, (_, most) in wanted.items():
        chosen[name] = [left.pop(pk) for pk in [pk for pk in ids[name] if pk in left][:most]]
    chosen["decisions"] = (chosen["decisions"] + chosen.pop("shared_decisions"))[:MOST_OTHERS]
    return chosen


def _candidates(among: QuerySet[Memory], most: int, *, in_turns: bool) -> list[UUID]:
    return _in_turns(among)[:most] if in_turns else list(among.values_list("pk", flat=True)[:most])


def _in_turns(newest_first: QuerySet[Memory]) -> list[UUID]:
    """What was written here, then a section of each imported file in turn, so that none fills the brief."""
    rows = list(newest_first.values_list("pk", "source")[:TAKING_TURNS])
    sections = Counter(source for _, source in rows if source)
    turns = {}
    for pk, source in rows:
        # A file's last section is its newest, so counting down gives its first the first turn.
        turns[pk] = sections[source] if source else 0
        sections[source] -= 1
    return sorted(turns, key=turns.__getitem__)
