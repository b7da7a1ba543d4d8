"""Importing makes a million objects and no garbage, and looking for some takes a sixth of a start."""

import gc

DEFAULT_THRESHOLDS = gc.get_threshold()


def collect_less_often() -> None:
    gc.set_threshold(50_000, *DEFAULT_THRESHOLDS[1:])


def restore_thresholds() -> None:
    """For a process that goes on to serve, whose garbage may be large."""
    gc.set_threshold(*DEFAULT_THRESHOLDS)
