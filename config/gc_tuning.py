"""Importing makes a million objects and no garbage, and looking for some takes a sixth of a start."""

import gc

USUAL = gc.get_threshold()


def seldom() -> None:
    gc.set_threshold(50_000, *USUAL[1:])


def as_usual() -> None:
    """For a process that goes on to serve, whose garbage may be large."""
    gc.set_threshold(*USUAL)
