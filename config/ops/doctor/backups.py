"""Whether backups are made, and leave the machine."""

from collections.abc import Iterator

from django.conf import settings
from django.utils.timesince import timesince

from config.ops.backups import records, schedule
from config.ops.backups.remote import sending, status
from config.ops.doctor.findings import Finding, fine, problem, warning
from config.ops.upgrades import databases


def backups() -> Iterator[Finding]:
    yield from _made()
    alerts = status.alerts(before_any_backup=True)
    yield from ((problem if alert.is_urgent else warning)(alert.text, alert.remedy) for alert in alerts)
    if not any(alert.is_urgent for alert in alerts):
        yield from map(fine, status.achievements())


def _made() -> Iterator[Finding]:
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
    elif settings.BACKUP_WARN_HOURS and (bare := schedule.unscheduled()):
        yield warning(
            f"No backup of {databases.titles(bare)} is scheduled.", schedule.how_to_schedule(bare[0])
        )
    else:
        yield fine(f"There is none yet. {_schedule()}")


def _schedule() -> str:
    places = [*records.here().values(), *(settings.BACKUP_REMOTES[name] for name in sending.here())]
    if not (settings.BACKUP_HOURS and places):
        return "None is scheduled on this node."
    where = ", ".join(dict.fromkeys(map(str, places)))
    return f"One goes to {where} every {settings.BACKUP_HOURS:g} hours."
