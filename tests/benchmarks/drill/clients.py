"""Agents that keep writing and searching, over REST and MCP, whatever happens to the server."""

import contextlib
import itertools
import random
import re
import string
import threading
import time
from dataclasses import dataclass
from functools import partial

import httpx2

from tests.benchmarks.drill import curator
from tests.support.server import wait_for

WRITERS = 4
PAUSE_SECONDS = 0.2
TIMEOUT_SECONDS = 30
WORDS = """
    archive backlog balance barcode branch budget cache calendar canary catalogue checkout cluster compiler
    coupon cursor dashboard deadline export firewall fixture gateway heap invoice journal kernel ledger
    linter locale mailbox manifest mirror packet parser payroll pipeline printer quota receipt refund
    replica router sandbox schema sensor shard socket tariff template tenant thumbnail timer voucher
""".split()  # noqa: SIM905


@dataclass(frozen=True)
class Lesson:
    # A word that no other lesson has.
    mark: str
    body: str
    topic: str

    @property
    def title(self):
        return f"About {self.mark}"

    @property
    def arguments(self):
        return {"title": self.title, "body": self.body} | ({"topic": self.topic} if self.topic else {})


@dataclass(frozen=True)
class Attempt:
    is_write: bool
    began: float
    ended: float
    # A status, or what happened instead of one.
    outcome: str
    detail: str = ""
    retry_after: float | None = None
    short_id: str = ""
    data: dict | None = None

    @property
    def has_worked(self):
        return self.outcome in ("200", "201", "202", "204")


class Clients:
    def __init__(self, remote, seed, colleague=None):
        """With a colleague to mention, a curator is among them."""
        self.remote, self.seed = remote, seed
        self.attempts = []
        # In each writer's order: the id that the server gave for each lesson.
        self.acknowledged = {}
        # When each lesson was acknowledged, and each of the curator's promises made.
        self._times, self._promises = {}, {}
        # What came after the backup that was restored.
        self.excused = set()
        self._finishing, self._abandoned = threading.Event(), threading.Event()
        self._threads = [threading.Thread(target=self._write, args=[number]) for number in range(WRITERS)]
        self._threads.append(threading.Thread(target=self._search))
        if colleague:
            self._threads.append(threading.Thread(target=self._curate, args=[colleague]))
        self._restores = 0

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, kind, *_):
        try:
            if kind is None:
                self.finish()
        finally:
            self._finishing.set()
            self._abandoned.set()

    def finish(self):
        """Each writer sees its last lesson through."""
        self._finishing.set()
        wait_for(lambda: self.have_finished, 120)

    @property
    def have_finished(self):
        return not any(thread.is_alive() for thread in self._threads)

    @property
    def promises(self):
        return [one for one in self._promises if one not in self.excused]

    def acknowledged_before(self, moment):
        return [lesson for lesson, at in list(self._times.items()) if at < moment]

    def excuse_since(self, moment):
        """While the server is away. The curator begins a new round, since its memory may be gone."""
        self._restores += 1
        # For the last answers to be noted.
        time.sleep(1)
        self.excused = {one for one, at in (self._times | self._promises).items() if at >= moment}

    def wait_for_writes(self, count, since):
        """The first of that many writes that began after that moment and worked."""

        def enough():
            done = [one for one in self.attempts if one.is_write and one.has_worked and one.began > since]
            return len(done) >= count and done[0]

        return wait_for(enough, 120)

    def _write(self, number):
        door, is_polite = (_over_rest, _over_mcp)[number % 2], number >= WRITERS / 2
        with self._connect() as http:
            for lesson in _memories(f"{self.seed} {number}"):
                while not (attempt := self._try(True, door, http, lesson)).has_worked:
                    # Half of them heed Retry-After. The others find the moment when service returns.
                    if self._abandoned.wait((is_polite and attempt.retry_after) or PAUSE_SECONDS):
                        return
                self.acknowledged[lesson] = attempt.short_id
                self._times[lesson] = attempt.ended
                if self._finishing.wait(PAUSE_SECONDS):
                    return

    def _search(self):
        chance = random.Random(self.seed)
        with self._connect() as http:
            while not self._finishing.wait(PAUSE_SECONDS):
                self._try(False, _look_up, http, " ".join(chance.sample(WORDS, 3)))

    def _curate(self, colleague):
        chance = random.Random(f"{self.seed} curator")
        with self._connect() as http:
            while not self._finishing.is_set():
                with contextlib.suppress(curator.Interrupted):
                    ask = partial(self._ask, http, self._restores)
                    for promise in curator.one_round(ask, _word(chance), colleague):
                        self._promises[promise] = time.monotonic()

    def _ask(self, http, restores, method, path, if_done=None, **body):
        """`if_done` is the status with which a repeat is refused, if only the first answer was lost."""

        def send(http, tries):
            response = http.request(method, f"/api/v1/{path}", **body)
            if response.is_success:
                return response, {"data": response.json() if response.content else {}}
            is_done = tries > 1 and response.status_code == if_done
            return response, {"outcome": "200"} if is_done else {"detail": f"{path} {response.text}"}

        if self._finishing.wait(PAUSE_SECONDS / 2):
            raise curator.Interrupted
        for tries in itertools.count(1):
            if restores != self._restores or self._abandoned.is_set():
                break
            if (attempt := self._try(False, send, http, tries)).has_worked:
                return curator.Answer(attempt.data, tries)
            # The drill reports it, and no repeat would mend it.
            if attempt.outcome != "no connection" and not attempt.retry_after:
                break
            time.sleep(PAUSE_SECONDS)
        raise curator.Interrupted

    def _connect(self):
        return httpx2.Client(
            base_url=self.remote.server.url, headers=self.remote.headers, timeout=TIMEOUT_SECONDS
        )

    def _try(self, is_write, send, http, subject):
        began = time.monotonic()
        try:
            response, answer = send(http, subject)
            wait = response.headers.get("Retry-After")
            answer = {"outcome": str(response.status_code), "retry_after": wait and float(wait)} | answer
        except httpx2.TransportError as error:
            answer = {"outcome": "timeout" if isinstance(error, httpx2.TimeoutException) else "no connection"}
        self.attempts.append(attempt := Attempt(is_write, began, time.monotonic(), **answer))
        return attempt


def _memories(seed):
    """Every fourth revises the writer's own topic, so that a retry could double a revision too."""
    chance = random.Random(seed)
    topic = _word(chance)
    for number in itertools.count(1):
        mark = _word(chance)
        body = "The {} {} of {} goes with the {} {}.".format(
            *chance.sample(WORDS, 2), mark, *chance.sample(WORDS, 2)
        )
        yield Lesson(mark, body, "" if number % 4 else topic)


def _word(chance):
    return "".join(chance.choices(string.ascii_lowercase, k=12))


def _over_rest(http, lesson):
    response = http.post("/api/v1/memories", json=lesson.arguments)
    return response, {"short_id": response.json()["id"]} if response.is_success else {"detail": response.text}


def _over_mcp(http, lesson):
    params = {"name": "lore_learn", "arguments": lesson.arguments}
    response = http.post("/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    if not response.is_success:
        return response, {"detail": response.text}
    result = response.json().get("result")
    if not result or result["isError"]:
        return response, {"outcome": "tool error", "detail": response.text}
    return response, {"short_id": re.search(r"\[(\w+)\]", result["content"][0]["text"])[1]}


def _look_up(http, query):
    response = http.post("/api/v1/search", json={"query": query})
    return response, {} if response.is_success else {"detail": response.text}
