"""Backups whose dumps are only a few bytes, for what happens before any is loaded."""

from dataclasses import replace
from datetime import UTC, datetime

from config.ops.backups import archive
from config.ops.backups.archive import SECRET_KEY, Manifest, member_for
from config.ops.upgrades.databases import known

SAMPLE = Manifest(
    id="one",
    installation="ours",
    taken_at=datetime(2026, 1, 1, tzinfo=UTC),
    reason="manual",
    teamlore="0.1.0",
    databases={},
    workspaces={},
    settings={},
    sha256={},
)


def sample(path, *names, key="only for tests", **fields):
    databases = dict.fromkeys(names or ["default"], sorted(known()))
    with path.open("wb") as file, archive.writing(file) as writer:
        for name in databases:
            writer.add(member_for(name), [b"rows of ", name.encode()])
        if "default" in databases:
            writer.add(SECRET_KEY, [key.encode()])
        writer.finish(replace(SAMPLE, **{"databases": databases} | fields))
    return path
