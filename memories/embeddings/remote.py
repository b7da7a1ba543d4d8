"""Text to vectors, by an endpoint that speaks OpenAI's embeddings protocol, as Voyage's does."""

import logging
import math
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from memories.embeddings.base import Embedding, Encoder, EncoderAway, TextRefused, Window, unit
from memories.embeddings.settings import ENDPOINTS, Choice

logger = logging.getLogger(__name__)

# An agent is waiting, and words alone are a fair answer.
IN_A_REQUEST = {"timeout": 1.5, "max_retries": 0}
IN_THE_WORKER = {"timeout": 20, "max_retries": 2}
# Seconds for which a process stops asking from the start of a call that failed.
REST = 15
ABOUT_THE_TEXT = (400, 413, 422)
HARMLESS = "Are you there?"
FIRST_BATCH, LARGEST_BATCH = 4, 64
# Seconds for which batches stay below the size of one that was refused for its size.
CAP_LASTS = 3600
# Characters. So few are within any model's limit, even at two tokens each.
SHORTENED = 250


class RemoteEncoder(Encoder):
    units_a_token = 4

    def __init__(self, choice: Choice, key: str) -> None:
        # Imported here because it is large, and few installations need it.
        from openai import OpenAI

        super().__init__(choice)
        # Local servers take no key, but the SDK insists on one.
        self._client = OpenAI(base_url=choice.url or ENDPOINTS[choice.provider], api_key=key or "none")
        self._failed_at = self._capped_at = -math.inf
        self._timely, self._cap = FIRST_BATCH, LARGEST_BATCH
        self._is_answering = False
        self._probing = threading.Lock()

    def is_ready(self) -> bool:
        """At first and after a failure, a thread of its own finds out, so that nobody waits long."""
        is_due = not self._is_answering and time.monotonic() >= self._failed_at + REST
        if is_due and self._probing.acquire(blocking=False):
            with suppress(TimeoutError):
                _within(IN_A_REQUEST["timeout"], self._probe)
        return self._is_answering

    def _probe(self) -> None:
        began = time.monotonic()
        try:
            if hasattr(self, "scale"):
                self.encode([HARMLESS], is_patient=True)
            else:
                self.calibrate()
            self._is_answering = True
        except EncoderAway:
            self._failed_at = began
        finally:
            self._probing.release()

    def units(self, text: str) -> str:
        return text

    @property
    def batch(self) -> int:  # type: ignore[override]
        is_capped = time.monotonic() < self._capped_at + CAP_LASTS
        return min(self._timely, self._cap if is_capped else LARGEST_BATCH)

    def encode(
        self, windows: Sequence[Window], *, are_queries: bool = False, is_patient: bool = False
    ) -> list[Embedding]:
        if not is_patient:
            return self._request(windows, are_queries, IN_A_REQUEST)
        vectors = [one for one in self.encode_each(windows, are_queries=are_queries) if one is not None]
        if len(vectors) < len(windows):
            raise TextRefused("The embedding endpoint refused a text.")
        return vectors

    def encode_each(self, windows: Sequence[Window], *, are_queries: bool) -> list[Embedding | None]:
        vectors: list[Embedding | None] = []
        while texts := windows[len(vectors) : len(vectors) + self.batch]:
            try:
                vectors += self._paced(texts, are_queries)
            except TextRefused:
                self._check_it_takes_any(are_queries)
                vectors += self._in_parts(texts, are_queries)
        return vectors

    def _check_it_takes_any(self, are_queries: bool) -> None:
        """A wrong model or parameter is answered with 400 too, and is no reason to give a text up."""
        try:
            self._request([HARMLESS], are_queries, IN_THE_WORKER)
        except TextRefused:
            self._failed_at, self._is_answering = time.monotonic(), False
            raise EncoderAway("The embedding endpoint refuses every text. Check the model's name.") from None

    def _in_parts(self, refused: Sequence[Window], are_queries: bool) -> list[Embedding | None]:
        """Either the batch was too large for the endpoint, or one of its texts is at fault."""
        if len(refused) == 1:
            # A long one may be over the model's limit, and a short one may have met a passing fault.
            with suppress(TextRefused):
                return [*self._paced([refused[0][:SHORTENED]], are_queries)]
            self._check_it_takes_any(are_queries)
            return [None]
        half, vectors, is_the_size = (len(refused) + 1) // 2, [], True
        for texts in (refused[:half], refused[half:]):
            try:
                vectors += self._paced(texts, are_queries)
            except TextRefused:
                vectors, is_the_size = vectors + self._in_parts(texts, are_queries), False
        if is_the_size:
            self._cap, self._capped_at = half, time.monotonic()
        return vectors

    def _paced(self, texts: Sequence[Window], are_queries: bool) -> list[Any]:
        """Sizes the next batch to take a quarter of the time allowed, since the worker has other work."""
        began = time.monotonic()
        vectors: list[Embedding] = []
        try:
            vectors = self._request(texts, are_queries, IN_THE_WORKER)
        finally:
            overrun = (time.monotonic() - began) / (IN_THE_WORKER["timeout"] / 4)
            # A quick failure says nothing of its speed.
            if vectors or overrun > 1:
                self._timely = max(1, min(int(len(texts) / max(overrun, 1e-6)), LARGEST_BATCH))
        return vectors

    def _request(self, texts: Sequence[Window], are_queries: bool, manner: dict[str, Any]) -> list[Embedding]:
        from openai import APIStatusError, OpenAIError

        client, began = self._client.with_options(**manner), time.monotonic()
        try:
            return _within(manner["timeout"], partial(self._ask, client, texts, are_queries))
        except (OpenAIError, TimeoutError, AttributeError, TypeError, ValueError) as error:
            status = error.status_code if isinstance(error, APIStatusError) else None
            # An endpoint's own message may quote the text.
            cause = f"HTTP {status}" if status else type(error).__name__
            if status in ABOUT_THE_TEXT:
                logger.warning("The embedding endpoint refused a request (%s).", cause)
                raise TextRefused(f"The embedding endpoint refused a text ({cause}).") from None
            logger.warning("The embedding endpoint failed (%s); search goes by words meanwhile.", cause)
            self._failed_at, self._is_answering = began, False
            raise EncoderAway(f"The embedding endpoint failed ({cause}).") from None

    def _ask(self, client: Any, texts: Sequence[Window], are_queries: bool) -> list[Embedding]:
        provider, _, model = self.choice.model.partition(":")
        extra = {"input_type": "query" if are_queries else "document"} if provider == "voyage" else None
        answer = client.embeddings.create(model=model, input=[one or " " for one in texts], extra_body=extra)
        vectors = np.array([one.embedding for one in sorted(answer.data, key=lambda one: one.index)], float)
        if vectors.ndim != 2 or len(vectors) != len(texts) or not np.isfinite(vectors).all():
            raise ValueError("Not one vector for each text.")
        return list(unit(vectors))


def _within(seconds: float, call: Callable[[], Any]) -> Any:
    """The SDK's timeout starts anew with each retry and each byte, and does not cover looking up the host."""
    answer: Future[Any] = Future()

    def work() -> None:
        try:
            answer.set_result(call())
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return answer.result(seconds)
