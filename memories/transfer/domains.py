"""The domains of an export. Nothing that was restricted there may become open here."""

import re

from django.db import transaction

from memories.models import Memory
from memories.transfer import marks
from memories.transfer.history import Checker, Record, filled
from memories.transfer.models import Import, Item, Outcome
from workspaces import scope
from workspaces.actions.domains import change_domain, create_domain
from workspaces.actors import Actor
from workspaces.errors import Clash, Invalid
from workspaces.models import Domain, Role

POLICY = ("description", "recheck_days", "holds_writes", "repo_patterns", "is_restricted")
LONGEST_INTERVAL = 3_650
WOULD_BE_OPENED = "Its domain was restricted, and is open here. Import it into a restricted domain."


def record_of(domain: Domain) -> Record:
    policy = {name: getattr(domain, name) for name in POLICY}
    return filled({"type": "domain", "id": domain.slug, "name": domain.name}, policy)


def checked(record: Record) -> Record:
    reader = Checker(record)
    policy = {
        "description": reader.line("description", 200)[:200],
        "recheck_days": min(reader.count("recheck_days") or 90, LONGEST_INTERVAL),
        "repo_patterns": reader.text("repo_patterns", 4_000),
        **{name: reader.flag(name) for name in ("holds_writes", "is_restricted")},
    }
    slug = reader.line("id", 100, required=True)
    if not re.fullmatch(r"[\w-]{1,100}", slug):
        raise Invalid("A domain's id has only letters, digits and hyphens.")
    return {"slug": slug, "name": reader.line("name", 60, required=True)[:60], "policy": policy}


def restore(record: Record, *, actor: Actor) -> None:
    """Makes it if it is missing. One that has memories keeps its own policy. It can be done twice."""
    actor.require(Role.ADMIN)
    policy = record["policy"]
    domain = actor.workspace.domains.filter(slug=record["slug"]).first()
    if domain and domain.pk not in actor.domains:
        raise Clash(f"The domain {domain.slug} is archived or closed to you here.")
    if policy["is_restricted"] and not (domain and domain.is_restricted):
        policy = policy | {"members": actor.workspace.memberships.filter(user=actor.user)}
    if domain is None:
        with transaction.atomic():
            # A renamed domain keeps its slug, by which agents name it.
            domain = create_domain(actor=actor, name=record["name"], **policy)
            Domain.objects.filter(pk=domain.pk).update(slug=record["slug"])
    elif not Memory.objects.filter(domain_id=domain.pk).exists():
        guards = {name: policy[name] or getattr(domain, name) for name in ("is_restricted", "holds_writes")}
        change_domain(domain, actor=actor, name=record["name"], **policy | guards)
    elif policy["is_restricted"] and not domain.is_restricted:
        raise Clash(f"The domain {domain.slug} was restricted, and is open here. Restrict it first.")
    vars(scope.current()).pop("domains", None)


def require_restricted(job: Import, slug: str, actor: Actor) -> None:
    """For a line from a restricted domain. One that is missing or empty here will be restricted."""
    domain = next((one for one in actor.domains.values() if one.slug == slug), None)
    if job.is_domain_chosen:
        domain = actor.domains[job.domain_id]
    elif domain is None or not Memory.objects.filter(domain_id=domain.pk).exists():
        return
    if not domain.is_restricted:
        raise Invalid(WOULD_BE_OPENED)


def target(item: Item, actor: Actor) -> Domain:
    if item.job.is_domain_chosen:
        return actor.domains[item.job.domain_id]
    slug = (item.payload or {})["domain"]
    stated = item.job.items.filter(task=Item.Task.DOMAIN, key=marks.mark(f"domain {slug}"))
    if not stated.exclude(outcome=Outcome.REFUSED).exists():
        raise Invalid("Its domain could not be restored. Choose one for the import.")
    return actor.domain(slug)
