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

from memories.encoding.base import Embedding, Encoder, EncoderAway, TextRefused, Window, unit
from memories.encoding.choice import ENDPOINTS, Choice

logger = logging.getLogger(__name__)

# An agent is waiting, and words alone are a fair answer.
IN_A_REQUEST = {"timeout": 1.5, "max_retries": 0}
IN_THE_WORKER = {"timeout": 20, "max_retries": 2}
# Seconds for which a process stops asking from the start of a call that failed.
REST = 15
ABOUT_THE_TEXT = (400, 413, 422)


class RemoteEncoder(Encoder):
    units_a_token = 4
    batch = 64

    def __init__(self, choice: Choice, key: str) -> None:
        # Imported here because it is large, and few installations need it.
        from openai import OpenAI

        super().__init__(choice)
        # Local servers take no key, but the SDK insists on one.
        self._client = OpenAI(base_url=choice.url or ENDPOINTS[choice.provider], api_key=key or "none")
        self._failed_at = -math.inf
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
                self.encode(["Are you there?"], is_patient=True)
            else:
                self.calibrate()
            self._is_answering = True
        except EncoderAway:
            self._failed_at = began
        finally:
            self._probing.release()

    def units(self, text: str) -> str:
        return text

    def encode(
        self, windows: Sequence[Window], *, are_queries: bool = False, is_patient: bool = False
    ) -> list[Embedding]:
        from openai import APIStatusError, OpenAIError

        manner, began = IN_THE_WORKER if is_patient else IN_A_REQUEST, time.monotonic()
        client = self._client.with_options(**manner)
        batches = (windows[start : start + self.batch] for start in range(0, len(windows), self.batch))
        try:
            asks = (partial(self._ask, client, batch, are_queries) for batch in batches)
            return [vector for ask in asks for vector in _within(manner["timeout"], ask)]
        except (OpenAIError, TimeoutError, AttributeError, TypeError, ValueError) as error:
            status = error.status_code if isinstance(error, APIStatusError) else None
            # An endpoint's own message may quote the text.
            cause = f"HTTP {status}" if status else type(error).__name__
            logger.warning("The embedding endpoint failed (%s); search goes by words meanwhile.", cause)
            if status in ABOUT_THE_TEXT:
                raise TextRefused(f"The embedding endpoint refused a text ({cause}).") from None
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
