"""Rows to instances and back by hand, for the few queries that every call of every agent makes.

Building a queryset takes several times as long as PostgreSQL takes to answer these. It suits models whose
fields the driver converts by itself; `fetch` also takes a JSONField.
"""

import json
from collections.abc import Sequence
from functools import cache
from typing import Any, TypeVar

from django.db import connections, models

Model = TypeVar("Model", bound=models.Model)


@cache
def names(model: type[models.Model]) -> tuple[str, ...]:
    return tuple(field.attname for field in model._meta.fields)


@cache
def columns(model: type[models.Model], table: str = "") -> str:
    return ", ".join(f'{table}{"." * bool(table)}"{name}"' for name in names(model))


def fetch(model: type[Model], database: str, condition: str, values: Sequence[Any]) -> list[Model]:
    """No manager has a say, so the condition itself must keep to what the caller may read."""
    with connections[database].cursor() as cursor:
        cursor.execute(f"SELECT {columns(model)} FROM {model._meta.db_table} WHERE {condition}", values)
        found = [model.from_db(database, names(model), row) for row in cursor.fetchall()]
    for name in _json_fields(model):
        for instance in found:
            vars(instance)[name] = json.loads(vars(instance)[name] or "null")
    return found


@cache
def _json_fields(model: type[models.Model]) -> list[str]:
    return [field.attname for field in model._meta.fields if isinstance(field, models.JSONField)]


def split(row: Sequence[Any], database: str, *kinds: type[models.Model]) -> list[Any]:
    """A joined row as an instance of each kind, or None where an outer join found none; then what is left."""
    instances = []
    for kind in kinds:
        own, row = row[: len(names(kind))], row[len(names(kind)) :]
        is_there = any(value is not None for value in own)
        instances.append(kind.from_db(database, names(kind), own) if is_there else None)
    return [*instances, *row]


def insertion(rows: Sequence[models.Model]) -> tuple[str, list[Any]]:
    """The statement that stores these new instances of one model, and its values."""
    model = type(rows[0])
    places = ", ".join([f"({', '.join(['%s'] * len(names(model)))})"] * len(rows))
    values = [getattr(row, name) for row in rows for name in names(model)]
    return f"INSERT INTO {model._meta.db_table} ({columns(model)}) VALUES {places};", values
