"""What is counted as it happens. Every label's values come from the code, so their number is bounded."""

import os
import socket
from collections.abc import Iterable
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, values
from prometheus_client.multiprocess import MultiProcessCollector

# `teamlore serve` names a folder in which each process keeps its counts.
FOLDER = os.environ.get("PROMETHEUS_MULTIPROC_DIR")
if FOLDER:
    # Containers that share the folder have the same process ids.
    values.ValueClass = values.MultiProcessValue(lambda: f"{socket.gethostname()}-{os.getpid()}")

registry = CollectorRegistry()
OURS: dict[str, Any] = {"namespace": "teamlore", "registry": registry}

REQUESTS = Counter("http_requests", "Requests answered.", ["route", "method", "status"], **OURS)
REQUEST_SECONDS = Histogram(
    "http_request_duration_seconds",
    "Time until a response began.",
    ["route"],
    buckets=(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10),
    **OURS,
)
TOOL_CALLS = Counter("mcp_tool_calls", "Calls of MCP tools.", ["tool", "outcome"], **OURS)
TASKS = Counter("tasks", "Background tasks that ended.", ["task", "outcome"], **OURS)
TASK_SECONDS = Histogram(
    "task_duration_seconds", "Time that a task took.", ["task"], buckets=(0.1, 1, 5, 15, 60, 300), **OURS
)


def families() -> Iterable[Metric]:
    return (MultiProcessCollector(None) if FOLDER else registry).collect()
