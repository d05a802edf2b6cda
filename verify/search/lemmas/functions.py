"""The functions that the hunt tries, and the few points of one that a counterexample needs."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from flint import fmpq

from verify.kernel.guard import Guard
from verify.kernel.real import Rational, Real
from verify.theories.lemmas.arguments import encode
from verify.theories.lemmas.counterexample import Counterexample
from verify.theories.lemmas.functions import Function
from verify.theories.lemmas.lemma import Ending, Lemma
from verify.theories.lemmas.tables import Table

Exact = Any
"""FLINT's rational."""

MOST_FREE = 64
"""The points at which a function gets values of its own. At later ones it has its default."""
TIDYING = 400
"""The most runs that tidy a counterexample. A long run counts as several."""

WEIGHTS: dict[str, Callable[[Exact, Exact], Exact]] = {
    "constant": lambda t, k: fmpq(0),
    "spike": lambda t, k: fmpq(int(t == k)),
    "step": lambda t, k: fmpq(int(t >= k)),
    "ramp": lambda t, k: min(max(t / (abs(k) + 1), fmpq(0)), fmpq(1)),
    "harmonic": lambda t, k: 1 / (1 + abs(t)),
    "geometric": lambda t, k: fmpq(1, 2 ** min(int(abs(t).floor()), 200)),
    "alternating": lambda t, k: fmpq(t.floor() % 2),
}
"""How far a function has gone from one value to another at t, given a whole number k."""
TURNING = ("spike", "step", "ramp")
"""Those that depend on k."""
POWERS = {"linear": 1, "quadratic": 2}
KINDS = (*WEIGHTS, *POWERS, "monotone", "monotone", *["free"] * 5)


class Growing(Function):
    """Its table gains each point at which it is called, so after a run it is the function that the run saw."""

    def __init__(self, arity: int, default: Real, rule: Callable[[tuple[Real, ...]], Real]) -> None:
        super().__init__(arity, (), default)
        self.rule = rule

    def at(self, point: tuple[Real, ...]) -> Real:
        if point not in self.table:
            self.table[point] = self.rule(point)
        return self.table[point]


def patterned(kind: str, first: Exact, second: Exact, k: Exact, point: tuple[Real, ...]) -> Exact:
    """A function of several numbers follows the pattern in their sum."""
    t = sum(x.raw for x in point)
    return first + (second - first) * (t ** POWERS[kind] if kind in POWERS else WEIGHTS[kind](t, k))


def tidied(lemma: Lemma, found: Counterexample) -> Counterexample:
    """The counterexample with as few points in its functions' tables as a greedy search finds."""
    arguments, spent = found.decoded(), 0.0

    def is_false() -> bool:
        nonlocal spent
        if spent > TIDYING:
            return False
        ending, _ = lemma.at(arguments, guard := Guard())
        spent += 1 + guard.items / 200
        return ending == Ending.FALSE

    functions = list(_functions(list(arguments.values())))
    for function in functions:
        _prune(function, is_false)
    encoded = {name: encode(value) for name, value in arguments.items()}
    return Counterexample(encoded, found.seed, found.cases) if functions else found


def _functions(value: Any) -> Iterator[Function]:
    if isinstance(value, Function):
        yield value
    for entry in value if isinstance(value, list | tuple) else value.values() if isinstance(value, Table) else ():
        yield from _functions(entry)


def _prune(function: Function, is_false: Callable[[], bool]) -> None:
    def becomes(table: dict[Any, Real], default: Real) -> bool:
        before = function.table, function.default
        function.table = {point: table[point] for point in sorted(table) if table[point] != default}
        function.default = default
        if not (kept := is_false()):
            function.table, function.default = before
        return kept

    common = Counter(x for x in function.table.values() if type(x) is Rational).most_common(1)
    any(becomes(function.table, x) for x in (*(x for x, n in common if n > 1), Rational(fmpq(0)), function.default))
    width = len(function.table)
    while width:
        points = list(function.table)
        for start in range(0, len(points), width):
            dropped = set(points[start : start + width])
            becomes({point: x for point, x in function.table.items() if point not in dropped}, function.default)
        width //= 2
    if len(function.table) == 1:
        becomes({}, *function.table.values())
