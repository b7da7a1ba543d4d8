"""The address, and Django's own checks."""

from collections.abc import Iterator
from urllib.parse import urlsplit

from django.conf import settings
from django.core import checks

from config.doctor.findings import Finding, fine, problem, warning


def address() -> Iterator[Finding]:
    url = settings.SITE_URL
    if settings.IS_ON_LOOPBACK:
        yield fine(f"{url} is for this machine alone, and needs no TLS.")
    elif urlsplit(url).scheme != "https":
        yield warning(
            f"{url} is plain HTTP, so keys and passwords cross the network unencrypted.",
            "Put Teamlore behind a proxy that does TLS, and set TEAMLORE_URL to its https address.",
        )
    elif not settings.PROXY_COUNT:
        yield warning(
            f"All callers of {url} seem to come from its proxy, and so share one limit on signing in.",
            "Set TEAMLORE_PROXY_COUNT to the number of proxies in front of Teamlore, usually 1.",
        )
    else:
        yield fine(f"{url} uses TLS, with secure cookies.")


def system_checks() -> Iterator[Finding]:
    # `address` says the same about plain HTTP in one line.
    said = settings.ONLY_WITH_TLS if urlsplit(settings.SITE_URL).scheme != "https" else []
    messages = [
        message
        for message in checks.run_checks(include_deployment_checks=True)
        if message.level >= checks.WARNING and not message.is_silenced() and message.id not in said
    ]
    for message in messages:
        make = problem if message.is_serious() else warning
        yield make(f"{message.msg} ({message.id})", message.hint or "See `teamlore check --deploy`.")
    if not messages:
        yield fine("Django's checks, with those for deployment, find nothing to add.")
