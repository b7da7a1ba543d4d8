"""The numbers that stand for origins in cells."""

from collections import Counter
from collections.abc import Callable

import numpy as np
from django.contrib.postgres.aggregates import ArrayAgg
from django.db.models import F, Func, TextField, Value
from numpy.typing import ArrayLike, NDArray

from memories.insights import cells
from memories.insights.counting import Origin, as_text
from memories.insights.models import Source


class Sources:
    def __init__(self) -> None:
        domains = Func(F("domains"), Value(" "), function="array_to_string", output_field=TextField())
        stored = (domains, "repo", "client", as_text("author_id"), as_text("key_id"))
        # By the field, since thousands of rows take several times as long to read.
        arrays = [ArrayAgg(field, order_by="number", default=[]) for field in stored]
        found = Source.objects.aggregate(**{f"all_{n}": array for n, array in enumerate(arrays)})
        self.fields: dict[str, list[str]] = dict(zip(Origin._fields, found.values(), strict=True))
        self._numbers: dict[tuple[str, ...], int] = {}
        self._stored = len(self)

    def __len__(self) -> int:
        return len(self.fields["repo"])

    def __getitem__(self, number: int) -> Origin:
        return Origin(*(values[number] for values in self.fields.values()))

    def reuse_numbers(self) -> None:
        """For the worker. To a reader it is all the same if an origin has two."""
        self._numbers = {row: number for number, row in enumerate(zip(*self.fields.values(), strict=True))}

    def as_cells(self, counted: Counter[tuple[int, Origin, int]]) -> cells.Cells:
        return cells.make(
            (quarter, self._number(origin), value, amount)
            for (quarter, origin, value), amount in counted.items()
        )

    def store_new(self) -> None:
        Source.objects.bulk_create(_as_row(number, self[number]) for number in range(self._stored, len(self)))

    def _number(self, origin: Origin) -> int:
        if origin not in self._numbers:
            self._numbers[origin] = len(self)
            for values, value in zip(self.fields.values(), origin, strict=True):
                values.append(value)
        return self._numbers[origin]


def _as_row(number: int, origin: Origin) -> Source:
    ids = {
        "domains": origin.domains.split(),
        "author_id": origin.author or None,
        "key_id": origin.key or None,
    }
    return Source(number=number, repo=origin.repo, client=origin.client, **ids)


class Column:
    """One field of all sources. There are thousands of those, with only a few different values."""

    def __init__(self, values: list[str]) -> None:
        self.values = list(dict.fromkeys(["", *values]))
        codes = {value: code for code, value in enumerate(self.values)}
        self.codes = np.fromiter(map(codes.__getitem__, values), dtype=int, count=len(values))

    def where(self, holds: Callable[[str], bool]) -> NDArray[np.bool_]:
        return np.array([holds(value) for value in self.values])[self.codes]

    def among(self, sources: NDArray[np.bool_]) -> list[str]:
        """The different values of those sources, without the empty one."""
        return [self.values[code] for code in np.flatnonzero(np.bincount(self.codes[sources])) if code]

    def add_up(self, amounts: ArrayLike) -> Counter[str]:
        totals = np.bincount(self.codes, amounts).astype(int).tolist()
        return +Counter(dict(zip(self.values, totals, strict=False)))
