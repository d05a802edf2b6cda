"""A guard around users' code, so that a fault it swallows is still seen."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import Context, ContextVar
from dataclasses import dataclass, field
from math import inf
from typing import NoReturn, TypeVar

from verify.kernel.errors import Undecided

T = TypeVar("T")


@dataclass
class Guard:
    faults: list[Exception] = field(default_factory=list)
    unverified: list[str] = field(default_factory=list)
    """The answers that the code was given, and that the checker has not confirmed."""
    items: int = 0
    """How many the code's ranges, loops and repeated lists have had."""
    max_items: int = 1_000_000
    max_bits: float = inf
    """A longer sum, product or power of rationals stays a constant, which is exact but compared by balls."""
    unread: set[object] = field(default_factory=set)
    """The generators that the code has made and not yet read."""
    in_formula: bool = False
    """In a lemma's formula an int and a `Real` must act alike, so there no number is compared with its digits."""


_guard: ContextVar[Guard | None] = ContextVar("guard", default=None)


@contextmanager
def exactly(guard: Guard | None = None) -> Iterator[None]:
    """Forbid floats, and raise again any numerical fault that the block caught.

    An `except` branch that runs on symbols but not on fractions would make the two disagree.
    """
    if guard is None and is_guarded():
        yield
        return
    token = _guard.set(guard := guard or Guard())
    try:
        yield
    finally:
        _guard.reset(token)
    if guard.faults:
        raise guard.faults[0]


def is_guarded() -> bool:
    return _guard.get() is not None


def fail(fault: Exception) -> NoReturn:
    """Raise a fault that the guard remembers."""
    if guard := _guard.get():
        guard.faults.append(fault)
    raise fault


def count_items(count: int) -> None:
    """An argument may be an enormous number, so work that grows with one has a limit."""
    guard = current_guard()
    guard.items += count
    if guard.items > guard.max_items:
        fail(Undecided(f"its ranges and loops have more than {guard.max_items:,} items"))


def current_guard() -> Guard:
    return _guard.get() or Guard()


def unverified(what: str) -> None:
    """A public call says that its answer comes from untrusted code. No proof or refutation may then rest on it."""
    if guard := _guard.get():
        guard.unverified.append(what)


def apart(search: Callable[[], T], *verified: type[Exception]) -> T:
    """Run a search outside the caller's guard, as a proof that it tries and fails is no fault of the caller's.

    If it raises, a lemma must not take that for an answer, unless the error is of a kind that is `verified`.
    """
    try:
        return Context().run(search)
    except Exception as error:
        if not isinstance(error, verified):
            unverified("a search that failed")
        raise
