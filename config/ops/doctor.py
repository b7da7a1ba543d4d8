"""`teamlore doctor`: what is wrong with an installation, and what to do about it."""

import os
import shutil
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from pathlib import Path
from urllib.parse import urlsplit

from django.conf import settings
from django.core import checks
from django.core.mail import get_connection
from django.db import DatabaseError
from django.db.models.functions import Now
from django.utils import timezone
from django.utils.timesince import timesince

from config.home import Home
from config.models import is_the_known_one
from config.ops.backups import records, schedule, strays, tasks
from config.ops.backups.backup import size
from config.ops.backups.connections import folder_of
from config.ops.backups.models import Pulse
from config.ops.services import data_folder, prepare
from config.ops.services.console import CannotRun, cause
from config.ops.upgrades import databases, version_gate
from config.regions import DEFAULT, database_variable
from memories.embeddings import nli
from memories.embeddings.base import EncoderAway
from memories.embeddings.local import get_encoder
from memories.embeddings.settings import Choice, chosen, needed
from memories.tasks import unfinished
from workspaces.models import Mail, Workspace
from workspaces.tenancy import background
from workspaces.tenancy.queues import EVERYONES, queue_for
from workspaces.tenancy.regions import everywhere, here

ABOUT = "SELECT current_setting('server_version'), pg_size_pretty(pg_database_size(current_database()))"
MIGRATE = "Start `teamlore serve` again, or run `teamlore migrate`."

FETCH = "Run `teamlore fetch_model`."
LOW_SPACE, FULL = 2**30, 200 * 2**20

# Longer than the scheduler takes to send its first pulse.
PATIENCE_SECONDS = 20
PULSE_LASTS = timedelta(minutes=2)
SLOW = timedelta(minutes=15)
PROBE = "probe "


class Status(StrEnum):
    OK = "ok"
    # It works, but someone should look.
    WARNING = "warning"
    PROBLEM = "problem"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Finding:
    status: Status
    text: str
    remedy: str = ""


def fine(text: str) -> Finding:
    return Finding(Status.OK, text)


def warning(text: str, remedy: str) -> Finding:
    return Finding(Status.WARNING, text, remedy)


def problem(text: str, remedy: str) -> Finding:
    return Finding(Status.PROBLEM, text, remedy)


def refused(refusal: Exception) -> Finding:
    """A `CannotRun` names its remedy after its last semicolon."""
    text, _, remedy = str(refusal).rpartition("; ")
    return problem(f"{text}.", remedy[:1].upper() + remedy[1:]) if text else problem(remedy, "")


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


def database(name: str) -> Finding:
    connection = databases.connection(name)
    try:
        with version_gate.lifted(), connection.cursor() as cursor:
            state, pgvector = databases.read_state(cursor), databases.pgvector(cursor)
            cursor.execute(ABOUT)
            version, size = cursor.fetchone()
        if refusal := state.refusal(name):
            raise refusal
        with version_gate.lifted():
            databases.check_not_emptied(name, state)
        if state.pending:
            return problem(
                f"{databases.subject(name)} lacks {len(state.pending)} of the migrations.", MIGRATE
            )
        databases.check_pgvector(pgvector, name)
    except DatabaseError as error:
        return problem(f"{databases.subject(name)} cannot be reached ({cause(error)}).", _how_to_reach(name))
    except CannotRun as refusal:
        return refused(refusal)
    finally:
        connection.close()
    builds = f"PostgreSQL {version.split()[0]}, pgvector {pgvector or 'absent'}"
    return fine(f"{databases.subject(name)}: {builds}, {size}, migrated.")


def regions() -> Iterator[Finding]:
    for one in here():
        yield from _region(one.name)
    if stranded := databases.stranded(Counter(Workspace.objects.values_list("region", flat=True))):
        yield problem(*stranded)
        return
    elsewhere = [f"{one.name} (at {one.url})" for one in everywhere() if not one.database]
    others = f" Other nodes serve {', '.join(elsewhere)}; run this there too." if elsewhere else ""
    yield fine(f"Every workspace lies in a region that is defined.{others}")


