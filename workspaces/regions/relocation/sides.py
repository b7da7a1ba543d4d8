"""A workspace's tables in one region, as a move or a deletion works on them.

All such work is fenced. Its transaction holds the gate's row and does nothing unless the gate is as its own
stage set it, so a worker that was overtaken, however long ago, cannot do harm.
"""

import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from graphlib import TopologicalSorter
from typing import Any
from uuid import UUID

from django.apps import apps
from django.conf import settings
from django.db import models, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import QuerySet

from workspaces.adapter import get_adapter
from workspaces.models import Workspace
from workspaces.regions.relocation.gates.models import Gate
from workspaces.tenancy import gate, regions, scope
from workspaces.tenancy.actors import Actor

SET_GATE = """
    INSERT INTO gates_gate AS gate (id, workspace_id, state, epoch, set_at, passes_done, rows_done)
    VALUES (gen_random_uuid(), %(workspace)s, %(state)s, %(epoch)s, now(), 0, 0)
    ON CONFLICT (workspace_id) DO UPDATE SET state = excluded.state, epoch = excluded.epoch, set_at = now(),
        passes_done = 0, last_id = NULL, rows_done = 0
    WHERE gate.epoch < excluded.epoch
"""
TRY_LOCK = "SELECT pg_try_advisory_xact_lock(hashtextextended(%(name)s, 0))"
BEFORE_ALL = UUID(int=0)


@dataclass(frozen=True)
class Table:
    """Read from its model, so that a new one is moved and erased unasked."""

    name: str
    columns: list[str]
    # Those that point at another row of the same table, which may come in a later batch.
    loops: list[str]
    # Those that hold ids, by which the planner must know a newcomer's size.
    keys: list[str]


@cache
def regional() -> list[Table]:
    """Each comes after those that it points at. Each region has its own gate and held webhooks."""
    found = apps.get_models(include_auto_created=True)
    moved = [one for one in found if one._meta.app_label in settings.REGIONAL_APPS - {"gates"}]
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


class Overtaken(Exception):
    """The gate has been set by a later stage."""


@dataclass(frozen=True)
class Batch:
    rows: int
    # Where the next batch of the pass starts; None after the last.
    last_id: UUID | None


# Goes over one table, a batch at each call, from after the given id.
Pass = Callable[[UUID], Batch]


@dataclass(frozen=True)
class Side:
    workspace: Workspace
    region: str
    # The gate as the present stage wants it.
    state: gate.State
    epoch: int

    @property
    def database(self) -> BaseDatabaseWrapper:
        return regions.connection(regions.get(self.region))

    def execute(self, sql: str, **values: Any) -> list[Any]:
        with self.database.cursor() as cursor:
            cursor.execute(sql, values | {"workspace": self.workspace.pk})
            return cursor.fetchall() if cursor.description else []

    def set_gate(self) -> None:
        self.execute(SET_GATE, state=self.state.value, epoch=self.epoch)
        self.confirm()

    def confirm(self) -> None:
        if not self.is_set():
            raise Overtaken

    def is_set(self) -> bool:
        return self._gate().exists()

    def found_gate(self) -> Gate | None:
        """As it is, whichever stage set it."""
        return Gate._base_manager.using(self.database.alias).filter(workspace_id=self.workspace.pk).first()

    def has_done(self, rows: int) -> bool:
        """Whether the gate is as this stage set it, and that many rows have been done since."""
        return self._gate().filter(rows_done__gte=rows).exists()

    def start_over(self) -> None:
        self._gate().update(passes_done=0, last_id=None)

    def is_clear(self, seconds: float) -> bool:
        """Whether the writes that passed before the gate closed end within this time."""
        deadline = time.monotonic() + seconds
        while not gate.is_clear(self.database, self.workspace.pk):
            if time.monotonic() > deadline:
                return False
            time.sleep(0.02)
        return True

    @contextmanager
    def fenced(self) -> Iterator[Gate]:
        with transaction.atomic(using=self.database.alias):
            if (held := self._gate().select_for_update().first()) is None:
                raise Overtaken
            yield held

    def step(self, passes: Sequence[Pass]) -> tuple[int, bool]:
        """Does the next batch. Returns the rows done since the gate was set, and whether that was all."""
        with self.fenced() as held:
            if held.passes_done < len(passes):
                batch = passes[held.passes_done](held.last_id or BEFORE_ALL)
                held.passes_done += batch.last_id is None
                held.rows_done += batch.rows
                self._gate().update(
                    passes_done=held.passes_done, rows_done=held.rows_done, last_id=batch.last_id
                )
            return held.rows_done, held.passes_done >= len(passes)

    def update_indexes(self) -> None:
        with scope.enter(Actor.system(gate.as_if_in(self.region, self.workspace))):
            get_adapter().update_indexes()

    def is_one_with(self, other: "Side") -> bool:
        """Two addresses may lead to one database, where erasing the one side would erase the other."""
        name = str(uuid.uuid4())
        with transaction.atomic(using=self.database.alias):
            self.execute(TRY_LOCK, name=name)
            return self.database.alias == other.database.alias or not other.execute(TRY_LOCK, name=name)[0][0]

    def _gate(self) -> QuerySet[Gate]:
        gates = Gate._base_manager.using(self.database.alias)
        return gates.filter(workspace_id=self.workspace.pk, state=self.state, epoch=self.epoch)
