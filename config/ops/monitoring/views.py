"""What load balancers and Prometheus read."""

import contextlib
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import datetime
from typing import Any

from django.conf import settings
from django.db import DatabaseError, connections
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe
from django_redis import get_redis_connection
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.registry import Collector
from redis import RedisError

from config.ops.backups import records
from config.ops.backups.models import Pulse
from config.ops.monitoring import metrics
from memories.embeddings.local import get_encoder
from memories.embeddings.settings import chosen_in, multilingual
from workspaces.auth.access import Rule, declare, public
from workspaces.errors import Unauthenticated
from workspaces.tenancy import queues
from workspaces.tenancy.regions import Region, aliases, here

# Prometheus gives a scrape ten seconds unless told otherwise.
PATIENCE_SECONDS = 4
# `memories.tasks.unfinished`, for all of a region's workspaces at once.
BACKLOG = """
    SELECT count(*), coalesce(extract(epoch FROM now() - min(written_at)), 0) FROM memories_memory
    WHERE NOT is_judged OR NOT is_anchored OR (encoded_with < %(model)s OR encoded_with > %(model)s)
        AND encoded_with != %(multilingual)s
"""

Upkeep = tuple[dict[str, datetime], dict[str, datetime], Pulse | None]


@public
def healthz(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"status": "up"})


@public
def readyz(request: HttpRequest) -> JsonResponse:
    """Only the databases count: without the model or the broker, requests are still served.

    A node stays ready while one of its regions is up, or a load balancer would take the others down too.
    """
    is_up = {alias: answers(alias) for alias in aliases()}
    regions = {region.name: "up" if is_up[region.database] else "down" for region in here()}
    if not is_up["default"] or set(regions.values()) == {"down"}:
        return JsonResponse({"status": "a database cannot be reached", "regions": regions}, status=503)
    search = "hybrid" if get_encoder() else "keywords"
    return JsonResponse({"status": "ready", "search": search, "regions": regions})


def answers(alias: str) -> bool:
    try:
        with connections[alias].cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return False
    return True


def _ask(question: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return question(*arguments)
    finally:
        connections.close_all()


def _answer(asked: Future[Any], deadline: float) -> Any:
    try:
        return asked.result(deadline - time.monotonic())
    except (DatabaseError, TimeoutError):
        return None


def _backlog(region: Region) -> Any:
    with connections[region.database].cursor() as cursor:
        cursor.execute(BACKLOG, {"model": chosen_in(region).name, "multilingual": multilingual().name})
        return cursor.fetchone()


def _upkeep() -> Upkeep:
    return (
        records.last_good_of_each(),
        records.last_safe_of_each(),
        Pulse.objects.filter(name="scheduler").first(),
    )


def _of_the_regions(backlogs: Mapping[str, tuple[int, float] | None]) -> Iterator[Metric]:
    known = {name: backlog for name, backlog in backlogs.items() if backlog}
    is_up = {name: name in known for name in backlogs}
    counts = {name: count for name, (count, _) in known.items()}
    ages = {name: age for name, (_, age) in known.items()}
    yield _gauge("region_up", "Whether the region's database answers this node.", "region", is_up)
    yield _gauge("indexing_backlog", "Memories that the worker has yet to finish.", "region", counts)
    yield _gauge("indexing_backlog_age_seconds", "Since the oldest of those was written.", "region", ages)


def _of_the_control_database(upkeep: Upkeep | None) -> Iterator[Metric]:
    yield GaugeMetricFamily("teamlore_database_up", "Whether the control database answers.", bool(upkeep))
    if not upkeep:
        return
    local, remote, pulse = upkeep
    for name, about, last in (
        ("last_backup_timestamp_seconds", "The last good backup; 0 for none.", local),
        (
            "last_remote_backup_timestamp_seconds",
            "The last remote one whose password is saved; 0 for none.",
            remote,
        ),
    ):
        times = {one: last[one].timestamp() if one in last else 0 for one in records.all_databases()}
        yield _gauge(name, about, "database", times)
    yield GaugeMetricFamily(
        "teamlore_last_pulse_timestamp_seconds",
        "When a worker last ran the scheduler's pulse; 0 for never.",
        pulse.at.timestamp() if pulse else 0,
    )


def _of_the_broker() -> Iterator[Metric]:
    if "redis" not in settings.CACHES["default"]["BACKEND"]:
        return
    lengths = {}
    with contextlib.suppress(RedisError):
        valkey = get_redis_connection()
        lengths = {
            queue: sum(map(valkey.llen, queues.lists_of(queue)))
            for queue in queues.served_with(settings.REGIONS)
        }
    yield GaugeMetricFamily("teamlore_broker_up", "Whether Valkey answers.", bool(lengths))
    yield _gauge("queue_length", "Tasks that wait for a worker.", "queue", lengths)


def _gauge(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"teamlore_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], float(value))
    return family


class Scrape(Collector):
    def collect(self) -> Iterator[Metric]:
        """A part that does not answer is reported as down, and holds up no other."""
        regions = here()
        pool = ThreadPoolExecutor(len(regions) + 1)
        upkeep = pool.submit(_ask, _upkeep)
        backlogs = {region.name: pool.submit(_ask, _backlog, region) for region in regions}
        pool.shutdown(wait=False)
        deadline = time.monotonic() + PATIENCE_SECONDS
        yield from _of_the_broker()
        yield from _of_the_control_database(_answer(upkeep, deadline))
        yield from _of_the_regions({name: _answer(backlog, deadline) for name, backlog in backlogs.items()})
        yield from metrics.families()


@csrf_exempt
@require_safe
@never_cache
def _metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        return JsonResponse({"detail": "Metrics are off until TEAMLORE_METRICS_TOKEN is set."}, status=404)
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if not (constant_time_compare(token.strip(), settings.METRICS_TOKEN) and scheme.lower() == "bearer"):
        detail = "Send the metrics token as 'Authorization: Bearer TOKEN'."
        return JsonResponse({"detail": detail}, status=401, headers=Unauthenticated.headers)
    return HttpResponse(generate_latest(Scrape()), content_type=CONTENT_TYPE_PLAIN_0_0_4)


metrics_view = declare(_metrics, Rule.SIGNATURE)
