"""`teamlore doctor`: what is wrong with an installation, and what to do about it."""

from collections.abc import Callable, Iterable, Iterator

from django.db import DatabaseError

from config.ops.doctor import backups, configuration, services, storage
from config.ops.doctor.findings import Finding, Status, problem
from config.ops.services.console import cause
from config.regions import DEFAULT

Check = Callable[[], Iterable[Finding]]


# The names are those of `--json`, so scripts depend on them.
CHECKS: dict[str, tuple[Check, list[str]]] = {
    "settings": (configuration.mistakes, []),
    "address": (configuration.address, []),
    "database": (lambda: [storage.database(DEFAULT)], []),
    "regions": (storage.regions, ["database"]),
    "secret-key": (configuration.key, ["database"]),
    "broker": (services.broker, []),
    "workers": (services.workers, ["database", "broker"]),
    "scheduler": (services.scheduler, ["database", "broker", "workers"]),
    "backlog": (services.backlog, ["database", "regions"]),
    "models": (services.models, []),
    "disk": (storage.disks, []),
    "mail": (services.mail, ["database"]),
    "backups": (backups.backups, ["database", "settings"]),
}


def examine() -> Iterator[tuple[str, Finding]]:
    """Runs the checks in order. One is skipped if another that it depends on found a problem."""
    failed: set[str] = set()
    for name, (check, needs) in CHECKS.items():
        if lacking := next((need for need in needs if need in failed), None):
            yield name, Finding(Status.SKIPPED, f"Not checked until “{lacking}” is in order.")
            continue
        for finding in _findings(check):
            if finding.status == Status.PROBLEM:
                failed.add(name)
            yield name, finding


def _findings(check: Check) -> Iterator[Finding]:
    try:
        yield from check()
    except DatabaseError as error:
        yield problem(f"A database failed during this check ({cause(error)}).", "Run this again.")
