"""What the person who started Teamlore is told."""

import contextlib
import sys


class CannotRun(Exception):
    """Carries one sentence for that person, which is shown in place of a traceback."""


def say(text: str) -> None:
    # A closed terminal or pipe must not stop the supervisor from looking after its children.
    with contextlib.suppress(OSError):
        print(text, flush=True)


def warn(text: str) -> None:
    with contextlib.suppress(OSError):
        print(text, file=sys.stderr, flush=True)


def cause(error: BaseException) -> str:
    """The gist of an error, fit to go inside a sentence."""
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
