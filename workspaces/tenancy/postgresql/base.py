"""Django's PostgreSQL backend, made to say which database is away and not to wait for it over and over."""

from functools import cached_property
from typing import Any

import psycopg
from django.db.backends.postgresql import base
from django.db.utils import DatabaseErrorWrapper

from workspaces.tenancy import outages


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
        if not outages.may_try(self.alias):
            raise psycopg.OperationalError("it did not answer a moment ago")
        try:
            connection = super().get_new_connection(conn_params)
        except psycopg.errors.ConnectionTimeout:
            outages.note(self.alias)
            raise
        outages.forget(self.alias)
        return connection
