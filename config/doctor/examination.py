"""Runs the checks in order. One is skipped if another that it depends on found a problem."""

from collections.abc import Callable, Iterable, Iterator

from django.db import DatabaseError

from config.doctor import background, configuration, databases, machine
from config.doctor.findings import Finding, Status, problem
from config.regions import DEFAULT
from config.services.console import cause

Check = Callable[[], Iterable[Finding]]

# The names are those of `--json`, so scripts depend on them.
CHECKS: dict[str, tuple[Check, list[str]]] = {
    "settings": (configuration.system_checks, []),
    "address": (configuration.address, []),
    "database": (lambda: [databases.database(DEFAULT)], []),
    "regions": (databases.regions, ["database"]),
    "secret-key": (databases.key, ["database"]),
    "broker": (background.broker, []),
    "workers": (background.workers, ["database", "broker"]),
    "scheduler": (background.scheduler, ["database", "broker", "workers"]),
    "backlog": (background.backlog, ["database", "regions"]),
    "models": (machine.models, []),
    "disk": (machine.disks, []),
    "mail": (machine.mail, ["database"]),
    "backups": (databases.backups, ["database", "settings"]),
}


def examine() -> Iterator[tuple[str, Finding]]:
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
