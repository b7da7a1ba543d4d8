"""One-off work that runs in a child, so that its imports do not stay in the supervisor's memory."""

import json
import sys
import tempfile
from collections.abc import Callable, Mapping
from typing import Any

from config.home import Home
from config.services.child import Child
from config.services.console import CannotRun


def run(home: Home, name: str, *arguments: str, environment: Mapping[str, str] | None = None) -> Any:
    """Runs the module `config.services.NAME`, and returns or raises what it gave to `answer`."""
    child = Child(
        home=home,
        name=name,
        title="Teamlore",
        command=[sys.executable, "-m", f"config.services.{name}", *arguments],
        environment=environment,
    )
    with tempfile.TemporaryFile() as output:
        try:
            child.start(stdout=output)
            child.wait()
        finally:
            child.stop()
        output.seek(0)
        last_line = output.read().rstrip().rpartition(b"\n")[2]
    try:
        outcome = json.loads(last_line)
    except ValueError:
        raise child.failure() from None
    if "refusal" in outcome:
        raise CannotRun(outcome["refusal"])
    return outcome["result"]


def answer(work: Callable[[], Any]) -> None:
    try:
        outcome = {"result": work()}
    except CannotRun as refusal:
        outcome = {"refusal": str(refusal)}
    print(f"\n{json.dumps(outcome)}", flush=True)
