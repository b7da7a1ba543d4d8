"""Claiming an e-mail domain, proving it, and giving it up."""

from django.db import IntegrityError, transaction
from django.utils import timezone

from workspaces.actions import seats
from workspaces.actions.audit import record
from workspaces.actors import Actor
from workspaces.errors import Clash, Denied, Invalid
from workspaces.models import Role
from workspaces.signon import dns_proof
from workspaces.signon.actions import connections, joining
from workspaces.signon.mail_providers import is_public_provider
from workspaces.signon.models import JOINING_ROLES, EmailDomain
from workspaces.signon.names import ascii_name

# DNS allows 253 characters, and the record's name is longer than the domain's.
NAME_LIMIT = 240


def clean_name(typed: str) -> str:
    """Takes a name, or an address in it."""
    name = ascii_name(typed.strip().rpartition("@")[2].removesuffix("."))
    *labels, top = name.split(".")
    if not labels or not top or top.isdigit() or len(name) > NAME_LIMIT:
        raise Invalid("Give the part of your addresses after the @, such as example.com.", field="name")
    if is_public_provider(name):
        raise Invalid(f"Anyone can get an address at {name}, so no workspace can have it.", field="name")
    return name


@transaction.atomic
def claim_domain(typed: str, *, actor: Actor) -> EmailDomain:
    actor.require(Role.ADMIN)
    domain, is_new = actor.workspace.email_domains.get_or_create(name=clean_name(typed))
    if is_new:
        record("email_domain.claimed", domain, actor=actor)
    return domain


def prove_domain(domain: EmailDomain, *, actor: Actor) -> None:
    actor.require(Role.ADMIN)
    dns_proof.require_record(domain)
    _settle(domain, is_vouched=False, actor=actor)


@transaction.atomic
def vouch_for_domain(typed: str, *, actor: Actor) -> EmailDomain:
    """For a name that public DNS does not know."""
    if actor.id:
        raise Denied("Only whoever runs Teamlore can vouch for a domain.")
    domain = claim_domain(typed, actor=actor)
    _settle(domain, is_vouched=True, actor=actor)
    return domain


def set_auto_join(domain: EmailDomain, role: str, *, actor: Actor) -> int:
    """An empty role switches it off. Returns how many people joined at once."""
    actor.require(Role.ADMIN)
    if role and role not in dict(JOINING_ROLES):
        raise Invalid("People can join by themselves as viewers, members or curators.")
    with transaction.atomic():
        if not EmailDomain.objects.proved().filter(pk=domain.pk).update(auto_join_role=role):
            raise Clash(f"Prove {domain} first.")
        record("email_domain.auto_join", f"{domain}: {f'as {role}' if role else 'off'}", actor=actor)
    return joining.auto_join_all(domain) if role else 0


@transaction.atomic
def remove_domain(domain: EmailDomain, *, actor: Actor) -> None:
    """Its people stay members."""
    actor.require(Role.ADMIN)
    seats.lock(actor.workspace)
    record("email_domain.removed", domain, actor=actor)
    domain.delete()
    if not actor.workspace.email_domains.proved().exists():
        connections.forget_test(actor=actor)


def _settle(domain: EmailDomain, *, is_vouched: bool, actor: Actor) -> None:
    unproved = EmailDomain.objects.filter(pk=domain.pk, proved_at=None)
    try:
        with transaction.atomic():
            if unproved.update(proved_at=timezone.now(), is_vouched=is_vouched):
                record("email_domain.vouched" if is_vouched else "email_domain.proved", domain, actor=actor)
    except IntegrityError:
        remedy = "Its admins, or whoever runs Teamlore, must remove it there first."
        raise Clash(f"{domain} belongs to another workspace. {remedy}") from None
