"""A harvest's proposals. They wait in its preview, where a person accepts, edits or drops each."""

from typing import Any

from django.db.models import QuerySet

from memories.transfer import sources
from memories.transfer.models import Import, Item, Outcome
from memories.validation.drafts import read_changes
from workspaces import seen
from workspaces.errors import Conflict, Missing
from workspaces.models import Role
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

ACCEPTED, DROPPED = "accepted", "dropped"
EDITABLE = ("title", "body", "why", "kind", "paths")


def of(job: Import) -> QuerySet[Item]:
    new = job.items.filter(task=Item.Task.NOTE, is_done=False, outcome__in=[Outcome.ADDED, Outcome.HELD])
    return new.select_related("file").defer("file__data").order_by("file__path", "place")


def token(item: Item) -> str:
    return seen.token(item.digest, item.record.get("decision"))


def decide(job: Import, item_id: str, changes: dict[str, Any] | None, *, shown: str, actor: Actor) -> None:
    """With `changes` it is accepted as these have it, and without it is dropped."""
    actor.require(Role.MEMBER)
    with scope.changing():
        if not Import.objects.select_for_update().filter(pk=job.pk, state=Import.State.PREVIEW).first():
            raise Conflict("These proposals are no longer waiting.")
        item = next((one for one in of(job) if str(one.pk) == item_id), None)
        if item is None or not job.is_harvest:
            raise Missing("There is no such proposal.")
        seen.require(shown, token(item), "this proposal has been decided in another window.")
        if changes is not None:
            item.wording.update(read_changes({name: changes[name] for name in EDITABLE}).content)
            fields = sources.content_of(item.wording)
            item.digest, item.gist = sources.mark([fields, True]), sources.gist_of(fields)
            item.fingerprint = sources.fingerprint_of(fields)
        item.record["decision"] = DROPPED if changes is None else ACCEPTED
        item.save()


def keep_accepted(job: Import) -> None:
    """As it starts. Nothing that an agent proposed is stored unless a person has accepted it."""
    decisions = [item.record.get("decision") for item in of(job)]
    if waiting := decisions.count(None):
        raise Conflict(f"Accept or drop each proposal on this import's page first. Waiting: {waiting:,}.")
    job.items.exclude(pk__in=job.items.filter(payload__decision=ACCEPTED)).delete()
