"""Takes a move through its steps by hand, as the worker would."""

from django.db import connections

from tests.regions.relocation.everything import rows_in
from workspaces.regions.relocation import runner
from workspaces.regions.relocation.actions import start_move
from workspaces.regions.relocation.models import Move

MARKER = "zanzibar"


def start(team, region="far"):
    return start_move(region, actor=team.owner.actor)


def fresh(move):
    return Move.objects.select_related("workspace").get(pk=move.pk)


def run_until(move, stage=None):
    """Without a stage, to its end."""
    while not ((move := fresh(move)).has_ended or move.stage == stage):
        assert runner.step(move), fresh(move).obstacle
    assert stage in (None, move.stage), move.cause
    return move


def move_to(team, region):
    move = run_until(start(team, region))
    assert not move.cause
    team.workspace.refresh_from_db()
    return move


def held_in(alias, team):
    return {name: rows for name, rows in rows_in(alias, team.workspace).items() if rows}


def dump(alias):
    """Every row of every table, and the names of the indexes."""
    with connections[alias].cursor() as cursor:
        for table in connections[alias].introspection.table_names():
            cursor.execute(f'SELECT row::text FROM "{table}" AS row')
            yield from (f"{table} {text}" for (text,) in cursor.fetchall())
        cursor.execute("SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'")
        yield from (text for (text,) in cursor.fetchall())


def mentions(alias, *words):
    return [row for row in dump(alias) if any(str(word) in row for word in words)]


def audited(team):
    entries = team.workspace.audit.filter(action__startswith="move.").order_by("created_at")
    return [entry.action for entry in entries]
