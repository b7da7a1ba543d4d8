"""Workspaces and their domains."""

from itertools import count
from typing import Any

from django.db import IntegrityError, transaction
from django.utils.text import slugify

from workspaces.actions.audit import record
from workspaces.actors import Actor
from workspaces.errors import Invalid
from workspaces.models import Domain, Membership, Role, User, Workspace


def slug_for(name: str) -> str:
    return slugify(name, allow_unicode=True)[:80]


@transaction.atomic
def create_workspace(name: str, *, owner: User, is_sample: bool = False) -> Workspace:
    stem = slug_for(name) or "workspace"
    for attempt in count(1):
        workspace, is_new = ensure_workspace(stem if attempt == 1 else f"{stem}-{attempt}", name, is_sample)
        if is_new:
            break
    membership = Membership.objects.create(workspace=workspace, user=owner, role=Role.OWNER)
    record("workspace.created", workspace, actor=Actor.member(membership))
    return workspace


@transaction.atomic
def ensure_workspace(slug: str, name: str, is_sample: bool = False) -> tuple[Workspace, bool]:
    defaults = {"name": name[:80], "is_sample": is_sample}
    workspace, is_new = Workspace.objects.get_or_create(slug=slug, defaults=defaults)
    if is_new:
        Domain.objects.create(workspace=workspace, name="Engineering", slug="engineering")
    return workspace, is_new


@transaction.atomic
def rename_workspace(name: str, *, actor: Actor) -> None:
    """The address stays, so that links keep working."""
    actor.require(Role.ADMIN)
    actor.workspace.name = name
    actor.workspace.save(update_fields=["name"])
    record("workspace.renamed", name, actor=actor)


def create_domain(*, actor: Actor, name: str, **policy: Any) -> Domain:
    actor.require(Role.ADMIN)
    slug = slug_for(name)
    if not slug:
        raise Invalid("Agents name a domain in their calls, so it needs a letter or a digit.", field="name")
    try:
        with transaction.atomic():
            domain = Domain.objects.create(workspace=actor.workspace, name=name, slug=slug, **policy)
            record("domain.created", domain, actor=actor)
    except IntegrityError:
        raise Invalid("There is a domain of that name already.", field="name") from None
    return domain


@transaction.atomic
def change_domain(domain: Domain, *, actor: Actor, **changes: Any) -> None:
    actor.require(Role.ADMIN)
    for field, value in changes.items():
        setattr(domain, field, value)
    domain.save(update_fields=changes)
    record("domain.changed", domain, actor=actor)
