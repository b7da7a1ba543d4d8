"""The regional tables, as the models declare them, so that a new one is moved and erased unasked."""

from dataclasses import dataclass
from functools import cache
from graphlib import TopologicalSorter

from django.apps import apps
from django.conf import settings
from django.db import models

from workspaces.relocation.gates.models import Gate


@dataclass(frozen=True)
class Table:
    name: str
    columns: list[str]
    # Those that point at another row of the same table, which may come in a later batch.
    loops: list[str]
    # Those that hold ids, by which the planner must know a newcomer's size.
    keys: list[str]


@cache
def regional() -> list[Table]:
    """Each comes after those that it points at. The gate is left out, since each region has its own."""
    found = apps.get_models(include_auto_created=True)
    moved = [one for one in found if one._meta.app_label in settings.REGIONAL_APPS and one is not Gate]
    parents = {model: _parents(model) for model in sorted(moved, key=lambda one: one._meta.db_table)}
    return [_table(model) for model in TopologicalSorter(parents).static_order()]


def _parents(model: type[models.Model]) -> list[type[models.Model]]:
    keys = [field for field in model._meta.fields if isinstance(field, models.ForeignKey)]
    return [key.related_model for key in keys if key.related_model is not model]


def _table(model: type[models.Model]) -> Table:
    fields = {f'"{field.column}"': field for field in model._meta.fields}
    return Table(
        model._meta.db_table,
        columns=list(fields),
        loops=[column for column, field in fields.items() if field.related_model is model],
        keys=[column for column in fields if column.endswith('_id"')],
    )
