"""Fetches the embedding model without keeping the server from starting."""

import sys
from collections.abc import Mapping

from config.home import Home
from config.services.child import Child
from config.services.console import say

FIRST_WAIT_SECONDS = 60
KEYWORDS_ONLY = (
    "Without the embedding model Teamlore searches by keywords only; "
    "`teamlore fetch_model` fixes that, with no restart."
)


class ModelFetch:
    def __init__(self, home: Home, environment: Mapping[str, str]) -> None:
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
        if self._tried.exists():
            self._child.logs_to_file = True
            self._child.start()
            say(KEYWORDS_ONLY)
            return
        self._tried.touch(0o600)
        say("Fetching the embedding model (first start only) ...")
        self._child.start()
        code = self._child.wait(FIRST_WAIT_SECONDS)
        if code is None:
            say("The download goes on in the background; until it ends, search is by keywords only.")
            return
        self.stop()
        if code != 0:
            say(KEYWORDS_ONLY)

    def tend(self) -> None:
        code = self._child.exit_code()
        if code is None:
            return
        self.stop()
        if code == 0:
            say("The embedding model has arrived, so search is now by meaning too.")
        elif not self._child.logs_to_file:
            say(KEYWORDS_ONLY)

    def stop(self) -> None:
        self._child.stop()
