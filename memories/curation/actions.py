"""Saving a view of the list, and renaming a tag."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet

from memories import filters
from memories.curation import bulk
from memories.curation.models import BulkChange, SavedView
from memories.models import Memory, signature
from memories.validation.drafts import NAME_LIMIT
from memories.validation.reader import Reader
from workspaces.erasure.models import Erasure
from workspaces.errors import Conflict, Denied, Invalid, Missing
from workspaces.models import Role
from workspaces.seen import require
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

PARAMETERS = [*filters.MemoryFilter.base_filters, "q", "sort"]
VIEW_NAME_LIMIT = 60
QUERY_LIMIT = 800
MOST_VIEWS = 50


def visible_views(actor: Actor) -> QuerySet[SavedView]:
    is_readable = Q(domain_ids=[]) | Q(domain_ids__overlap=list(actor.domains))
    views = SavedView.objects.filter(Q(author_id=actor.id) | Q(is_shared=True), is_readable)
    return views.order_by("is_shared", "name")


def may_remove(view: SavedView, actor: Actor) -> bool:
    return view.author_id == actor.id or actor.is_at_least(Role.CURATOR)


def save_view(arguments: Any, chosen: Mapping[str, str], *, actor: Actor) -> SavedView:
    """One of theirs with that name is replaced."""
    name = Reader(arguments).line("name", VIEW_NAME_LIMIT, required=True)
    if is_shared := bool(arguments.get("is_shared")):
        actor.require(Role.MEMBER)
    reader = Reader(chosen)
    kept = {one: value for one in PARAMETERS if (value := reader.line(one, QUERY_LIMIT))}
    if kept.get("author", filters.ME) != filters.ME and (person := _author_id(kept["author"])):
        # By id, which outlasts a new name and which erasing the person finds.
        kept["author"] = str(person)
    found = filters.matching(kept).order_by().values_list("domain_id", flat=True).distinct()
    domain_ids = [actor.domain(kept["domain"]).pk] if "domain" in kept else list(found)
    with scope.changing():
        theirs = SavedView.objects.filter(author_id=actor.id)
        theirs.filter(name__iexact=name, is_shared=is_shared).delete()
        if theirs.count() >= MOST_VIEWS:
            raise Conflict(f"You have {MOST_VIEWS} saved views. Remove one first.")
        return SavedView.objects.create(
            name=name, filters=kept, is_shared=is_shared, domain_ids=domain_ids, **signature(actor)
        )


def _author_id(author: str) -> UUID | None:
    named = Memory.objects.filter(author_name__iexact=author).order_by().values_list("author_id").distinct()
    return filters.person_named(author) or (named[0][0] if len(named) == 1 else None)


@scope.changing()
def remove_view(view_id: UUID, *, actor: Actor) -> SavedView:
    view = visible_views(actor).filter(pk=view_id).first()
    if view is None:
        raise Missing("There is no such view.")
    if not may_remove(view, actor):
        raise Denied("A team's view is removed by whoever saved it, or by a curator.")
    view.delete()
    return view


@scope.changing()
def rename_tag(arguments: Any, *, actor: Actor, seen: str = "") -> BulkChange:
    """To a name that is in use it merges the two, and to none it removes the tag. Saved views follow."""
    actor.require(Role.CURATOR)
    reader = Reader(arguments)
    old, new = reader.line("tag", NAME_LIMIT, required=True), reader.line("name", NAME_LIMIT)
    tagged = Memory.objects.filter(filters.is_tagged(old))
    if not (count := tagged.count()):
        raise Invalid(f"No memory has the tag “{old}”.", field="tag")
    require(seen, str(count), f"“{old}” is on {count:,} by now. Look again.")
    change = bulk.begin(tagged, {"decision": bulk.TAG, "add": [new], "remove": [old]}, actor=actor)
    following = list(visible_views(actor).filter(filters__tag__iexact=old)) if new else []
    for view in following:
        view.filters["tag"] = new
        view.save(update_fields=["filters"])
    change.options["views"] = [str(view.pk) for view in following]
    change.save(update_fields=["options"])
    return change


@scope.changing()
def forget_curating(erasure: Erasure) -> None:
    """An erased person's own views and bulk changes. What they saved for the team is writing of theirs."""
    person = erasure.person_id
    views = SavedView.objects.filter(author_id=person)
    (views if erasure.takes_writing else views.filter(is_shared=False)).delete()
    for view in SavedView.objects.filter(filters__author=str(person)):
        view.filters["author"] = str(erasure.stand_in_id)
        view.save(update_fields=["filters"])
    BulkChange.objects.filter(Q(author_id=person) | Q(options__assignee=str(person))).delete()
