"""Holds what the server acknowledged against what it has."""

import time
from collections import defaultdict

import httpx2

from tests.ops.services.observing import sql

REVISIONS = """
    SELECT revision.title, memory.short_id
    FROM memories_revision AS revision JOIN memories_memory AS memory ON memory.id = revision.memory_id
"""
ENCODED = """
    SELECT memory.title FROM memories_memory AS memory JOIN memories_vector AS vector
    ON (vector.memory_id, vector.model, vector.chunk) = (memory.id, memory.encoded_with, 0)
"""


def audit(remote, acknowledged, excused=()):
    """How many lessons were lost, were stored twice, and cannot be found by their words or lack a vector."""
    database = remote.server.home.database_url()
    stored = defaultdict(list)
    for title, short_id in sql(database, REVISIONS):
        stored[title].append(short_id)
    encoded = {title for (title,) in sql(database, ENCODED)}
    # Of a topic's revisions, only the last is served.
    current = {lesson.topic or lesson.mark: lesson for lesson in acknowledged}.values()
    current = [lesson for lesson in current if lesson not in excused]
    acknowledged = {lesson: short_id for lesson, short_id in acknowledged.items() if lesson not in excused}
    with httpx2.Client(base_url=remote.server.url, headers=remote.headers, timeout=60) as http:
        found = [one for one in current if acknowledged[one] in _search(http, one.mark)]
    return {
        "lost": sum(short_id not in stored[lesson.title] for lesson, short_id in acknowledged.items()),
        "doubled": sum(len(stored[lesson.title]) > 1 for lesson in acknowledged),
        "unsearchable": len(current) - sum(lesson.title in encoded for lesson in found),
    }


def broken(server, promises, seconds):
    """Those that are not kept, and those that are kept too often. Some are the worker's to keep, in time."""
    deadline, waiting = time.monotonic() + seconds, list(promises)
    while (
        waiting := [one for one in waiting if not count(server, one.query)]
    ) and time.monotonic() < deadline:
        time.sleep(1)
    counts = {one: count(server, one.query) for one in promises}
    return [one for one in counts if not counts[one]], [one for one in counts if counts[one] > one.most]


def count(server, query):
    return sql(server.home.database_url(), query)[0][0]


def _search(http, query):
    response = http.post("/api/v1/search", json={"query": query}).raise_for_status()
    return [hit["id"] for hit in response.json()["results"]]
