"""Secrets that were stored before they could be recognised: finding them once, and taking them out."""

from collections.abc import Iterator
from typing import Any

from django.apps import apps
from django.db.models import Model, Q

from memories.actions import access, assess, revisions
from memories.drift import names
from memories.drift.models import Assessment
from memories.models import CONTENT_FIELDS, LIVE, Event, Memory, Reaction
from memories.review import concerns
from memories.review.models import PAIRS, Concern, Reason, SecretScan
from memories.search import corpus_stats, feedback, vector_index
from memories.validation.secrets import redact as redact_text
from workspaces import revocations
from workspaces.errors import Conflict
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

BATCH = 200
TEXT_FIELDS = [field for field in CONTENT_FIELDS if field not in ("kind", "repo", "expires_on")]
MEMORY_FIELDS = [*TEXT_FIELDS, "evidence_url", "branch"]
# Nobody reviews these, so they get at once what they would get if they were written today.
UNREVIEWED = {
    "memories.Search": ["query"],
    "memories.Reaction": ["query"],
    "teamwork.Ticket": ["title", "body"],
    "teamwork.Entry": ["comment"],
}
TABLES = ["memories.Memory", *UNREVIEWED]


def scan_some() -> bool:
    """One batch of the scan that an upgrade asked for. Returns whether there is more."""
    if not SecretScan.objects.exists():
        return False
    with scope.changing():
        for scan in SecretScan.objects.all()[:1]:
            table = scan.table or TABLES[0]
            rows = apps.get_model(table).objects.order_by("pk")
            batch = list((rows.filter(pk__gt=scan.last_id) if scan.last_id else rows)[:BATCH])
            for row in batch:
                _scan(row, table)
            if len(batch) == BATCH:
                SecretScan.objects.update(table=table, last_id=batch[-1].pk)
            elif table != TABLES[-1]:
                SecretScan.objects.update(table=TABLES[TABLES.index(table) + 1], last_id=None)
            else:
                SecretScan.objects.all().delete()
    return True


@scope.changing()
def redact(memory: Memory, *, actor: Actor) -> None:
    """In its text, its history and the notes on it. It is the same memory, and keeps its standing."""
    access.refresh(memory)
    access.require(access.may_change(memory, actor), memory, actor)
    vector_index.hold_off([memory.pk])
    for row, changes, _ in list(_finds(memory)):
        if row is not memory:
            type(row)._default_manager.filter(pk=row.pk).update(**changes)
    for field, value in _redacted(memory, MEMORY_FIELDS)[0].items():
        setattr(memory, field, value)
    memory.fingerprint = memory.make_fingerprint()
    others = Memory.objects.filter(domain_id=memory.domain_id, status__in=LIVE).exclude(pk=memory.pk)
    # Two may have differed in nothing but the secret.
    if memory.is_live and (twin := others.filter(fingerprint=memory.fingerprint).first()):
        revisions.take_out(memory, twin)
    if memory.topic and others.filter(topic=memory.topic).exists():
        memory.topic = ""
    revisions.save_for_another_look(memory)
    memory.vectors.all().delete()
    feedback.index_words(memory)
    corpus_stats.outdate([memory.domain_id])
    # These quote the words in which their two sides differ. The worker judges the new text.
    Concern.objects.filter(Q(memory=memory) | Q(other=memory), reason__in=PAIRS).delete()
    assess.drop(Assessment.objects.filter(Q(memory=memory) | Q(other=memory)))
    memory.name_anchors.exclude(name__in=[one.text for one in names.in_memory(memory)]).delete()
    concerns.close(concerns.open_on(memory, [Reason.SECRET]))
    Event.record(Event.Action.REDACTED, memory, actor=actor)
    revocations.record(
        revocations.Kind.SECRETS, memory.workspace_id, id=memory.pk, using=scope.database().alias
    )


@scope.changing()
def call_harmless(memory: Memory, *, actor: Actor) -> None:
    access.refresh(memory)
    access.require(access.is_steward(memory, actor), memory, actor)
    if not (found := concerns.open_on(memory, [Reason.SECRET])).exists():
        raise Conflict(f"No secret has been found in {memory}.")
    concerns.close(found, dismiss=True)
    Event.record(Event.Action.KEPT, memory, actor=actor)


def preview(memory: Memory) -> list[tuple[dict[str, Any], dict[str, Any]]]:
    """Each different text that holds one, as it is and as it would be."""
    pairs = [
        ({field: getattr(row, field) for field in changes}, changes) for row, changes, _ in _finds(memory)
    ]
    return [pair for place, pair in enumerate(pairs) if pair not in pairs[:place]]


def _scan(row: Any, table: str) -> None:
    if table in UNREVIEWED:
        if changes := _redacted(row, UNREVIEWED[table])[0]:
            type(row).objects.filter(pk=row.pk).update(**changes)
            if isinstance(row, Reaction):
                row.memory.vectors.filter(reaction=row).delete()
                feedback.index_words(row.memory)
    elif finds := list(_finds(row)):
        kinds = ", ".join(dict.fromkeys(kind for *_, some in finds for kind in some))
        place = "Its text" if finds[0][0] is row else "Its history"
        concerns.raise_concern(
            row, Reason.SECRET, [], detail=f"{place} seems to hold a credential ({kinds})."
        )


def _finds(memory: Memory) -> Iterator[tuple[Model, dict[str, Any], list[str]]]:
    notes = [*memory.reactions.exclude(note=""), *memory.carried_away.exclude(note="")]
    places: list[tuple[Model, list[str]]] = [(memory, MEMORY_FIELDS)]
    places += [(one, TEXT_FIELDS) for one in memory.revisions.all()] + [(one, ["note"]) for one in notes]
    for row, fields in places:
        changes, kinds = _redacted(row, fields)
        if changes:
            yield row, changes, kinds


def _redacted(row: Model, fields: list[str]) -> tuple[dict[str, Any], list[str]]:
    kinds: list[str] = []

    def clean(value: Any) -> Any:
        if isinstance(value, list):
            return [clean(one) for one in value]
        if isinstance(value, str):
            value, found = redact_text(value)
            kinds.extend(found)
        return value

    cleaned = {field: clean(getattr(row, field)) for field in fields}
    return {field: value for field, value in cleaned.items() if value != getattr(row, field)}, kinds
