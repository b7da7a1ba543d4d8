"""The settings: what is in effect, and what is wrong with them."""

import os
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core import checks

from config import environment, settings_file, settings_table
from config.home import Home, cache_folder
from config.models import is_the_known_one
from config.ops.doctor.findings import Finding, fine, problem, warning
from config.ops.services import last_run_settings
from config.regions import DEFAULT


def in_effect() -> list[dict[str, Any]]:
    """Every setting and whatever else the file sets, with its source. No secret is in it."""
    home = Home.from_environment()
    worked_out = {
        "TEAMLORE_HOME": home.path,
        "TEAMLORE_SETTINGS_FILE": settings_file.path(),
        "TEAMLORE_CACHE": cache_folder(),
        "TEAMLORE_URL": settings.SITE_URL,
    }
    in_file = {line.name: line.source.line for line in settings_file.read(settings_file.path())}
    regions = [name for name in settings.REGIONS if name != DEFAULT]
    rows = []
    for name in dict.fromkeys([*environment.spelt_out(regions), *environment.names_in_use(), *in_file]):
        setting, origin = settings_table.find(name), environment.source(name).origin
        default = str(worked_out.get(name, setting.default if setting else ""))
        value = environment.without_secrets(name, os.environ.get(name, default))
        if_unset = setting.if_unset if setting and not value else ""
        # `line` is also given for a line that the environment overrides.
        rows.append(
            {"name": name, "value": value, "source": origin, "line": in_file.get(name), "if_unset": if_unset}
        )
    return rows


def mistakes() -> Iterator[Finding]:
    yield from (warning(text, "") for text in settings_file.warnings())
    edited, in_environment = last_run_settings.differences(Home.from_environment())
    if edited:
        yield warning(
            f"The settings file was changed since the server started: {', '.join(edited)}.",
            "Restart Teamlore. Until then the server uses the old values, and commands use the new ones.",
        )
    if in_environment:
        yield warning(
            f"The server's environment and this shell's differ in {', '.join(in_environment)}, "
            "so this report may not describe the server.",
            f"Move such settings from the environment to {settings_file.path()}, and restart Teamlore.",
        )
    yield from system_checks()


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


def key() -> Iterator[Finding]:
    if is_the_known_one():
        yield fine("It is the one that the database was set up with.")
    else:
        yield problem("The database was set up with another.", "Set TEAMLORE_SECRET_KEY to that one.")
