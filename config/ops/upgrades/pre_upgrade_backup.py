"""The backup from before an upgrade. Once a migration has been applied, no later one leads back.

So it is noted until the upgrade has succeeded: in the data folder, since the tables are what is changing.
"""

import contextlib
import json
from collections import Counter
from datetime import datetime
from pathlib import Path

from django.db import connections

from config.home import Home
from config.ops.backups import archive, backup, records
from config.ops.services.console import CannotRun, cause, warn
from config.ops.upgrades import databases

NOTE = "unfinished-upgrade.json"


def ensure(states: dict[str, databases.State]) -> backup.Made | None:
    """A server of the operator's own has the operator's own backups."""
    ours = [name for name, state in states.items() if state.applied and databases.is_embedded(name)]
    changing = [name for name in ours if states[name].pending]
    if not (changing and _has_data()):
        return None
    if made := _noted(changing):
        warn("Going on with an unfinished upgrade. The backup from before it is kept:")
    else:
        made = _back_up(ours)
        _note(made, changing)
    warn("\n".join(made.describe()))
    return made


def forget() -> None:
    # A node with databases of the operator's own may have no data folder that it can write to.
    with contextlib.suppress(OSError):
        _path().unlink()


def _back_up(names: list[str]) -> backup.Made:
    warn("Backing up before the upgrade ...")
    made = backup.make(records.new_files(names, records.UPGRADE), records.UPGRADE)
    for name, reason in made.failed.items():
        raise CannotRun(
            f"Nothing was migrated, because the backup failed: {reason} "
            f"See to that, or set {records.variable(name)} to another folder, and start again."
        )
    return made


def _note(made: backup.Made, changing: list[str]) -> None:
    files = {name: str(path) for name, path in made.files.items()}
    note = {"taken_at": made.taken_at.isoformat(), "files": files, "changing": changing}
    try:
        with archive.drafting(_path()) as draft:
            draft.file.write(json.dumps(note).encode())
            draft.publish()
    except OSError as error:
        raise CannotRun(f"Nothing was migrated: {_path()} cannot be written ({cause(error)}).") from error


def _noted(changing: list[str]) -> backup.Made | None:
    """A database that was not being migrated then may have been written to since."""
    with contextlib.suppress(OSError, ValueError, KeyError):
        note = json.loads(_path().read_text())
        files = {name: Path(path) for name, path in note["files"].items()}
        if set(changing) <= set(note["changing"]) and all(path.is_file() for path in files.values()):
            return backup.Made(datetime.fromisoformat(note["taken_at"]), files, {}, Counter())
    return None


def _path() -> Path:
    return Home.from_environment().path / NOTE


def _has_data() -> bool:
    with connections["default"].cursor() as cursor:
        return any(databases.rows(cursor, f"workspaces_{table}", "1") for table in ("workspace", "user"))
