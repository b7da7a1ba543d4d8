"""The names that memories give: what `lore sync` is asked about them, and the warnings from its answers."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

from memories.client.names import MOST_DEFINITIONS
from memories.client.sources import package_key
from memories.drift import names, paths
from memories.drift.models import NameAnchor
from memories.drift.survey import Finding, Survey, memories_of
from memories.drift.sync import as_list, object_id
from memories.models import Memory
from memories.repositories.models import Repository
from memories.review.models import Reason
from memories.validation.secrets import redact
from workspaces.errors import Invalid
from workspaces.tenancy import scope

State = NameAnchor.State
COMMIT = re.compile(r"[0-9a-f]{7,64}")
# Anchors that agree in these are asked about once.
KEY = ("kind", "name", "since", "state")
FOUND = ("witness", "files", "gone_in", "new_name")
NOUNS = {"script": "The script ", "target": "The target ", "package": "The dependency ", "flag": "The flag "}


def update(surveys: list[Survey]) -> dict[Memory, list[NameAnchor]]:
    """Gives each memory an anchor for each name in its present text."""
    anchors: dict[Memory, list[NameAnchor]] = {}
    dropped: list[NameAnchor] = []
    for surveyed in surveys:
        memory, repository = surveyed.memory, surveyed.repository
        held = {(one.repository_id, one.kind, one.name): one for one in memory.name_anchors.all()}
        anchors[memory] = [
            held.pop((repository.pk, *name), None) or _new(memory, repository, *name)
            for name in (names.in_memory(memory) if repository else [])
            if repository
        ]
        dropped += held.values()
    if dropped:
        NameAnchor.objects.filter(pk__in=[one.pk for one in dropped]).delete()
    NameAnchor.objects.bulk_create(one for some in anchors.values() for one in some if one._state.adding)
    return anchors


def _new(memory: Memory, repository: Repository, kind: str, name: str) -> NameAnchor:
    is_first_text = memory.evidence_from == 1 and COMMIT.fullmatch(memory.commit)
    # An old commit's code was found in the tree when it was imported, so its names are watched from there.
    since = memory.commit if is_first_text and not memory.is_of_a_commit else repository.commit
    place = {"memory": memory, "domain_id": memory.domain_id, "repository": repository}
    return NameAnchor(**place, kind=kind, name=name, since=since)


def findings(memory: Memory, anchors: list[NameAnchor]) -> Iterator[Finding]:
    # `redis` may be a dependency or a variable, and is gone only when it is neither.
    readings = defaultdict(list)
    for anchor in anchors:
        readings[package_key(anchor.name), anchor.kind in ("script", "target") and anchor.kind].append(anchor)
    for same in readings.values():
        gone = next((one for one in same if one.state == State.GONE), None)
        if gone is None or any(_is_alive(one) for one in same):
            continue
        if not knows_of_change(memory, gone.name, gone.new_name):
            data = {"name": gone.name, "new_name": gone.new_name, "commit": gone.gone_in}
            yield Finding(Reason.NAME_GONE, [gone.name, gone.gone_in], _detail(gone), data)


def _is_alive(anchor: NameAnchor) -> bool:
    """A word that is no longer defined is too faint a trace to speak against another reading."""
    return anchor.state == State.PRESENT and (anchor.kind != "word" or bool(anchor.files))


def knows_of_change(memory: Memory, name: str, new_name: str) -> bool:
    """It says that the name has gone, or gives the new one as well."""
    has_both = new_name in {one.text for one in names.in_memory(memory)}
    return has_both or names.tells_of_removal(memory, name)


def described(kind: str, name: str) -> str:
    return f"{NOUNS.get(kind, '')}`{name}`"


def _detail(gone: NameAnchor) -> str:
    if not gone.gone_in:
        return f"{described(gone.kind, gone.name)} is no longer in the code."
    fate = f"renamed to `{gone.new_name}`" if gone.new_name else "removed"
    return f"{described(gone.kind, gone.name)} was {fate} in {gone.gone_in[:7]}."


def questions(repository: Repository) -> list[dict[str, Any]]:
    behind = _of(repository).exclude(since=repository.listed_commit, state__in=State.values[1:])
    return list(behind.order_by(*KEY).distinct(*KEY).values(*KEY, "witness", "files"))


def record(repository: Repository, answers: Any) -> None:
    sent = dict(map(_read, as_list(answers, "names")))
    checked, changed, affected = [], [], set()
    for row in _of(repository).order_by().values("pk", "memory", *KEY, *FOUND) if sent else []:
        if (found := sent.get(tuple(row[field] for field in KEY))) is None:
            continue
        checked.append(row["pk"])
        if row["state"] == found["state"] == State.GONE or found.items() <= row.items():
            continue
        changed.append({"id": str(row["pk"]), **found})
        if State.GONE in (row["state"], found["state"]):
            affected.add(row["memory"])
    # Two statements, since the workspace's other changes wait for them.
    table = NameAnchor._meta.db_table
    with scope.writable().cursor() as cursor:
        cursor.execute(
            f"UPDATE {table} SET since = %s WHERE id = ANY(%s)", [repository.listed_commit, checked]
        )
        cursor.execute(
            f"""
            UPDATE {table} AS anchor SET {", ".join(f"{field} = sent.{field}" for field in ("state", *FOUND))}
            FROM jsonb_populate_recordset(NULL::{table}, %s::jsonb) AS sent WHERE anchor.id = sent.id
            """,
            [json.dumps(changed)],
        )
    Memory.objects.filter(pk__in=affected).update(is_anchored=False)


def plain_name(value: Any) -> str:
    """Whoever can push chooses a new name, and warnings put it before agents."""
    return value if isinstance(value, str) and names.FORMAT.fullmatch(value) and not redact(value)[1] else ""


def _read(answer: Any) -> tuple[tuple[Any, ...], dict[str, Any]]:
    key = (
        [answer.get(field) for field in ("kind", "name", "since", "was")] if isinstance(answer, dict) else [0]
    )
    if (
        not all(isinstance(one, str) and one.isprintable() for one in key)
        or answer.get("state") not in State.values
    ):
        raise Invalid(
            "Each of names needs kind, name, since and was as they were asked, and a state.", field="names"
        )
    return tuple(key), {
        "state": answer["state"],
        "witness": answer["witness"] if paths.is_showable(answer.get("witness")) else "",
        "files": list(filter(paths.is_showable, as_list(answer.get("files"), "files")))[:MOST_DEFINITIONS],
        "gone_in": object_id(answer["gone_in"], "gone_in") if answer.get("gone_in") else "",
        "new_name": plain_name(answer.get("new_name")),
    }


def _of(repository: Repository) -> QuerySet[NameAnchor]:
    return repository.name_anchors.filter(memory__in=memories_of(repository))
