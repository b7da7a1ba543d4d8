"""Keeps the vectors in step with the memories. Encoding is slow, so no lock is held meanwhile."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

import numpy as np
from django.db.models import BinaryField, F, Func, Value

from memories.embeddings.base import Embedding, Encoder, Window
from memories.models import Memory, Reaction, Verdict
from memories.search import sql
from memories.search.models import Terms, Vector
from memories.validation.drafts import MOST_SYMPTOMS
from workspaces.tenancy import gate, scope

# halfvec_send puts two 2-byte numbers before each vector.
HEADER = 2
SYMPTOMS = re.compile(r"^[#* ]{0,6}Symptoms[:* ]{0,4}\n\n?((?:[-*] .+\n?)+)", re.MULTILINE)
OWN = """
    SELECT memory_id, string_agg(halfvec_send(embedding), '' ORDER BY chunk) FROM memories_vector
    WHERE memory_id = ANY(%s::uuid[]) AND domain_id = ANY(%s::uuid[]) AND model = %s AND chunk IS NOT NULL
    GROUP BY memory_id
"""


@dataclass(frozen=True)
class Wanted:
    memory: Memory
    window: Window
    chunk: int | None = None
    reaction_id: UUID | None = None


def windows(memory: Memory, encoder: Encoder) -> list[Window]:
    """Its text, and then each symptom alone, which is how someone who meets it would ask."""
    listed = SYMPTOMS.search(memory.body)
    symptoms = [line.lstrip("-* ") for line in listed[1].splitlines()[:MOST_SYMPTOMS]] if listed else []
    text = encoder.windows(memory.title, f"{memory.body}\n{memory.why}".strip())
    return text + [encoder.query_windows(one)[0] for one in symptoms if one]


def encode_opening(memory: Memory, encoder: Encoder) -> Embedding:
    """Enough to be found by meaning, and all that a writer should wait for."""
    (opening,) = encoder.encode(windows(memory, encoder)[:1])
    # The memory is stored by now, and the worker adds this vector once a move is over.
    with suppress(gate.Closed), scope.writing():
        if _unchanged([memory]):
            Vector.objects.bulk_create([_row(Wanted(memory, [], 0), opening, encoder)], ignore_conflicts=True)
    return opening


def encode_all(memories: list[Memory], encoder: Encoder) -> int:
    """Adds the vectors that they lack, drops any other model's, and returns how many are now complete."""
    teaching = _teaching(memories)
    wanted = list(_missing(memories, teaching, encoder))
    made = []
    for are_queries in (False, True):
        some = [one for one in wanted if (one.chunk is None) == are_queries]
        encoded = encoder.encode_each([one.window for one in some], are_queries=are_queries)
        # A stretch that is refused stays findable by its words, and is tried again when the text changes.
        pairs = zip(some, encoded, strict=True)
        made += [_row(one, embedding, encoder) for one, embedding in pairs if embedding is not None]
    with scope.writing():
        same = _unchanged(memories)
        same &= {pk for pk, taught_by in _teaching(memories).items() if taught_by == teaching.get(pk)}
        Vector.objects.filter(memory__in=same).exclude(model=encoder.name).delete()
        Vector.objects.bulk_create([row for row in made if row.memory_id in same], ignore_conflicts=True)
        return Memory.objects.filter(pk__in=same).update(encoded_with=encoder.name)


def hold_off(memory_ids: Iterable[UUID]) -> None:
    """Until the transaction ends, the worker adds no vector to these, which a change would overlook."""
    list(Memory.objects.select_for_update(no_key=True).filter(pk__in=memory_ids).values_list("pk"))


def stored(memories: list[Memory], model: str) -> dict[UUID, Embedding]:
    """For each that has any, those of its own text, in order."""
    values = [sql.array(one.pk for one in memories), sql.array(scope.current().domains), model]
    return {pk: unpack(data) for pk, data in sql.rows(OWN, values)}


def packed() -> Func:
    return Func(F("embedding"), function="halfvec_send", output_field=BinaryField())


def unpack(data: bytes) -> Embedding:
    """Vectors as `halfvec_send` gives them, one after another. Parsing their text is fifty times slower."""
    size = int.from_bytes(data[:2])
    return np.frombuffer(data, ">f2").reshape(-1, HEADER + size)[:, HEADER:].astype(np.float32)


def literal(embedding: Embedding) -> str:
    """As precise as a halfvec is."""
    return ("[" + ",".join(["%.5g"] * len(embedding)) + "]") % tuple(embedding.tolist())


def _missing(memories: list[Memory], teaching: dict[UUID, list[UUID]], encoder: Encoder) -> Iterator[Wanted]:
    there = Vector.objects.filter(memory__in=memories, model=encoder.name)
    known = set(there.values_list("memory", "chunk", "reaction"))
    by_id = {memory.pk: memory for memory in memories}
    for memory in memories:
        for chunk, window in enumerate(windows(memory, encoder)):
            if (memory.pk, chunk, None) not in known:
                yield Wanted(memory, window, chunk)
    teachers = [pk for taught_by in teaching.values() for pk in taught_by]
    for reaction in Reaction.objects.filter(pk__in=teachers, verdict=Verdict.HELPED):
        if (reaction.memory_id, None, reaction.pk) not in known:
            yield Wanted(
                by_id[reaction.memory_id], encoder.query_windows(reaction.query)[0], None, reaction.pk
            )


def _teaching(memories: list[Memory]) -> dict[UUID, list[UUID]]:
    return dict(Terms.objects.filter(memory__in=memories).values_list("memory", "taught_by"))


def _unchanged(memories: list[Memory]) -> set[UUID]:
    """Locks them. One that someone is changing is left for later, since waiting could deadlock."""
    locked = Memory.objects.select_for_update(no_key=True, skip_locked=True)
    now = locked.filter(pk__in=[one.pk for one in memories]).values_list("pk", "fingerprint", "domain_id")
    return {pk for pk, *_ in set(now) & {(one.pk, one.fingerprint, one.domain_id) for one in memories}}


def _row(wanted: Wanted, embedding: Embedding, encoder: Encoder) -> Vector:
    return Vector(
        memory_id=wanted.memory.pk,
        domain_id=wanted.memory.domain_id,
        model=encoder.name,
        chunk=wanted.chunk,
        reaction_id=wanted.reaction_id,
        embedding=Value(literal(embedding)),
    )
