"""Multiplies the sample workspace in SQL, since learning 100,000 memories would take far longer."""

from memories.drift.models import Anchor
from memories.inbox.models import Notification
from memories.insights import rollup
from memories.models import Event, Hit, Memory, Reaction, Revision, Search
from memories.review.models import Concern
from memories.search import corpus_stats, sql, word_index
from memories.search.models import Terms, Vector
from memories.teamwork.models import Run, Ticket
from workspaces.tenancy import scope

MEMORIES = 100_000
# Of the memories, each of these is a share.
QUEUED, ANCHORED, REACTIONS, SEARCHES, RUNS, TICKETS = 0.05, 0.3, 0.2, 1, 0.2, 0.02
NEWS = 0.02
PEOPLE = 200
OWN_MEMORY = {"memory_id": "md5('memory' || n)::uuid"}


def multiply(team):
    for number in range(PEOPLE):
        team.add(f"Sample Person {number}")
    with team.scope():
        with scope.writing():
            word_index.make_room_for_many()
            # Checking each foreign key would take longer than the copying.
            sql.rows("SET LOCAL session_replication_role = replica")
            open_domain = f"domain_id = '{team.workspace.domains.get(slug='engineering').pk}'"
            _add_memories(open_domain)
            _add_use(open_domain)
        word_index.file_postings()
        sql.rows("VACUUM ANALYZE")
        corpus_stats.recount()
        rollup.start_over()
        while rollup.roll_some():
            pass


def _add_memories(where):
    """A year's worth, in 40 repositories. Nobody has confirmed any, so the older ones are overdue."""
    times = dict.fromkeys(["created_at", "written_at", "confirmed_at"], _spread(365, 1))
    named = {"short_id": "'m' || n", "fingerprint": "n", "title": "title || ' ' || n", "topic": "''"}
    plain = {"pinned": "false", "verified_at": "NULL", "version": "1", "expires_on": "NULL"}
    _copy(
        Memory,
        1,
        f"{where} AND status = 'active'",
        repo="'sample/service-' || n % 40",
        **named | plain | times,
    )
    # Picked by the same rule as the memories were, so that each gets its own original's words and vector.
    is_original = f"{where} AND status = 'active' AND length(fingerprint) = 64"
    original = f"memory_id IN (SELECT id FROM memories_memory WHERE {is_original})"
    _copy(Terms, 1, original, order="memory_id", **OWN_MEMORY)
    _copy(Vector, 1, f"{original} AND chunk = 0", order="memory_id", **OWN_MEMORY)
    _copy(Revision, 1, f"{original} AND state = 'current'", order="memory_id", number="1", **OWN_MEMORY)
    _copy(
        Event,
        1,
        f"{where} AND action = 'learned'",
        short_id="'m' || n",
        created_at=_spread(365, 1),
        **OWN_MEMORY,
    )
    _copy(Anchor, ANCHORED, where, **OWN_MEMORY)
    _copy(
        Concern,
        QUEUED,
        f"{where} AND closed_at IS NULL AND proposal_id IS NULL AND NOT is_mirror",
        **OWN_MEMORY,
    )


def _add_use(where):
    asked = {"created_at": _spread(90, SEARCHES), "run_id": "NULL"}
    _copy(Search, SEARCHES, "is_answered", **asked)
    served = {
        "search_id": "md5('search' || n)::uuid",
        "memory_id": "md5('memory' || (1 + n * 7 % (count / 5)))::uuid",
    }
    _copy(Hit, SEARCHES, where, created_at=asked["created_at"], **served)
    about = {"revision_id": "md5('revision' || n)::uuid", "search_id": "NULL", **OWN_MEMORY}
    _copy(Reaction, REACTIONS, f"{where} AND verdict = 'helped'", created_at=_spread(90, REACTIONS), **about)
    _copy(Notification, NEWS, "TRUE", **OWN_MEMORY)
    _copy(Run, RUNS, "holdout_id IS NOT NULL", session="n", task="n")
    _copy(Ticket, TICKETS, where, number="100 + n")


def _spread(days, share):
    return f"now() - interval '1 hour' - n * interval '{days} days' / {round(MEMORIES * share)}"


def _copy(model, share, where, order="id", **own):
    """Copies the rows that match, in turn. `own` gives columns as SQL over the copy's number `n`."""
    table, columns = model._meta.db_table, [field.column for field in model._meta.concrete_fields]
    own["id"] = f"md5('{model._meta.model_name}' || n)::uuid"
    names, values = (", ".join(given.get(name, f'"{name}"') for name in columns) for given in ({}, own))
    with scope.database().cursor() as cursor:
        cursor.execute(f"""
            WITH originals AS (
                SELECT *, row_number() OVER (ORDER BY {order}) - 1 AS turn FROM {table} WHERE {where}
            ), sizes AS (SELECT {round(MEMORIES * share)} AS count, count(*) AS cycle_length FROM originals)
            INSERT INTO {table} ({names}) SELECT {values}
            FROM sizes CROSS JOIN generate_series(1, count) n JOIN originals ON turn = n % cycle_length
        """)
        assert cursor.rowcount == round(MEMORIES * share), table
