"""Many plain new lessons at once: the same rows as `learning` writes one by one, in a few statements."""

from collections.abc import Iterable
from itertools import chain

from django.db import models

from memories.models import Event, Memory, Revision, Terms, signature
from memories.models.memory import LIVE
from memories.search import sql, words
from workspaces import direct, scope
from workspaces.actors import Actor


def insert_all(memories: list[Memory], *, actor: Actor) -> list[Memory]:
    """Returns each, or in its place the one that says the same already. Call it inside `scope.changing()`."""
    live = Memory.objects.filter(domain_id__in={one.domain_id for one in memories}, status__in=LIVE)
    twins = live.filter(fingerprint__in=[one.fingerprint for one in memories])
    known = {(one.domain_id, one.fingerprint): one for one in twins}
    kept = [known.setdefault((one.domain_id, one.fingerprint), one) for one in memories]
    new = [one for one, twin in zip(memories, kept, strict=True) if one is twin]
    signed = signature(actor)
    words.make_room_for_many()
    copy(new)
    copy([first_revision(one, signed) for one in new])
    copy(map(_terms, new))
    copy([_learned(one, signed | {"is_import": actor.is_importing}) for one in new])
    return kept


def first_revision(memory: Memory, signed: dict[str, object]) -> Revision:
    place = {"memory_id": memory.pk, "domain_id": memory.domain_id}
    return Revision(number=1, state=Revision.State.CURRENT.value, **place, **memory.content, **signed)


def _terms(memory: Memory) -> Terms:
    row = words.terms_row(memory)
    # A literal is copied in several times as fast as a list.
    row.hashes = sql.array(row.hashes)
    return row


def _learned(memory: Memory, signed: dict[str, object]) -> Event:
    place = {"memory_id": memory.pk, "short_id": memory.short_id, "domain_id": memory.domain_id}
    return Event(action=Event.Action.LEARNED.value, **place, **signed)


def copy(rows: Iterable[models.Model]) -> None:
    """`bulk_create` spends longer on preparing a row than PostgreSQL does on storing it."""
    rows = iter(rows)
    if (first := next(rows, None)) is None:
        return
    database, model = scope.writable(), type(first)
    names, statement = (
        direct.names(model),
        f"COPY {model._meta.db_table} ({direct.columns(model)}) FROM STDIN",
    )
    with database.wrap_database_errors, database.cursor() as cursor, cursor.copy(statement) as stream:
        for row in chain([first], rows):
            stream.write_row([getattr(row, name) for name in names])
            row._state.adding, row._state.db = False, database.alias
