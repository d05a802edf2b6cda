"""How far a long pass has got, for a display to read. No result depends on it."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

position: str | None = None


def counted(task: str, steps: Iterable[T], total: int) -> Iterator[T]:
    """The same steps, in the same order."""
    global position
    try:
        for number, step in enumerate(steps, 1):
            position = f"{task}, step {number:,} of {total:,}"
            yield step
    finally:
        position = None
