"""Claiming an e-mail domain, proving it by DNS, and giving it up."""

from urllib.parse import urlsplit

import dns.exception
import dns.resolver
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from workspaces.actions import seats
from workspaces.actions.audit import record
from workspaces.errors import Conflict, Denied, Invalid, unique_or
from workspaces.models import Role
from workspaces.sso.actions import auto_join, connections
from workspaces.sso.domain_names import ascii_name, is_public_provider
from workspaces.sso.models import JOINING_ROLES, EmailDomain
from workspaces.tenancy.actors import Actor

DNS_TIMEOUT_SECONDS = 5

# DNS allows 253 characters, and the record's name is longer than the domain's.
NAME_LIMIT = 240


def named_server() -> tuple[str, int]:
    server = urlsplit(f"//{settings.DNS_SERVER}")
    return server.hostname or "", server.port or 53


def _texts_at(name: str) -> list[str]:
    try:
        # The final dot keeps this machine's search domains out of it.
        answer = _resolver().resolve(f"{name}.", "TXT", lifetime=DNS_TIMEOUT_SECONDS)
    except (dns.resolver.NXDOMAIN, dns.resolver.NoAnswer):
        return []
    except dns.exception.DNSException:
        raise Conflict(
            "DNS gave no answer. Try again, or ask the operator to vouch for the domain."
        ) from None
    return [b"".join(record.strings).decode(errors="replace").strip() for record in answer]


def _resolver() -> dns.resolver.Resolver:
    resolver = dns.resolver.Resolver(configure=not settings.DNS_SERVER)
    if settings.DNS_SERVER:
        address, resolver.port = named_server()
        resolver.nameservers = [address]
    return resolver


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
    texts = _texts_at(domain.record_name)
    if not texts:
        raise Conflict(
            f"There is no TXT record at {domain.record_name} yet. A new one can take an hour to show."
        )
    if domain.record_text not in texts:
        raise Conflict(f"{domain.record_name} has a TXT record, but not with this value. Copy it again.")
    _mark_proved(domain, is_vouched=False, actor=actor)


@transaction.atomic
def vouch_for_domain(typed: str, *, actor: Actor) -> EmailDomain:
    """For a name that public DNS does not know."""
    if actor.id:
        raise Denied("Only whoever runs Teamlore can vouch for a domain.")
    domain = claim_domain(typed, actor=actor)
    _mark_proved(domain, is_vouched=True, actor=actor)
    return domain


def set_auto_join(domain: EmailDomain, role: str, *, actor: Actor) -> int:
    """An empty role switches it off. Returns how many people joined at once."""
    actor.require(Role.ADMIN)
    if role and role not in dict(JOINING_ROLES):
        raise Invalid("People can join by themselves as viewers, members or curators.")
    with transaction.atomic():
        if not EmailDomain.objects.proved().filter(pk=domain.pk).update(auto_join_role=role):
            raise Conflict(f"Prove {domain} first.")
        record("email_domain.auto_join", f"{domain}: {f'as {role}' if role else 'off'}", actor=actor)
    return auto_join.auto_join_all(domain) if role else 0


@transaction.atomic
def remove_domain(domain: EmailDomain, *, actor: Actor) -> None:
    """Its people stay members."""
    actor.require(Role.ADMIN)
    seats.lock(actor.workspace)
    record("email_domain.removed", domain, actor=actor)
    domain.delete()
    if not actor.workspace.email_domains.proved().exists():
        connections.forget_test(actor=actor)


def _mark_proved(domain: EmailDomain, *, is_vouched: bool, actor: Actor) -> None:
    unproved = EmailDomain.objects.filter(pk=domain.pk, proved_at=None)
    remedy = "Its admins, or whoever runs Teamlore, must remove it there first."
    with unique_or(Conflict(f"{domain} belongs to another workspace. {remedy}")):
        if unproved.update(proved_at=timezone.now(), is_vouched=is_vouched):
            record("email_domain.vouched" if is_vouched else "email_domain.proved", domain, actor=actor)
