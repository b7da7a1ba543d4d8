"""The few queries of a search are written by hand: building them with the ORM takes longer than running them.

They bypass the scope's managers, so each names the domains that it may read.
"""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from workspaces.tenancy import raw_sql, scope

Row = TypeVar("Row", bound=scope.InDomain)
Values = Sequence[Any] | Mapping[str, Any] | None


def rows(sql: str, values: Values = None) -> list[Any]:
    """Those of the last statement that gives any."""
    found: list[Any] = []
    with scope.database().cursor() as cursor:
        cursor.execute(sql, values)
        for _ in cursor.results():
            found = cursor.fetchall() if cursor.description else found
    return found


def select(sql: str, values: Values = None) -> list[Any]:
    """For a query after some `SET LOCAL`, which hold for it alone, also inside a longer transaction."""
    if scope.database().in_atomic_block:
        sql = f"SAVEPOINT searching; {sql}; ROLLBACK TO searching; RELEASE searching"
    return rows(sql, values)


def fetch(model: type[Row], condition: str, *values: Any) -> list[Row]:
    """Only from the domains that the scope may read."""
    readable = f"domain_id = ANY(%s::uuid[]) AND {condition}"
    return raw_sql.fetch(model, scope.database().alias, readable, [array(scope.current().domains), *values])


def array(numbers: Any) -> str:
    """As a literal, which is several times as quick as adapting a list."""
    return "{" + ",".join(map(str, numbers)) + "}"
