"""A repository's entries in memory, where a sync or a push changes them before they are stored."""

import uuid
from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from memories.models import Entry, Repository
from memories.review.drift import paths
from workspaces import scope

DELETED_AT_ONCE = 5_000


class State(NamedTuple):
    """An `Entry` without the weight of a model, of which there may be 100,000."""

    blob: str = ""
    sketch: str = ""
    pushed_at: datetime | None = None
    gone_at: datetime | None = None
    gone_in: str = ""
    moved_to: str = ""
    is_guess: bool = False


class Tree:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        rows = repository.entries.values_list("path", *State._fields)
        self._stored = {row[0]: State(*row[1:]) for row in rows}
        self.states = dict(self._stored)

    def has(self, path: str) -> bool:
        return path in self.states and not self.states[path].gone_at

    def present(self) -> set[str]:
        return {path for path, state in self.states.items() if not state.gone_at}

    def is_new(self, path: str) -> bool:
        """It is here, and was not when the tree was read."""
        return self.has(path) and (path not in self._stored or bool(self._stored[path].gone_at))

    def has_lately_gone(self, path: str) -> bool:
        """Now, or by a push since the last full listing."""
        stored = self._stored.get(path, State())
        return not self.has(path) and (not stored.gone_at or bool(stored.pushed_at))

    def remove(
        self,
        path: str,
        commit: str,
        moved_to: str = "",
        *,
        is_guess: bool = False,
        pushed_at: datetime | None = None,
    ) -> None:
        """Better news of a path that is gone already changes where it went, and not when."""
        state = self.states.get(path, State())
        if not state.gone_at:
            state = state._replace(gone_at=timezone.now(), gone_in=commit)
        self.states[path] = state._replace(moved_to=moved_to, is_guess=is_guess, pushed_at=pushed_at)

    def follow_moves(self) -> None:
        """What moved to a path that has moved on now points at the end of the chain."""
        for path, state in self.states.items():
            seen = {path}
            while (step := self.states.get(state.moved_to)) and step.moved_to and step.moved_to not in seen:
                seen.add(state.moved_to)
                state = state._replace(moved_to=step.moved_to, is_guess=state.is_guess or step.is_guess)
                self.states[path] = state

    def save(self) -> set[str]:
        """Returns the names of the paths about which there is news."""
        changed = {path for path, state in self.states.items() if state != self._stored.get(path)}
        replaced = [path for path in changed if path in self._stored]
        for start in range(0, len(replaced), DELETED_AT_ONCE):
            entries_at(self.repository, replaced[start : start + DELETED_AT_ONCE]).delete()
        self._insert(changed)
        # That a file has been sketched says nothing new about it.
        news = changed - {path for path in replaced if _bare(self.states[path]) == _bare(self._stored[path])}
        pointing_there = {path for path, state in self.states.items() if state.moved_to in news}
        return set(map(paths.name_of, news | pointing_there))

    def _insert(self, changed: set[str]) -> None:
        # COPY, since a first sync brings every file and `bulk_create` takes several times as long.
        columns = ", ".join(["id", "workspace_id", "repository_id", "path", "name", *State._fields])
        owners = (scope.workspace_id(), self.repository.pk)
        statement = f"COPY {Entry._meta.db_table} ({columns}) FROM STDIN"
        with scope.writable().cursor() as cursor, cursor.copy(statement) as copy:
            for path in changed:
                copy.write_row((uuid.uuid4(), *owners, path, paths.name_of(path), *self.states[path]))


def entries_at(repository: Repository, wanted: Collection[str]) -> QuerySet[Entry]:
    # The names are what the index starts with.
    return repository.entries.filter(name__in=set(map(paths.name_of, wanted)), path__in=wanted)


def _bare(state: State) -> State:
    return state._replace(sketch="")
