"""Scheduled backups, and the signs of life that `teamlore doctor` looks for."""

from pathlib import Path

from config import regions
from config.settings.base import CELERY_BEAT_SCHEDULE, INSTALLED_APPS, REGIONAL_SWEEPS, env, home

INSTALLED_APPS += ["config.backups"]

BACKUP_HOURS = env.float("TEAMLORE_BACKUP_HOURS", 24)
BACKUP_KEEP = env.int("TEAMLORE_BACKUP_KEEP", 7)
BACKUP_WARN_HOURS = env.float("TEAMLORE_BACKUP_WARN_HOURS", 2 * (BACKUP_HOURS or 24))
REVOCATIONS_FILE: Path | None = home.path / "revocations.jsonl"


def _backup_folder(variable: str, usual: Path | None) -> Path | None:
    return Path(chosen).expanduser() if (chosen := env.str(variable, "").strip()) else usual


# Only what lies on this machine anyway is copied to its disk unasked.
_main = _backup_folder(
    "TEAMLORE_BACKUP_FOLDER", None if env.str("DATABASE_URL", "") else home.path / "backups"
)
BACKUP_FOLDERS = {regions.DEFAULT: _main} | {
    each.name: _backup_folder(
        regions.variable(each.name, "BACKUP_FOLDER"), _main if each.is_embedded else None
    )
    for each in regions.declared()
    if not each.is_in_control
}

CELERY_BEAT_SCHEDULE["pulse"] = {
    "task": "config.backups.tasks.pulse",
    "args": ["scheduler"],
    "schedule": 15,
    "options": {"expires": 60},
}
REGIONAL_SWEEPS["look after the databases"] = {
    "task": "config.backups.tasks.look_after",
    "schedule": 60,
    "options": {"expires": 60},
}
