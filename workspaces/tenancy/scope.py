"""One scope picks the database, the tenant and the readable domains for every regional query."""

import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, ClassVar, Self

from django.conf import settings
from django.db import OperationalError, models, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from psycopg.errors import LockNotAvailable

from workspaces import log_context
from workspaces.tenancy import gate, regions, sharing
from workspaces.tenancy.actors import Actor

TAKE_TURN = "SELECT pg_advisory_xact_lock(hashtextextended(%(name)s, 0))"
# Long enough for a crowd of small changes, which take milliseconds each.
TAKE_TURN_SOON = f"SET LOCAL lock_timeout = '1s'; {TAKE_TURN}; SET LOCAL lock_timeout TO DEFAULT"

_actor: ContextVar[Actor] = ContextVar("actor")
_writing: ContextVar[uuid.UUID | None] = ContextVar("writing", default=None)


class ScopeError(RuntimeError):
    pass


@contextmanager
def enter(actor: Actor) -> Iterator[Actor]:
    log_context.current().workspace = actor.workspace.pk
    token = _actor.set(actor)
    try:
        yield actor
    finally:
        _actor.reset(token)


def current() -> Actor:
    try:
        return _actor.get()
    except LookupError:
        raise ScopeError("Regional data is only reached inside workspaces.tenancy.scope.enter().") from None


def workspace_id() -> uuid.UUID:
    return current().workspace.pk


def region() -> regions.Region:
    return regions.get(gate.region_of(current().workspace))


def database() -> BaseDatabaseWrapper:
    return regions.connection(region())


@contextmanager
def writing() -> Iterator[None]:
    """The one gate of every regional write: a transaction on the workspace's own database.

    It raises `gate.Closed` while the workspace is being moved.
    """
    has_passed, connection = _writing.get() == workspace_id(), database()
    with transaction.atomic(using=connection.alias):
        # Reset before the commit, since what runs on commit must pass the gate anew.
        token = _writing.set(workspace_id())
        try:
            if not has_passed:
                gate.pass_through(connection, workspace_id())
            yield
        finally:
            _writing.reset(token)


def writable() -> BaseDatabaseWrapper:
    """`database` for a statement that writes."""
    if _writing.get() != workspace_id():
        raise ScopeError("Regional data is only written inside workspaces.tenancy.scope.writing().")
    return database()


@contextmanager
def changing() -> Iterator[None]:
    """`writing` for changes to what exists. They are short and rare, so a workspace takes them in turn."""
    with writing():
        take_turn(str(workspace_id()))
        yield


def take_turn(name: str) -> None:
    """Waits for the writers that took a turn of this name before. It lasts until the commit."""
    with sharing.waiting(workspace_id()) as may_wait, writable().cursor() as cursor:
        try:
            cursor.execute(TAKE_TURN if may_wait else TAKE_TURN_SOON, {"name": name})
        except OperationalError as error:
            if isinstance(error.__cause__, LockNotAvailable):
                raise sharing.Busy("This workspace is busy with other changes.") from None
            raise


class FromScope(models.Expression):
    """Ids read when the query runs, so that a queryset built earlier cannot carry another scope's."""

    output_field = models.UUIDField()

    def __init__(self, read: Callable[[], Iterable[uuid.UUID]]) -> None:
        super().__init__()
        self.read = read

    def as_sql(self, compiler: Any, connection: BaseDatabaseWrapper) -> tuple[str, tuple[Any, ...]]:
        ids = tuple(self.read())
        return ", ".join(["%s"] * len(ids)) or "NULL", ids


class WorkspaceManager(models.Manager[Any]):
    def get_queryset(self) -> models.QuerySet[Any]:
        return super().get_queryset().filter(workspace_id=FromScope(lambda: [workspace_id()]))


class DomainManager(WorkspaceManager):
    def get_queryset(self) -> models.QuerySet[Any]:
        return super().get_queryset().filter(domain_id__in=FromScope(lambda: current().domains))


class Regional(models.Model):
    """A row that holds or derives from content. No foreign key crosses to the control plane."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    workspace_id = models.UUIDField(default=workspace_id, editable=False, db_index=True)

    objects: ClassVar[models.Manager[Self]] = WorkspaceManager()

    class Meta:
        abstract = True


class InDomain(Regional):
    domain_id = models.UUIDField()

    objects: ClassVar[models.Manager[Self]] = DomainManager()

    class Meta:
        abstract = True


class PlaneRouter:
    def db_for_read(self, model: type[models.Model], **hints: Any) -> str:
        return database().alias if model._meta.app_label in settings.REGIONAL_APPS else "default"

    def db_for_write(self, model: type[models.Model], **hints: Any) -> str:
        return writable().alias if model._meta.app_label in settings.REGIONAL_APPS else "default"

    def allow_migrate(self, db: str, app_label: str, **hints: Any) -> bool:
        if app_label in settings.REGIONAL_APPS:
            # The control database may become the region "default" later, and its migrations run only once.
            return db != "default" or settings.CONTROL_HAS_CONTENT_TABLES
        return db == "default"
