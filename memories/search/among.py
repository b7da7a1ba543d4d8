"""Which memories a search may find. It is applied before any cut."""

from collections.abc import Iterable
from dataclasses import dataclass
from uuid import UUID

from django.db.models import QuerySet

from memories.models import Memory, Status
from workspaces import scope

# Up to this many, it is quicker to look at each than to sift an index's answers for them.
FEW = 5_000


@dataclass(frozen=True)
class Among:
    domains: tuple[UUID, ...]
    # SQL that holds for the `memory_id` of each that may be found, with any percent sign doubled.
    condition: str
    is_few: bool = False

    @classmethod
    def with_status(cls, *statuses: Status, domains: Iterable[UUID] | None = None) -> "Among":
        wanted = ", ".join(f"'{Status(status)}'" for status in statuses)
        # OFFSET keeps this a check on each row that comes, so that an index's order and a LIMIT hold.
        found = f"SELECT FROM memories_memory AS m WHERE m.id = memory_id AND m.status IN ({wanted}) OFFSET 0"
        readable = scope.current().domains
        chosen = readable if domains is None else [domain for domain in domains if domain in readable]
        return cls(tuple(chosen), f"EXISTS ({found})")

    @classmethod
    def filtered(cls, memories: QuerySet[Memory]) -> "Among":
        ids = memories.order_by().values("pk")
        count = ids[: FEW + 1].count()
        if not count:
            return cls((), "FALSE")
        is_few = count <= FEW
        sql = scope.database().ops.compose_sql(*ids.query.get_compiler(ids.db).as_sql())  # type: ignore[attr-defined]
        chosen = sql.replace("%", "%%")
        each = f"EXISTS (SELECT FROM ({chosen}) AS chosen(id) WHERE chosen.id = memory_id OFFSET 0)"
        return cls(tuple(scope.current().domains), f"memory_id IN ({chosen})" if is_few else each, is_few)
