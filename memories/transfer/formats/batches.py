from collections.abc import Iterator
from typing import Any

from django.db.models import Q, QuerySet

BATCH = 200


def oldest_first(rows: QuerySet[Any], tie: str = "short_id") -> Iterator[list[Any]]:
    """By position and not by offset or cursor, so that a slow reader holds no transaction open."""
    rows = rows.order_by("created_at", tie)
    batch = list(rows[:BATCH])
    while batch:
        yield batch
        moment, name = batch[-1].created_at, getattr(batch[-1], tie)
        later = rows.filter(Q(created_at__gt=moment) | Q(**{f"{tie}__gt": name}), created_at__gte=moment)
        batch = list(later[:BATCH])
