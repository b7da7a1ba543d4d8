"""An import's items and origins, to and from the database in bulk.

The ORM spends longer on such a row than the bulk route does on a whole memory.
"""

import json
from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet

from memories.search import sql
from memories.transfer.models import File, Item, Origin
from workspaces.tenancy import raw_sql, scope


def store(rows: Sequence[Item] | Sequence[Origin], changing: Sequence[str] = ()) -> None:
    """New ones whole, and of those that are there already the columns in `changing`."""
    if not rows:
        return
    model, database = type(rows[0]), scope.writable()
    table, names = model._meta.db_table, raw_sql.names(model)
    changes = ", ".join(f'"{name}" = EXCLUDED."{name}"' for name in changing)
    conflict = f"ON CONFLICT (id) DO UPDATE SET {changes}" if changing else ""
    sql.rows(f"INSERT INTO {table} SELECT * FROM {_given(table)} {conflict}", [_as_json(rows, names)])
    for row in rows:
        row._state.adding, row._state.db = False, database.alias


def update(items: Sequence[Item], *columns: str) -> None:
    if items:
        scope.writable()
        table, changes = Item._meta.db_table, ", ".join(f'"{name}" = given."{name}"' for name in columns)
        statement = (
            f"UPDATE {table} AS item SET {changes} FROM {_given(table)} AS given WHERE item.id = given.id"
        )
        # The list of ids keeps the planner, which has no statistics on a new import, to the primary key.
        values = [_as_json(items, ("id", *columns)), sql.array(item.pk for item in items)]
        sql.rows(f"{statement} AND item.id = ANY(%s::uuid[])", values)


def load(items: QuerySet[Item]) -> list[Item]:
    """With their files and origins. `select_related` would build the same file anew for each."""
    found = list(items)
    files = File.objects.defer("data").in_bulk({item.file_id for item in found})
    origins = Origin._base_manager.in_bulk({item.origin_id for item in found} - {None})
    for item in found:
        item._state.fields_cache |= {"file": files[item.file_id], "origin": origins.get(item.origin_id)}
    return found


def _given(table: str) -> str:
    return f"json_populate_recordset(NULL::{table}, %s::json)"


def _as_json(rows: Sequence[Any], names: Sequence[str]) -> str:
    return json.dumps([{name: row[name] for name in names} for row in map(vars, rows)], default=str)
