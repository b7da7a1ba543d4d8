"""Fills the workspace in scope with 90 days of a large team's events, by SQL."""

from memories.insights import gaps
from memories.insights.models import Gap, Question
from memories.models import Event, Hit, Memory, Reaction, Revision, Search
from memories.review.models import Concern
from workspaces.tenancy import scope

SEARCHES, REACTIONS, MEMORIES = 900_000, 90_000, 10_000
PEOPLE, REPOS, CLIENTS, GAPS = 100, 40, 5, 2_000
OURS = "{} WHERE workspace_id = %(workspace_id)s"


def made_up_id(kind, number):
    return f"md5('{kind}' || ({number}))::uuid"


def signed(person):
    """Each person has a key and a client."""
    return {
        "author_id": made_up_id("person", person),
        "author_name": f"'Person ' || ({person})",
        "key_id": made_up_id("key", person),
        "client": f"'client-' || ({person}) %% {CLIENTS}",
    }


def copied(*columns):
    return {column: column for column in columns}


def spread(count):
    """Numbered rows, evenly over the 90 days and in their order."""
    return f"""(
        SELECT n, floor(random() * {PEOPLE})::int AS person,
            floor(random() ^ 2 * {MEMORIES})::int + 1 AS lesson,
            now() - interval '90 days' * (1 - n::float / {count}) AS created_at
        FROM generate_series(1, {count}) n
    ) spread"""


def domain_of(lesson):
    """One lesson in twenty is in the last domain."""
    return f"(%(domains)s::uuid[])[CASE WHEN {lesson} %% 20 = 0 THEN 3 ELSE 1 + {lesson} %% 2 END]"


def insert(model, source, /, **values):
    """A column that is not named gets its field's default."""
    arguments = {"domains": list(scope.current().domains), "model": gaps.model_name()}
    values = {"id": "gen_random_uuid()"} | values
    for field in model._meta.concrete_fields:
        if field.column not in values:
            arguments[field.column] = field.get_db_prep_save(field.get_default(), scope.database())
            values[field.column] = f"%({field.column})s::{field.db_type(scope.database())}"
    columns, selected = ", ".join(f'"{column}"' for column in values), ", ".join(values.values())
    with scope.database().cursor() as cursor:
        query = f"INSERT INTO {model._meta.db_table} ({columns}) SELECT {selected} FROM {source}"
        cursor.execute(query, arguments)
        cursor.execute(f"ANALYZE {model._meta.db_table}")


def fill():
    with scope.writing(), scope.database().cursor() as cursor:
        # Checking each foreign key would take longer than all the rest.
        cursor.execute("SET LOCAL session_replication_role = replica; SELECT setseed(0.5)")
        add_lessons()
        add_reviews()
        add_searches()
        add_reactions()
        add_gaps()


def add_lessons():
    insert(
        Memory,
        spread(MEMORIES),
        id=made_up_id("memory", "n"),
        domain_id=domain_of("n"),
        short_id="'m' || n",
        title="'Lesson ' || n",
        fingerprint="md5(n::text)",
        repo=f"'acme/repo-' || n %% {REPOS}",
        trust="random()",
        encoded_with="%(model)s",
        is_judged="true",
        is_anchored="true",
        created_at="created_at",
        **signed("person"),
    )
    own = copied("domain_id", "created_at", *signed(""))
    insert(
        Revision,
        OURS.format("memories_memory"),
        id="id",
        memory_id="id",
        number="1",
        state="'current'",
        **own,
    )
    insert(Event, OURS.format("memories_memory"), memory_id="id", action="'learned'", **own)


def add_reviews():
    """Three lessons in ten were doubted, and the last few days' are still in the queue."""
    closed_at = "created_at + interval '6 days' * random()"
    doubted = (
        f"(SELECT *, {closed_at} AS closed_at FROM {OURS.format('memories_memory')} AND trust < 0.3) doubted"
    )
    own = {"memory_id": "id", "domain_id": "domain_id"}
    closed = "CASE WHEN closed_at < now() THEN closed_at END"
    insert(Concern, doubted, reason="'path_changed'", raised_at="created_at", closed_at=closed, **own)
    settled = f"{OURS.format('memories_concern')} AND closed_at IS NOT NULL"
    insert(Event, settled, action="'kept'", created_at="closed_at", **copied("memory_id", "domain_id"))


def add_searches():
    """A quarter are hooks'. Four in five are answered, with two hits. A person has four repositories."""
    insert(
        Search,
        spread(SEARCHES),
        id=made_up_id("search", "n"),
        occasion="CASE WHEN n %% 4 = 0 THEN 'prompt' ELSE 'search' END",
        query="'A question about thing number ' || n",
        repo=f"'acme/repo-' || (person + floor(random() * 4)::int) %% {REPOS}",
        found="CASE WHEN n %% 5 = 0 THEN 0 ELSE 2 END",
        is_answered="n %% 5 <> 0",
        tokens="CASE WHEN n %% 5 = 0 THEN 0 ELSE 100 + random() * 500 END",
        milliseconds="15 + 400 * random() ^ 4",
        created_at="created_at",
        **signed("person"),
    )
    served = f"""(
        SELECT id, created_at, generate_series(1, found) AS place FROM {OURS.format("memories_search")}
    ) served, LATERAL (SELECT 1 + abs(hashtext(id::text || place) %% {MEMORIES}) AS lesson) chosen"""
    insert(
        Hit,
        served,
        search_id="id",
        memory_id=made_up_id("memory", "lesson"),
        domain_id=domain_of("lesson"),
        version="1",
        was_weak="false",
        had_warning="random() < 0.08",
        **copied("place", "created_at"),
    )


def add_reactions():
    insert(
        Reaction,
        spread(REACTIONS),
        memory_id=made_up_id("memory", "lesson"),
        revision_id=made_up_id("memory", "lesson"),
        domain_id=domain_of("lesson"),
        search_id=made_up_id("search", f"n * {SEARCHES // REACTIONS} - 1"),
        verdict="CASE WHEN random() < 0.8 THEN 'helped' ELSE 'irrelevant' END",
        created_at="created_at",
        **signed("person"),
    )


def add_gaps():
    """As the worker would leave them, without its hours of encoding."""
    gaps = f"generate_series(0, {GAPS - 1}) n"
    embedding = "array_fill(0.05, ARRAY[384])::halfvec"
    insert(Gap, gaps, id=made_up_id("gap", "n"), model="%(model)s", embedding=embedding, checked_at="now()")
    insert(
        Question,
        f"{OURS.format('memories_search')} AND occasion = 'search' AND NOT is_answered",
        gap_id=made_up_id("gap", f"floor(random() ^ 3 * {GAPS})"),
        search_id="id",
        asked_at="created_at",
        repo="repo",
        home_id="(%(domains)s::uuid[])[1]",
        domains="(%(domains)s::uuid[])[1:2 + (random() < 0.1)::int]",
    )
