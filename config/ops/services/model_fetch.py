"""Fetches the models without keeping the server from starting."""

import sys
from collections.abc import Mapping
from pathlib import Path

from config.home import Home
from config.ops.services.console import say
from config.ops.services.processes import Child

FIRST_WAIT_SECONDS = 60
KEYWORDS_ONLY = (
    "Without the embedding model Teamlore searches by keywords only; "
    "`teamlore fetch_model` fixes that, with no restart."
)


class ModelFetch:
    def __init__(self, home: Home, environment: Mapping[str, str], encoder: Path | None) -> None:
        """`encoder` is the file to wait for, unless an endpoint does the encoding."""
        self._encoder = encoder
        self._is_awaited = False
        self._tried = home.subfolder("run") / "model-tried"
        self._child = Child(
            home=home,
            name="model",
            title="the model's download",
            command=[sys.executable, "-m", "config", "fetch_model"],
            # Without a network the hub's client would report each of its retries.
            environment={"HF_HUB_VERBOSITY": "error", **environment},
        )

    def start(self) -> None:
        """Only a data folder's first start waits, since a missing network can take minutes to show."""
        if self._tried.exists() or self._has_encoder():
            self._child.logs_to_file = True
            self._child.start()
        else:
            self._tried.touch(0o600)
            say("Fetching the models (first start only) ...")
            self._child.start()
            self._wait_for_encoder()
        self._is_awaited = not self._has_encoder()
        if self._is_awaited:
            say(KEYWORDS_ONLY)

    def tend(self) -> None:
        if self._is_awaited and self._has_encoder():
            self._is_awaited = False
            say("The embedding model has arrived, so search is now by meaning too.")
        if self._child.exit_code() is not None:
            self.stop()

    def _has_encoder(self) -> bool:
        return self._encoder is None or self._encoder.exists()

    def _wait_for_encoder(self) -> None:
        """The larger model that judges conflicts comes second, and nothing waits for it."""
        for _ in range(FIRST_WAIT_SECONDS):
            if self._child.wait(1) is not None or self._has_encoder():
                return
        say("The download goes on in the background.")

    def stop(self) -> None:
        self._child.stop()
