from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.utils import timezone

from workspaces.actions import seats
from workspaces.actions.audit import record
from workspaces.actions.workspaces import slug_for
from workspaces.errors import Conflict, Invalid, unique_or
from workspaces.models import Domain, Group, Membership, Role
from workspaces.tenancy.actors import Actor

NAME_TAKEN = "There is a domain of that name already."


def read_patterns(typed: str) -> str:
    patterns = typed.lower().replace(",", " ").split()
    if any(":" in pattern or pattern.endswith(".git") for pattern in patterns):
        advice = "Write each as owner/name, without a host or .git; * stands for anything."
        raise Invalid(advice, field="repo_patterns")
    return "\n".join(patterns)


def create_domain(*, actor: Actor, name: str, **policy: Any) -> Domain:
    actor.require(Role.ADMIN)
    slug = slug_for(name)
    if not slug:
        raise Invalid("Agents name a domain in their calls, so it needs a letter or a digit.", field="name")
    with unique_or(Invalid(NAME_TAKEN, field="name")):
        _free_slug(slug, actor, is_restricted=policy.get("is_restricted", False))
        domain = actor.workspace.domains.create(name=name, slug=slug)
        record("domain.created", domain, actor=actor)
        change_domain(domain, actor=actor, **policy)
    return domain


@transaction.atomic
def change_domain(
    domain: Domain,
    *,
    actor: Actor,
    members: Iterable[Membership] | None = None,
    groups: Iterable[Group] | None = None,
    **changes: Any,
) -> None:
    actor.require(Role.ADMIN)
    domain.refresh_from_db()
    name = changes.get("name", domain.name)
    if slug_for(name) != domain.slug:
        _free_slug(slug_for(name), actor, is_restricted=changes.get("is_restricted", domain.is_restricted))
    _refuse_namesake(domain, name)
    if changed := {field: value for field, value in changes.items() if getattr(domain, field) != value}:
        Domain.objects.filter(pk=domain.pk).update(**changed)
        # Repositories' names are content, and the policy is what an auditor asks about.
        told = ", ".join(
            f"{field} = {value}" if isinstance(value, int) else field for field, value in changed.items()
        )
        record("domain.changed", f"{domain}: {told}", actor=actor)
        domain.refresh_from_db()
    _grant(domain, domain.members, members, actor)
    _grant(domain, domain.groups, groups, actor)


@transaction.atomic
def archive_domain(domain: Domain, *, actor: Actor, archived: bool = True) -> None:
    """An archived domain is out of everyone's sight, agents' too, and nothing in it is lost."""
    actor.require(Role.ADMIN)
    seats.lock(actor.workspace)
    if archived and not actor.workspace.domains.filter(archived_at=None).exclude(pk=domain.pk).exists():
        raise Conflict("A workspace needs one domain in use. Create another first.")
    Domain.objects.filter(pk=domain.pk).update(archived_at=timezone.now() if archived else None)
    record("domain.archived" if archived else "domain.restored", domain, actor=actor)


def _free_slug(slug: str, actor: Actor, *, is_restricted: bool) -> None:
    """A renamed domain answers to its first name too, until another domain wants that."""
    holder = actor.workspace.domains.filter(slug=slug).first()
    if holder is None or slug_for(holder.name) in ("", slug):
        return
    if holder.is_restricted and not is_restricted:
        raise Invalid(
            f"Agents may still use that name for {holder}, which is restricted, and would write into this "
            "domain instead. Restrict this one too, until they have all changed over.",
            field="name",
        )
    Domain.objects.filter(pk=holder.pk).update(slug=slug_for(holder.name))
    record("domain.changed", f"{holder}: slug", actor=actor)


def _refuse_namesake(domain: Domain, name: str) -> None:
    """A memory meant for a restricted domain must not land in an open one that answers to the same name."""
    others = domain.workspace.domains.exclude(pk=domain.pk)
    if any(slug_for(name) in (other.slug, slug_for(other.name)) for other in others):
        raise Invalid(NAME_TAKEN, field="name")


def _grant(domain: Domain, relation: Any, chosen: Iterable[Membership | Group] | None, actor: Actor) -> None:
    if chosen is None:
        return
    before, after = set(relation.all()), set(chosen)
    relation.set(after)
    for one in before ^ after:
        who = one.user.email if isinstance(one, Membership) else f"the group {one}"
        record("domain.granted" if one in after else "domain.withheld", f"{domain}: {who}", actor=actor)
