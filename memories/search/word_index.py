"""The index of words. It is written with the memory, which is thus findable once acknowledged."""

from collections import Counter
from collections.abc import Sequence
from uuid import UUID

from memories.models import Memory, Reaction, Verdict
from memories.search import sql
from memories.search.models import Terms
from memories.search.terms import hashed, salt, terms
from workspaces.tenancy import scope

# However many queries that it helped with have a word, it counts as if the text had it this often.
MOST_TAUGHT = 2
MOST_COUNTED = 255

MOVE = """
    UPDATE memories_terms SET domain_id = %(target)s, hashes = ARRAY(
        SELECT hash # %(change)s FROM unnest(hashes) WITH ORDINALITY AS each(hash, place) ORDER BY place
    ) WHERE domain_id = %(source)s AND memory_id = ANY(%(ids)s)
"""


def terms_row(memory: Memory, taught_by: Sequence[Reaction] = ()) -> Terms:
    labels = [memory.topic, *memory.tags, *memory.paths]
    counted = Counter(terms("\n".join([*memory.wording, *labels])))
    helped, shunned = (_asked(taught_by, verdict) for verdict in (Verdict.HELPED, Verdict.IRRELEVANT))
    counted.update({term: min(count, MOST_TAUGHT) for term, count in helped.items()})
    return Terms(
        memory_id=memory.pk,
        domain_id=memory.domain_id,
        hashes=(hashed(counted) ^ salt(memory.domain_id)).tolist(),
        counts=bytes(min(count, MOST_COUNTED) for count in counted.values()),
        length=counted.total(),
        shunned=hashed(shunned).tobytes(),
        taught_by=[reaction.pk for reaction in taught_by],
    )


def store(row: Terms) -> None:
    changing = ["hashes", "counts", "length", "shunned", "taught_by"]
    Terms.objects.bulk_create([row], update_conflicts=True, unique_fields=["memory"], update_fields=changing)


def move(memory_ids: set[UUID], target: UUID) -> None:
    """Runs in the transaction that moves the memories to another domain."""
    scope.writable()
    for source in scope.current().domains:
        change = salt(source) ^ salt(target)
        sql.rows(MOVE, {"source": source, "target": target, "change": change, "ids": list(memory_ids)})


def make_room_for_many() -> None:
    """Until the transaction ends, postings are gathered; sorted, they go in several times as fast."""
    sql.rows("SET LOCAL gin_pending_list_limit = '32MB'")


def file_postings() -> None:
    """Every probe of every search reads those that are only gathered, so they should not lie for long."""
    # Only the index's owner may ask. For any other role, PostgreSQL does it once 4 MB have gathered.
    sql.rows(
        "SELECT gin_clean_pending_list(oid) FROM pg_class"
        " WHERE oid = 'postings'::regclass AND pg_has_role(relowner, 'USAGE')"
    )


def _asked(reactions: Sequence[Reaction], verdict: Verdict) -> Counter[str]:
    queries = (reaction.query for reaction in reactions if reaction.verdict == verdict)
    return Counter(term for query in queries for term in dict.fromkeys(terms(query)))
