"""Reads many runs as one string of packed numbers: making an object of each would take a second."""

from typing import Any

import numpy as np
from django.db.models import Aggregate, BinaryField, QuerySet
from django.db.models.expressions import RawSQL
from numpy.typing import NDArray

from memories.teamwork.models import Run

AMOUNTS = ("outcomes", "fixes", "input_tokens", "cached_tokens", "output_tokens", "turns", "worked_seconds")
LAYOUT = np.dtype(
    [("task", ">i8"), ("model", ">i4"), ("is_held_out", "?"), *((name, ">f4") for name in AMOUNTS)]
)
PACKED = " || ".join(
    [
        "int8send(task)",
        "int4send(coalesce(array_position(%s::text[], model), 0))",
        "boolsend(arm = 'held_out')",
        *(f"float4send(coalesce({name}::real, 'NaN'))" for name in AMOUNTS),
    ]
)


class Joined(Aggregate):
    template = "string_agg(%(expressions)s, ''::bytea)"
    output_field = BinaryField()


def load(runs: QuerySet[Run], models: list[str]) -> NDArray[Any]:
    """`model` is the place among `models` counted from 1, or 0. What a client did not report is NaN."""
    packed = RawSQL(PACKED, [models], BinaryField())
    return np.frombuffer(runs.aggregate(all=Joined(packed))["all"] or b"", LAYOUT)
