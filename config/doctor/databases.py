"""The databases: whether they answer, fit this version, and are backed up."""

from collections import Counter
from collections.abc import Iterator

from django.conf import settings
from django.db import DatabaseError, connections
from django.utils.timesince import timesince

from config import secret_key
from config.backups import alerts, folders, records, strays
from config.doctor.findings import Finding, Status, fine, problem, refused, warning
from config.home import Home
from config.regions import DEFAULT
from config.services import claim
from config.services.console import CannotRun, cause
from config.upgrades import emptiness, fitness, gate, places, versions
from workspaces.models import Workspace
from workspaces.regions import catalogue

ABOUT = "SELECT current_setting('server_version'), pg_size_pretty(pg_database_size(current_database()))"
MIGRATE = "Start `teamlore serve` again, or run `teamlore migrate`."


def database(name: str) -> Finding:
    connection = connections[places.here()[name]]
    try:
        with gate.lifted(), connection.cursor() as cursor:
            state, pgvector = versions.read(cursor), fitness.pgvector(cursor)
            cursor.execute(ABOUT)
            version, size = cursor.fetchone()
        if refusal := state.refusal(name):
            raise refusal
        with gate.lifted():
            emptiness.check(name, state)
        if state.pending:
            return problem(f"{places.subject(name)} lacks {len(state.pending)} of the migrations.", MIGRATE)
        fitness.check_pgvector(pgvector, name)
    except DatabaseError as error:
        return problem(f"{places.subject(name)} cannot be reached ({cause(error)}).", _how_to_reach(name))
    except CannotRun as refusal:
        return refused(refusal)
    finally:
        connection.close()
    builds = f"PostgreSQL {version.split()[0]}, pgvector {pgvector or 'absent'}"
    return fine(f"{places.subject(name)}: {builds}, {size}, migrated.")


def regions() -> Iterator[Finding]:
    for one in catalogue.here():
        yield from _region(one.name)
    if stranded := places.stranded(Counter(Workspace.objects.values_list("region", flat=True))):
        yield problem(*stranded)
        return
    elsewhere = [f"{one.name} (at {one.url})" for one in catalogue.everywhere() if not one.database]
    others = f" Other nodes serve {', '.join(elsewhere)}; run this there too." if elsewhere else ""
    yield fine(f"Every workspace lies in a region that is defined.{others}")


def key() -> Iterator[Finding]:
    if secret_key.is_the_known_one():
        yield fine("It is the one that the database was set up with.")
    else:
        yield problem("The database was set up with another.", "Set TEAMLORE_SECRET_KEY to that one.")


def backups() -> Iterator[Finding]:
    if overdue := alerts.current():
        yield from (problem(alert.text, alert.remedy) for alert in overdue)
    elif failures := records.failures():
        for name, attempt in failures.items():
            text = f"The last backup of {places.title(name)} failed: {attempt.failure}"
            yield warning(
                text, "See to that, and run `teamlore backup FILE` or wait for the schedule's next try."
            )
    elif last := records.last_good():
        age = timesince(last, depth=1).replace("\xa0", " ")
        yield fine(f"The last is {age} old. {_schedule()}")
    elif settings.BACKUP_WARN_HOURS and (
        bare := [name for name in places.here() if name not in folders.here()]
    ):
        yield warning(f"No backup of {places.titles(bare)} is scheduled.", alerts.how_to_schedule(bare[0]))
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
    if not places.is_embedded(name):
        return f"Check its server and {places.variable(name)}."
    home = Home.from_environment()
    if not claim.is_listening(home.broker_socket) and not claim.is_listening(home.database_socket):
        return f"Teamlore is not running on {home.path}. Start it, or set TEAMLORE_HOME to the server's."
    folder = home if name == DEFAULT else home.region(name)
    return f"See {folder.path / 'logs/postgres.log'}, and start Teamlore again if it does not come back."


def _schedule() -> str:
    if not (settings.BACKUP_HOURS and folders.here()):
        return "None is scheduled on this node."
    where = ", ".join(map(str, dict.fromkeys(folders.here().values())))
    return f"One goes to {where} every {settings.BACKUP_HOURS:g} hours."
