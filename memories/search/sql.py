"""The few queries of a search are written by hand: building them with the ORM takes longer than running them.

They bypass the scope's managers, so each names the domains that it may read.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from workspaces import scope


def rows(sql: str, values: Sequence[Any] | Mapping[str, Any] | None = None) -> list[tuple[Any, ...]]:
    """Those of the last statement. Any before it are `SET LOCAL`, which then holds for that one alone."""
    with scope.database().cursor() as cursor:
        cursor.execute(sql, values)
        while cursor.nextset():
            pass
        return cursor.fetchall() if cursor.description else []


def array(numbers: Any) -> str:
    """As a literal, which is several times as quick as adapting a list."""
    return "{" + ",".join(map(str, numbers)) + "}"
