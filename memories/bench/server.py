"""The running server as the benchmark sees it, and the figures that it takes."""

import re
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np
import psutil
import urllib3
from django.conf import settings

from memories.actions.bulk import MOST_AT_ONCE
from workspaces.actions.keys import create_key
from workspaces.actions.members import add_member
from workspaces.actions.people import ensure_person
from workspaces.actions.workspaces import ensure_workspace, erase_workspace, slug_for
from workspaces.errors import Refusal
from workspaces.models import Role
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

HIT = re.compile(r"^\[(\w+)\] ", re.MULTILINE)
PATIENCE = 300

Progress = Callable[[str], None]
# Reserved, so that no mail for these people can reach a real one.
MAIL_DOMAIN = "bench.invalid"

Row = dict[str, Any]


class Caller:
    def __init__(self, key: str) -> None:
        self.key = key
        # Seconds that the last request took, leaving out any wait for the rate limit.
        self.took = 0.0
        self.was_throttled = False
        headers = {"Authorization": f"Bearer {key}", "User-Agent": "bench"}
        self._pool = urllib3.PoolManager(headers=headers, timeout=PATIENCE, retries=False)

    def api(self, route: str, body: Any = None) -> Any:
        return self._send(f"/api/v1/{route}", body)

    def tool(self, name: str, **arguments: Any) -> str:
        call = {"name": name, "arguments": arguments}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        result = self._send("/mcp", message)["result"]
        if result["isError"]:
            raise Refusal(f"{name} failed: {result['content'][0]['text']}")
        return result["content"][0]["text"]

    def search(self, query: str, limit: int) -> list[dict[str, Any]]:
        return self.api("search", {"query": query, "limit": limit})["results"]

    def prompt(self, text: str) -> list[str]:
        """The ids that a hook would be given unasked, at the first prompt of a run."""
        event = {"client": "claude", "session": uuid.uuid4().hex, "event": "prompt", "text": text}
        return HIT.findall(self.api("hooks", event)["context"])

    def _send(self, path: str, body: Any) -> Any:
        while (response := self._exchange(path, body)).status == 429:
            self.was_throttled = True
            time.sleep(int(response.headers["Retry-After"]))
        if response.status >= 300:
            raise Refusal(
                f"{path} answered {response.status}: {response.data[:300].decode(errors='replace')}"
            )
        return response.json()

    def _exchange(self, path: str, body: Any) -> urllib3.BaseHTTPResponse:
        started = time.perf_counter()
        try:
            response = self._pool.request(
                "GET" if body is None else "POST", settings.SITE_URL + path, json=body
            )
        except urllib3.exceptions.HTTPError as error:
            advice = "The benchmark runs beside `teamlore serve`."
            raise Refusal(f"{settings.SITE_URL} does not answer ({error}). {advice}") from None
        self.took = time.perf_counter() - started
        return response


class Scratch:
    def __init__(self, name: str) -> None:
        self.workspace, _ = ensure_workspace(slug_for(f"scratch-benchmark-{name}"), f"Benchmark: {name}")
        self.writer, self.writing = self._join("Benchmark Writer", Role.OWNER)
        # Another person, since an author's own praise counts for nothing.
        self.asker, self.asking = self._join("Benchmark Asker", Role.MEMBER)

    def load(self, texts: list[dict[str, str]]) -> list[str]:
        """Their ids. Those that are there already are not stored twice."""
        batches = (texts[start : start + MOST_AT_ONCE] for start in range(0, len(texts), MOST_AT_ONCE))
        return [
            one for batch in batches for one in self.writing.api("memories/bulk", {"memories": batch})["ids"]
        ]

    def wait_for_the_worker(self, progress: Progress) -> None:
        while left := (status := self.writing.api("status"))["indexing"]:
            if status["search"] != "hybrid":
                raise Refusal("The server has no encoder. `teamlore fetch_model` gets it.")
            progress(f"{left:,} left to index")
            time.sleep(1 if left < 100 else 5)

    def erase(self) -> None:
        people = [self.writer.user, self.asker.user]
        erase_workspace(self.workspace)
        for person in people:
            if person and not person.memberships.exists():
                person.delete()

    def _join(self, name: str, role: Role) -> tuple[Actor, Caller]:
        person = ensure_person(f"{slug_for(name)}@{MAIL_DOMAIN}", name=name)
        actor = Actor.member(add_member(person, role, actor=Actor.system(self.workspace)))
        return actor, Caller(create_key("Benchmark", actor=actor, days=1)[1])


@contextmanager
def scratch(name: str, *, keep: bool) -> Iterator[Scratch]:
    made = Scratch(name)
    try:
        with scope.enter(made.writer):
            yield made
    finally:
        if not keep:
            made.erase()


def megabytes() -> float | None:
    """PSS of `teamlore serve` and all that it started, less shared memory, which is PostgreSQL's buffers.

    None where that cannot be told: off Linux, or for a server that runs elsewhere or in another way.
    """
    with suppress(psutil.Error, OSError):
        if supervisor := _supervisor():
            return sum(map(_own_kilobytes, [supervisor, *supervisor.children(recursive=True)])) / 1024
    return None


def _supervisor() -> psutil.Process | None:
    port = urlsplit(settings.SITE_URL).port
    for socket in psutil.net_connections("tcp"):
        if socket.status == psutil.CONN_LISTEN and socket.laddr and socket.laddr.port == port and socket.pid:
            listener = psutil.Process(socket.pid)
            return next((one for one in [listener, *listener.parents()] if "serve" in one.cmdline()), None)
    return None


def _own_kilobytes(process: psutil.Process) -> int:
    lines = Path(f"/proc/{process.pid}/smaps_rollup").read_text().splitlines()[1:]
    sizes = {name: int(size) for name, size, _ in map(str.split, lines)}
    return sizes["Pss:"] - sizes["Pss_Shmem:"]


def scores(places: Sequence[int | None]) -> Row:
    """Each is the place of a query's first right answer, from 1, or None if none came."""
    known = [place for place in places if place]
    return {
        "first": known.count(1) / len(places),
        "in five": sum(place <= 5 for place in known) / len(places),
        "MRR": sum(1 / place for place in known) / len(places),
    }


def latency(seconds: Sequence[float]) -> Row:
    median, slow = np.percentile(seconds, [50, 95]) * 1000
    return {"median ms": float(median), "95th ms": float(slow)}


def timed(step: Callable[[Any], Any], inputs: Iterable[Any]) -> tuple[list[Any], list[float]]:
    results, seconds = [], []
    for one in inputs:
        started = time.perf_counter()
        results.append(step(one))
        seconds.append(time.perf_counter() - started)
    return results, seconds


def table(title: str, rows: dict[str, Row]) -> str:
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    lines = [
        [title, *columns],
        *([name, *(_cell(row.get(one)) for one in columns)] for name, row in rows.items()),
    ]
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join(
        "   ".join([name.ljust(first), *map(str.rjust, cells, widths)]).rstrip() for name, *cells in lines
    )


def _cell(value: float | None) -> str:
    if value is None:
        return ""
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:.3f}" if abs(value) <= 1 else f"{value:,.{1 if value < 1000 else 0}f}"
