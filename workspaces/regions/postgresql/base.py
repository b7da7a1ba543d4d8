"""Django's PostgreSQL backend, made to say which database is away and not to wait for it over and over."""

import time
from functools import cached_property
from typing import Any

import psycopg
from django.db.backends.postgresql import base
from django.db.utils import DatabaseErrorWrapper

from workspaces.regions import outages

REST_SECONDS = 10

# Until when each database that kept a connection waiting is taken to be away.
_silent_until: dict[str, float] = {}


class Errors(DatabaseErrorWrapper):
    wrapper: base.DatabaseWrapper

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> None:
        if outages.is_outage(error):
            self.wrapper.errors_occurred = True
            raise outages.DatabaseAway(self.wrapper.alias, error) from error
        super().__exit__(kind, error, traceback)


class DatabaseWrapper(base.DatabaseWrapper):
    @cached_property
    def wrap_database_errors(self) -> Errors:
        return Errors(self)

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        """Otherwise a silent region's requests would take up every thread, and stall the other regions."""
        if self.alias in _silent_until:
            if time.monotonic() < _silent_until.get(self.alias, 0):
                raise psycopg.OperationalError("it did not answer a moment ago")
            self._rest()  # One thread finds out for all.
        try:
            connection = super().get_new_connection(conn_params)
        except psycopg.errors.ConnectionTimeout:
            self._rest()
            raise
        _silent_until.pop(self.alias, None)
        return connection

    def _rest(self) -> None:
        _silent_until[self.alias] = time.monotonic() + REST_SECONDS
