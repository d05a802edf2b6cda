"""The one place that runs Hypothesis: seeded, with no deadline and no database."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

T = TypeVar("T")


class _Hit(Exception):
    pass


def smallest(strategy: "SearchStrategy[T]", wanted: Callable[[T], bool], cases: int, seed: int) -> T | None:
    """The smallest wanted value that Hypothesis reaches from the first one among `cases` draws."""
    import hypothesis
    from hypothesis.errors import Unsatisfiable

    hits: list[T] = []
    faults: list[Exception] = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=cases,
        deadline=None,
        database=None,
        derandomize=False,
        phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
        suppress_health_check=list(hypothesis.HealthCheck),
        report_multiple_bugs=False,
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(strategy)
    def probe(value: T) -> None:
        # A crash is not something to shrink: it is kept, and raised outside Hypothesis.
        try:
            hit = not faults and wanted(value)
        except hypothesis.errors.UnsatisfiedAssumption:
            raise
        except Exception as fault:
            faults.append(fault)
            return
        if hit:
            hits.append(value)
            raise _Hit

    with _without_source_constants(), suppress(_Hit, Unsatisfiable, hypothesis.errors.Flaky):
        probe()
    if faults and not hits:
        raise faults[0]
    return hits[-1] if hits else None


@contextmanager
def _without_source_constants() -> Iterator[None]:
    """Hypothesis also draws the literals of whatever modules are loaded, so a seed alone would not fix the result.

    It has no setting for this. If its internals move, searches still work, and a test of repeatability fails.
    """
    from unittest.mock import patch

    from hypothesis.internal.conjecture import providers

    if not all(hasattr(providers, name) for name in ("_get_local_constants", "Constants", "CONSTANTS_CACHE")):
        yield
        return
    internals: Any = providers
    with (
        patch.object(providers, "_get_local_constants", internals.Constants),
        patch.object(providers, "CONSTANTS_CACHE", {}),
    ):
        yield
