"""What is counted as it happens. Every label's values come from the code, so their number is bounded."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily, Metric

from config.monitoring.tally import Series, tally


@dataclass(frozen=True)
class Counter:
    name: str
    meaning: str
    labels: tuple[str, ...]

    def add(self, *labels: str) -> None:
        tally.add((self.name, *labels))

    def family(self, totals: Mapping[Series, float]) -> Metric:
        family = CounterMetricFamily(self.name, self.meaning, labels=self.labels)
        for name, *labels in sorted(totals):
            if name == self.name:
                family.add_metric(labels, totals[name, *labels])
        return family


@dataclass(frozen=True)
class Histogram:
    name: str
    meaning: str
    label: str
    bounds: tuple[float, ...]

    def observe(self, seconds: float, label: str) -> None:
        tally.add((self.name, label, self._buckets[bisect_left(self.bounds, seconds)]))
        tally.add((self.name, label, "sum"), seconds)

    def family(self, totals: Mapping[Series, float]) -> Metric:
        family = HistogramMetricFamily(self.name, self.meaning, labels=[self.label])
        for label in sorted({series[1] for series in totals if series[0] == self.name}):
            counts = accumulate(totals.get((self.name, label, bucket), 0) for bucket in self._buckets)
            buckets = list(zip(self._buckets, counts, strict=True))
            family.add_metric([label], buckets, totals.get((self.name, label, "sum"), 0))
        return family

    @cached_property
    def _buckets(self) -> list[str]:
        return [*map(str, self.bounds), "+Inf"]


REQUESTS = Counter("teamlore_http_requests", "Requests answered.", ("route", "method", "status"))
REQUEST_SECONDS = Histogram(
    "teamlore_http_request_duration_seconds",
    "Time until a response began.",
    "route",
    (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0),
)
TOOL_CALLS = Counter("teamlore_mcp_tool_calls", "Calls of MCP tools.", ("tool", "outcome"))
TASKS = Counter("teamlore_tasks", "Background tasks that ended.", ("task", "outcome"))
TASK_SECONDS = Histogram(
    "teamlore_task_duration_seconds", "Time that a task took.", "task", (0.1, 1.0, 5.0, 15.0, 60.0, 300.0)
)


def families() -> Iterator[Metric]:
    totals = tally.totals()
    for measure in (REQUESTS, REQUEST_SECONDS, TOOL_CALLS, TASKS, TASK_SECONDS):
        yield measure.family(totals)
