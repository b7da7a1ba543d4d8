"""All that an embedded installation stores, and what an upgrade has done to it."""

from collections import Counter

from psycopg import connect

from config.ops.backups.pg_dump import ALL_TABLES
from config.ops.services import postgres

KEY = """
    SELECT attname FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY(indkey)
    WHERE indrelid = %s::regclass AND indisprimary ORDER BY attnum
"""
GONE, LOST = "rows", "LOST."
# What may differ after an upgrade and the worker's first pass, and why. Anything else is a loss.
EXPECTED = {
    "signon_identity": {GONE: "They are allauth's social accounts now, which signing in shows."},
    "backups_pulse": {"at": "It is the scheduler's sign of life."},
    "workspaces_key": {"last_used_at": "The key was used to ask whether all is indexed."},
}
# Only for a memory whose file had moved. Its former text must still be there, in its revision.
WHY_MENDED = "A moved file is followed."
MENDED = {
    "memories_memory": ("body", "paths", "version", "fingerprint"),
    "memories_revision": ("state",),
    "memories_anchor": ("path", "spellings"),
    "memories_concern": ("closed_at",),
    "memories_terms": ("hashes",),
    "memories_vector": (GONE,),
}


def read(home):
    """Each table's rows by their key. The server must be stopped."""
    found = {}
    with postgres.standalone(home) as url, connect(url) as connection:
        for (table,) in connection.execute(ALL_TABLES).fetchall():
            key = [column for (column,) in connection.execute(KEY, [table])]
            rows = [row for (row,) in connection.execute(f"SELECT to_jsonb(row) FROM {table} AS row")]
            found[table.removeprefix("public.")] = {
                str([row[one] for one in key] or row): row for row in rows
            }
    return found


def differences(before, after):
    """For each table, in how many rows each column has another value, by why that is expected."""
    events = after.get("memories_event", {})
    new = (events[key] for key in events.keys() - before.get("memories_event", {}).keys())
    mended = {event["memory_id"] for event in new if event["action"] == "mended"}
    found = {}
    for table, rows in before.items():
        now, found[table] = after.get(table, {}), Counter()
        for key, row in rows.items():
            expected = EXPECTED.get(table, {})
            if row.get("memory_id", row.get("id")) in mended:
                expected = expected | dict.fromkeys(MENDED.get(table, ()), WHY_MENDED)
            changed = [one for one in row if row[one] != now[key].get(one)] if key in now else [GONE]
            found[table].update((one, expected.get(one, LOST)) for one in changed)
    return found


def report(name, before, after):
    """Prints each table that had rows, and returns what is lost."""
    lost, changed = [], differences(before, after)
    print(f"\n| {name} | Rows before | After | Differences |\n| --- | --- | --- | --- |")
    for table in sorted(filter(before.get, before)):
        said = " ".join(f"{what} ({count}): {why}" for (what, why), count in changed[table].items())
        print(f"| {table} | {len(before[table])} | {len(after.get(table, {}))} | {said or 'none'} |")
        lost += [f"{name}: {table} has lost {what}." for what, why in changed[table] if why == LOST]
    return lost
