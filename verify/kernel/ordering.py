"""Sorting that asks the same comparisons in every version of Python, since a stored proof answers them in turn."""

from bisect import insort
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

T = TypeVar("T")

LONG = 64
"""No proof sorts so many symbols."""


def in_order(items: Iterable[T], key: Callable[[T], Any] | None = None, reverse: bool = False) -> list[T]:
    """As `sorted`. The first run that rises or strictly falls is kept, and the rest are inserted by bisection."""
    given = list(items)[:: -1 if reverse else 1]
    keys: list[Any] = list(map(key, given)) if key else given
    if len(given) < 2 or len(given) >= LONG:
        order = sorted(range(len(given)), key=keys.__getitem__)
    else:
        falls, run = keys[1] < keys[0], 2
        while run < len(given) and (keys[run] < keys[run - 1]) == falls:
            run += 1
        order = list(range(run))[:: -1 if falls else 1]
        for place in range(run, len(given)):
            insort(order, place, key=keys.__getitem__)
    return [given[place] for place in order][:: -1 if reverse else 1]
