"""Figures about the memories as they are now."""

from dataclasses import dataclass

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from memories.insights.selection import Selection
from memories.models import Concern, Memory, Standing, Status
from memories.models.memory import TRUSTED
from memories.models.review import DISPUTES

BANDS = 10


@dataclass(frozen=True)
class Library:
    memories: int
    verified: int
    # How many have a trust from 0 up to 0.1, from there up to 0.2, and so on.
    spread: list[int]


def active(selection: Selection) -> QuerySet[Memory]:
    return Memory.objects.filter(selection.narrowing(), status=Status.ACTIVE)


def survey(selection: Selection) -> Library:
    above = {f"from_{band}": Count("trust", filter=Q(trust__gte=band / BANDS)) for band in range(BANDS)}
    counted = active(selection).aggregate(verified=Count("verified_at"), **above)
    at_least = [*(counted[name] for name in above), 0]
    spread = [at_least[band] - at_least[band + 1] for band in range(BANDS)]
    return Library(at_least[0], counted["verified"], spread)


def standings(selection: Selection) -> dict[Standing, int]:
    """`Memory.standing`, for the database."""
    disputes = Concern.objects.filter(memory=OuterRef("pk"), closed_at=None, reason__in=DISPUTES)
    counted = (
        active(selection)
        .filter(~Exists(disputes))
        .aggregate(
            verified=Count("verified_at"),
            trusted=Count("trust", filter=Q(verified_at=None, trust__gte=TRUSTED)),
            new=Count("trust", filter=Q(verified_at=None, trust__lt=TRUSTED)),
        )
    )
    counted["disputed"] = active(selection).filter(Exists(disputes)).count()
    return {standing: counted[standing] for standing in Standing}