def key() -> Iterator[Finding]:
    if is_the_known_one():
        yield fine("It is the one that the database was set up with.")
    else:
        yield problem("The database was set up with another.", "Set TEAMLORE_SECRET_KEY to that one.")


def backups() -> Iterator[Finding]:
    if overdue := schedule.current():
        yield from (problem(alert.text, alert.remedy) for alert in overdue)
    elif failures := records.failures():
        for name, attempt in failures.items():
            text = f"The last backup of {databases.title(name)} failed: {attempt.failure}"
            yield warning(
                text, "See to that, and run `teamlore backup FILE` or wait for the schedule's next try."
            )
    elif last := records.last_good():
        age = timesince(last, depth=1).replace("\xa0", " ")
        yield fine(f"The last is {age} old. {_schedule()}")
    elif settings.BACKUP_WARN_HOURS and (
        bare := [name for name in databases.here() if name not in records.here()]
    ):
        yield warning(
            f"No backup of {databases.titles(bare)} is scheduled.", schedule.how_to_schedule(bare[0])
        )
    else:
        yield fine(f"There is none yet. {_schedule()}")


def _region(name: str) -> Iterator[Finding]:
    # The control database has had its own check.
    if name != DEFAULT:
        yield (found := database(name))
        if found.status != Status.OK:
            return
    yield from (warning(stray.text, stray.remedy) for stray in strays.find(name))


def _how_to_reach(name: str) -> str:
    if not databases.is_embedded(name):
        return f"Check its server and {database_variable(name)}."
    home = Home.from_environment()
    if not any(map(data_folder.is_listening, (home.broker_socket, home.database_socket))):
        return f"Teamlore is not running on {home.path}. Start it, or set TEAMLORE_HOME to the server's."
    log = folder_of(name).path / "logs/postgres.log"
    return f"See {log}, and start Teamlore again if it does not come back."


def _schedule() -> str:
    if not (settings.BACKUP_HOURS and records.here()):
        return "None is scheduled on this node."
    where = ", ".join(map(str, dict.fromkeys(records.here().values())))
    return f"One goes to {where} every {settings.BACKUP_HOURS:g} hours."


def models() -> Iterator[Finding]:
    yield from map(_encoder, dict.fromkeys([chosen(), *needed()]))
    if not nli.is_fetched():
        yield warning("The model that judges conflicts is missing, so fewer are found.", FETCH)


def _encoder(choice: Choice) -> Finding:
    remedy = "Check TEAMLORE_ENCODER_URL and TEAMLORE_ENCODER_KEY." if choice.provider else FETCH
    try:
        if encoder := get_encoder(choice):
            encoder.encode_query("Is anybody there?")
            return fine(f"{choice.model} encodes.")
        why = "is missing or damaged"
    except EncoderAway as error:
        why = f"does not answer ({cause(error)})"
    return problem(f"{choice.model} {why}, so search goes by keywords only.", remedy)


def disks() -> Iterator[Finding]:
    data = [Home.from_environment().path] if databases.is_embedded(DEFAULT) else []
    scheduled = list(records.here().values()) if settings.BACKUP_HOURS else []
    by_disk: dict[int, Path] = {}
    for folder in dict.fromkeys([*data, *scheduled]):
        nearest = next(each for each in (folder, *folder.parents) if os.access(each, os.F_OK))
        if nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK):
            by_disk.setdefault(nearest.stat().st_dev, nearest)
        else:
            yield problem(
                f"{folder} cannot be written to.", "Make it a folder of this user's, or choose another."
            )
    yield from map(_room, by_disk.values())


def _room(folder: Path) -> Finding:
    free = shutil.disk_usage(folder).free
    text = f"{size(free)} are free for {folder}."
    if free >= LOW_SPACE:
        return fine(text)
    return (problem if free < FULL else warning)(text, "Make room, or lower TEAMLORE_BACKUP_KEEP.")


