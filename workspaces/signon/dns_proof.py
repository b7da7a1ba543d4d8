"""The TXT record with which a workspace shows that a name is its own."""

from urllib.parse import urlsplit

import dns.exception
import dns.resolver
from django.conf import settings

from workspaces.errors import Clash
from workspaces.signon.models import EmailDomain

PATIENCE_SECONDS = 5


def require_record(domain: EmailDomain) -> None:
    texts = _texts_at(domain.record_name)
    if not texts:
        raise Clash(
            f"There is no TXT record at {domain.record_name} yet. A new one can take an hour to show."
        )
    if domain.record_text not in texts:
        raise Clash(f"{domain.record_name} has a TXT record, but not with this value. Copy it again.")


def named_server() -> tuple[str, int]:
    server = urlsplit(f"//{settings.DNS_SERVER}")
    return server.hostname or "", server.port or 53


def _texts_at(name: str) -> list[str]:
    try:
        # The final dot keeps this machine's search domains out of it.
        answer = _resolver().resolve(f"{name}.", "TXT", lifetime=PATIENCE_SECONDS)
    except (dns.resolver.NXDOMAIN, dns.resolver.NoAnswer):
        return []
    except dns.exception.DNSException:
        raise Clash("DNS gave no answer. Try again, or ask the operator to vouch for the domain.") from None
    return [b"".join(record.strings).decode(errors="replace").strip() for record in answer]


def _resolver() -> dns.resolver.Resolver:
    resolver = dns.resolver.Resolver(configure=not settings.DNS_SERVER)
    if settings.DNS_SERVER:
        address, resolver.port = named_server()
        resolver.nameservers = [address]
    return resolver
