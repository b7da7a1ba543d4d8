"""Rankings and timings, summed up and laid out."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

Row = dict[str, Any]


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