def mail() -> Iterator[Finding]:
    if not settings.SENDS_MAIL:
        yield fine("It is not set up, so invitations are links to pass on. TEAMLORE_EMAIL_URL turns it on.")
        return
    try:
        with get_connection(settings.DELIVERY_BACKEND):
            pass
    except (OSError, ValueError) as error:
        yield problem(f"The mail server cannot be used ({cause(error)}).", "Check TEAMLORE_EMAIL_URL.")
        return
    if stuck := Mail.objects.filter(attempts__gt=0).order_by("-created_at").first():
        yield warning(
            f"Mail is being refused ({stuck.failure}).", "Check TEAMLORE_EMAIL_FROM and the server's log."
        )
    else:
        yield fine("The mail server answers, and no mail is stuck.")


def broker() -> Iterator[Finding]:
    try:
        prepare.check_broker()
    except CannotRun as refusal:
        yield refused(refusal)
    else:
        yield fine("It answers.")


def workers() -> Iterator[Finding]:
    """Sends a task down every queue, and looks for its trace."""
    queues = dict.fromkeys([EVERYONES, *map(queue_for, settings.REGIONS)])
    probes = {queue: f"{PROBE}{uuid.uuid4()}" for queue in queues}
    for queue, probe in probes.items():
        tasks.pulse.apply_async([probe], queue=queue, expires=PATIENCE_SECONDS)
    answers = Pulse.objects.filter(name__in=probes.values())
    _wait_for(lambda: answers.count() == len(probes))
    answered = set(answers.values_list("name", flat=True))
    answers.delete()
    if len(answered) == len(probes):
        yield fine(f"A task was done from each queue: {', '.join(queues)}.")
    for queue in (queue for queue, probe in probes.items() if probe not in answered):
        whose = "" if queue == EVERYONES else " on a node that has that region's database"
        yield problem(
            f"No worker took a task from the queue {queue} within {PATIENCE_SECONDS} seconds.",
            f"Start one{whose}. If one runs, it is busy or stuck: see its log.",
        )


def scheduler() -> Iterator[Finding]:
    if _wait_for(Pulse.objects.filter(name="scheduler", at__gt=Now() - PULSE_LASTS).exists):
        yield fine("Its tasks arrive.")
    else:
        yield problem(
            "None of its tasks has arrived lately, so nothing is swept, retried or backed up.",
            "Start it: `teamlore serve`, or on a node `teamlore serve --only scheduler`.",
        )


def backlog() -> Iterator[Finding]:
    counts: list[tuple[int, int]] = []

    def count() -> None:
        waiting = unfinished()
        counts.append((waiting.count(), waiting.filter(written_at__lt=timezone.now() - SLOW).count()))

    background.in_each(background.workspaces_in(), count)
    waiting, slow = (sum(pair[at] for pair in counts) for at in (0, 1))
    if slow:
        yield warning(
            f"Memories awaiting indexing: {waiting:,}, of which {slow:,} were written a while ago.",
            "After an import or a change of model this falls by itself. If not, see the worker's log.",
        )
    else:
        yield fine(f"Memories awaiting indexing: {waiting:,}.")


def _wait_for(condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (is_met := condition()) and time.monotonic() < deadline:
        time.sleep(0.1)
    return is_met


Check = Callable[[], Iterable[Finding]]


# The names are those of `--json`, so scripts depend on them.
CHECKS: dict[str, tuple[Check, list[str]]] = {
    "settings": (system_checks, []),
    "address": (address, []),
    "database": (lambda: [database(DEFAULT)], []),
    "regions": (regions, ["database"]),
    "secret-key": (key, ["database"]),
    "broker": (broker, []),
    "workers": (workers, ["database", "broker"]),
    "scheduler": (scheduler, ["database", "broker", "workers"]),
    "backlog": (backlog, ["database", "regions"]),
    "models": (models, []),
    "disk": (disks, []),
    "mail": (mail, ["database"]),
    "backups": (backups, ["database", "settings"]),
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
