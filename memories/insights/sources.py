"""The numbers that stand for origins in cells."""

from collections import Counter

from memories.insights import cells
from memories.insights.counting import Origin
from memories.insights.models import Source


class Sources:
    def __init__(self) -> None:
        rows = Source.objects.order_by("number").values_list(*Origin._fields)
        self.numbers = {Origin(tuple(domains), *rest): number for number, (domains, *rest) in enumerate(rows)}
        self._stored = len(self.numbers)

    def as_cells(self, counted: Counter[tuple[int, Origin, int]]) -> cells.Cells:
        """An origin that is new gets the next number."""
        return cells.make(
            (quarter, self.numbers.setdefault(origin, len(self.numbers)), value, amount)
            for (quarter, origin, value), amount in counted.items()
        )

    def store_new(self) -> None:
        Source.objects.bulk_create(
            Source(number=number, **origin._asdict() | {"domains": list(origin.domains)})
            for origin, number in self.numbers.items()
            if number >= self._stored
        )
