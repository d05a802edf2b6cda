"""A loop of any length. Either some step is the first that does not end normally, or all of them do.

In the first case the path evaluates that step, and so ends as the loop would. In both it knows that the earlier steps
ended normally. So an `assert` in a loop, or an `all`, is proved with all its earlier instances at hand.
"""

from collections.abc import Callable
from functools import partial
from math import inf
from typing import Any, NoReturn, TypeVar

from verify.kernel.errors import Failed, Undefined, Unmet
from verify.kernel.guard import Guard, current_guard, exactly, fail
from verify.kernel.real import RELATIONS, Real
from verify.kernel.terms.evaluation import Stop
from verify.theories.lemmas.arrays import Array
from verify.theories.lemmas.path import ProofPath, Quotient, refuse
from verify.theories.lemmas.polynomials import RING
from verify.theories.lemmas.unlisted.applications import applied, identity

T = TypeVar("T")


def impossible(path: ProofPath) -> NoReturn:
    path.add(RING.constant(0), RELATIONS[">"])
    fail(Unmet("the case is impossible"))


def surely(path: ProofPath, compute: Callable[..., T], *arguments: Any) -> T:
    """Something that is known to end normally. So a case in which it does not is impossible."""
    earlier, path.is_sure = path.is_sure, True
    try:
        with exactly(Guard(in_formula=True)):
            return compute(*arguments)
    except (Undefined, Unmet, Failed):
        if path.hypothetical:
            refuse("an integrand fails where there may be no mass")
        impossible(path)
    except Exception as error:
        refuse(str(error))
    finally:
        path.is_sure = earlier


def index_below(path: ProofPath, function: Any, words: str, length: Real) -> Quotient:
    """A whole number from 0 to length - 1, for a length that is positive."""
    index = applied(path, function, words, [length])
    path.wholes.add(path.number_of(index))
    path.know(index, ">=")
    path.know(length - 1 - index, ">=")
    return index


class Loop:
    """`step(state, k)` is the next state, or a `Stop`.

    A state is None, a truth value, a finite number, an array, or a tuple or a list of states. It keeps its kind.
    """

    invariant: Callable[[Any, Real], Any] | None = None
    """The assertions with which step k ends, as a function of the state that it makes, and of k."""

    def __init__(self, path: ProofPath, words: str, start: Any, step: Callable[[Any, Real], Any]) -> None:
        self.path, self.words, self.start, self.step = path, words, start, step
        self.key, self.kind = identity((start, step)), _kind(start)
        path.on_loop(self)

    def run(self, length: Real, can_stop: bool = False) -> Any:
        """The last state, or the `Stop`. Only a loop that `can_stop` may have one."""
        path, key = self.path, (self.key, self.path.lift(length).key)
        if path.locators or path.hypothetical:
            refuse("it has a loop inside an expectation")
        for law in path.laws:  # any number of steps may each take an expectation
            law.others = inf
        if not path.lift(length).raw:
            return self.start
        if key not in path.applied:
            path.applied[key] = (can_stop or not path.is_sure) and path.either()
        if not path.applied[key]:
            self.completes(length)
            return self.state(length)
        first = index_below(path, ("first", self.key), f"the first step that ends {self.words}, of {{}}", length)
        self.completes(first)
        unread = set(current_guard().unread)
        if type(found := self.advance(first)) is Stop:
            return found if can_stop else refuse("a loop is stopped from outside its body")
        if current_guard().unread != unread:  # a proof runs a step as often as it likes, so none may leave a trace
            refuse("a generator is shared with a loop or a list of any length. Make it a list")
        return impossible(path)

    def completes(self, steps: Real) -> None:
        """So many of its steps end normally."""
        self.path.runs.setdefault((self.key, self.path.lift(steps).key), (self, self.path.lift(steps)))

    def state(self, k: Real, place: tuple[int, ...] = ()) -> Any:
        """After k steps that end normally: a symbol for each number in it."""
        start = _part(self.start, place)
        if start is None or not self.path.lift(k).raw:
            return start
        if type(start) in (tuple, list):
            return type(start)(self.state(k, (*place, n)) for n in range(len(start)))
        if type(start) is Array:
            return Array(start.shape, tuple(self.state(k, (*place, n)) for n in range(len(start.entries))))
        words = f"{self.words}{''.join(f'[{n}]' for n in place)} after {{}}"
        symbol = applied(self.path, (self.key, place), words, [k], loop=self, place=place)
        return symbol > 0 if type(start) is bool else symbol

    def advance(self, k: Real) -> Any:
        found = self.step(self.state(k), k)
        if type(found) is not Stop and _kind(found) != self.kind:
            refuse("a loop changes the kind or the size of a variable")
        return found

    def replayed(self, k: Real, place: tuple[int, ...] = ()) -> Any:
        """The state after k steps that end normally, in terms of the one before."""
        if k == 0:
            return _part(self.start, place)
        found = surely(self.path, self.advance, k - 1)
        return impossible(self.path) if type(found) is Stop else _part(found, place)


def each_step(path: ProofPath, words: str, check: Callable[[Real], object]) -> Loop:
    """A loop without a state, which only needs its steps to end normally."""
    return Loop(path, words, None, partial(_checked, check))


def _checked(check: Callable[[Real], object], _: None, k: Real) -> None:
    check(k)


def _part(state: Any, place: tuple[int, ...]) -> Any:
    for n in place:
        state = getattr(state, "entries", state)[n]
    return state


def _kind(state: Any) -> Any:
    if type(state) in (tuple, list):
        return type(state), *map(_kind, state)
    if type(state) is Array:
        return state.shape, _kind(state.entries)
    if state is None or type(state) is bool:
        return type(state)
    is_number = type(state) is int or (isinstance(state, Real) and state.rank <= Quotient.rank)
    return Real if is_number else refuse("a loop changes something other than finite numbers")
