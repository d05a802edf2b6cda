"""The steps that add what analysis knows: a named fact, the mean value theorem, and balls on a box.

Such a step is `use name(arguments)`, where the arguments are formulas in the path's symbols. A comparison that it
needs is asked like any other, so further steps must settle it. Where something is undefined, the step adds nothing.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from math import floor
from typing import Any, TypeAlias

from verify.kernel.errors import Undecided, Undefined, Unmet
from verify.kernel.formula import Namespace, parse_one
from verify.kernel.guard import Guard, exactly, fail
from verify.kernel.jet import Jet
from verify.kernel.precision import precision
from verify.kernel.real import ONE, WORKING_BITS, ZERO, Ball, Rational, Real, real, total
from verify.kernel.rules import require
from verify.kernel.terms.term import Term, subterms
from verify.theories.lemmas.path import Application, ProofPath, Quotient, refuse
from verify.theories.lemmas.polynomials import BOUND, SYMBOLS, Polynomial
from verify.theories.lemmas.unlisted.loops import impossible, surely

FACTS = {
    "exp_inverts_log": ("exp(a) - b", "a - log(b)"),
    "exp_tangent": ("exp(a) - exp(b)*(1 + a - b)", "(a - b)**2"),
    "exp_quadratic": ("exp(a) - 1 - a - a**2/2", "a**3"),
    "exp_cubic": ("exp(a) - 1 - a - a**2/2 - a**3/6", "a**4"),
    "log_tangent": ("log(b) + (a - b)/b - log(a)", "(a - b)**2"),
    "log_quadratic": ("log(a) - (a - 1) + (a - 1)**2/2", "(a - 1)**3"),
    "root_rises": ("root(a, c) - abs(b)", "a - abs(b)**c"),
}
"""The two formulas of a fact have the same sign, wherever both are defined."""
Conclusion: TypeAlias = Sequence[Polynomial]
"""The polynomials of whose signs a step has spoken."""
MAX_BOXES = 3000
MAX_HALVINGS = 60
_SMOOTH = {"+", "-", "*", "/", "**", "negative", "number", "sum", "list", "exp", "log", "sqrt", "root"}


def infer(path: ProofPath, text: str) -> Conclusion:
    term = parse_one(text)
    require(type(term) is tuple and term[0] in (*FACTS, *RULES), f"{text[:40]!r} is no fact or rule.")
    with suppress(Undefined, Undecided, Unmet), exactly(Guard()):
        if term[0] in FACTS:
            return _alike(path, *fact(path, term[0], [value(path, each) for each in term[1:]]))
        return RULES[term[0]](path, *term[1:])
    return ()


class _Symbols(Namespace):
    """`at(x, k)` is the entry x at another index, or the state x after k steps. If `is_replayed`, the last is run."""

    def __init__(self, path: ProofPath, values: dict[str, Real], is_replayed: bool) -> None:
        super().__init__(values)
        self.path, self.is_replayed = path, is_replayed

    def function(self, term: Term) -> Callable[..., Any]:
        if term[0] == "at":  # if x were computed, it could be a value of one function here and of another there
            require(term[1:] and term[1] in self.values and term[1][0] == "x", "`at` takes a symbol first.")
            return lambda _, *arguments: self._at(self.values[term[1]], *arguments)
        return (lambda x: floor(real(x))) if term[0] == "floor" else super().function(term)

    def _at(self, x: Real, k: Real, *more: Real) -> Real:
        _, (steps, *others), loop, place, again = _application(self.path, x)
        require((loop or again) and len(more) == len(others), "`at` takes a state or an entry, and its arguments.")
        if again:
            return again(*map(real, (k, *more)))
        if not ((k := self.path.whole(k)) >= 0 and k <= steps):
            fail(Undefined("a step beyond the loop"))
        return real((loop.replayed if self.is_replayed else loop.state)(k, place))


def value(path: ProofPath, term: Term, *variables: Real, is_replayed: bool = False) -> Real:
    """The variables of a function that a step speaks of are _1, _2, ..."""
    names = {part for part in subterms(term) if type(part) is str and part[0] == "x" and part[1:].isdecimal()}
    # Otherwise the claim of an induction could speak of the very point that the induction will name.
    require(all(BOUND <= int(name[1:]) < path.size for name in names), "a step has an unknown symbol.")
    symbols = {name: Quotient(path, SYMBOLS[int(name[1:])]) for name in names}
    return _Symbols(path, symbols | {f"_{n}": x for n, x in enumerate(variables, 1)}, is_replayed).evaluate(term)


def _application(path: ProofPath, x: Real) -> Application:
    found = [each for n, each in path.applications.items() if path.lift(x).key == f"x{n}/1"]
    require(found, "a step takes another symbol for the value of a function.")
    return found[0]


def fact(path: ProofPath, name: str, arguments: Sequence[Real]) -> tuple[Quotient, Quotient]:
    namespace = Namespace(dict(zip("abc", arguments, strict=False)))
    first, second = (path.lift(namespace.evaluate(parse_one(text))) for text in FACTS[name])
    return first, second


def _alike(path: ProofPath, x: Real, y: Real) -> Conclusion:
    """The two have the same sign, so what is known of each holds of both."""
    numerators = [each.raw * Quotient(path, each.below).sign() for each in map(path.lift, (x, y))]
    signs = path.all_known(numerators[0]) & path.all_known(numerators[1])
    for numerator in numerators:
        if signs != path.all_known(numerator):
            path.add(numerator, signs)
    return numerators


def _name(path: ProofPath, function: Term, *point: Term) -> Conclusion:
    """It only makes the symbols of a function's value, so that later steps can name them."""
    path.lift(value(path, function, *(value(path, each) for each in point)))
    return ()


def _mean_value(path: ProofPath, function: Term, start: Term, end: Term) -> Conclusion:
    """Between a and b there is a t at which f is not smooth, or else one where f'(t) (b - a) = f(b) - f(a).

    The new symbol is such a t. So if f is smooth there, the equation holds. At the ends f need only be defined, as
    each of its operations is continuous on its domain.
    """
    _require_smooth(function)
    a, b = value(path, start), value(path, end)
    rise = value(path, function, b) - value(path, function, a)
    if a == b:
        return _alike(path, rise, ZERO)
    direction = 1 if a < b else -1
    t = path.fresh(lambda: refuse("no example reaches a mean value"), "a point between {} and {}", a, b)
    for gap in (t - a, b - t):
        _alike(path, direction * gap, ONE)
    found = value(path, function, Jet(t, [ONE]))
    return _alike(path, found.slopes[0] if isinstance(found, Jet) else ZERO, direction * rise)


def _box(path: ProofPath, function: Term, *ranges: Term) -> Conclusion:
    """`box(f, x, low, high, y, low, high, ...)` shows that f(x, y, ...) > 0, by balls on ever smaller boxes."""
    _require_smooth(function)
    given = [value(path, each) for each in ranges]
    point, ends = given[::3], list(zip(given[1::3], given[2::3], strict=True))
    require(all(type(end) is Rational for pair in ends for end in pair), "the ends of a box are not rational.")
    require(is_positive_on(function, ends), "balls do not show that a function is positive on its box.")
    is_inside = all(low <= x <= high for x, (low, high) in zip(point, ends, strict=True))
    return _alike(path, value(path, function, *point), ONE) if is_inside else ()


def is_positive_on(function: Term, box: Sequence[tuple[Real, Real]], most: int = MAX_BOXES) -> bool:
    def at(*variables: Real) -> Real:
        return Namespace({f"_{n}": x for n, x in enumerate(variables, 1)}).evaluate(function)

    def is_shown(ends: Sequence[tuple[Real, Real]]) -> bool:
        balls: list[Real] = [Ball(low.enclosure().union(high.enclosure())) for low, high in ends]
        with suppress(Undecided, Undefined), exactly(Guard()):
            if (found := at(*Jet.variables(balls))).enclosure() > 0 or not isinstance(found, Jet):
                return bool(found.enclosure() > 0)
            centre = [Ball(((low + high) / 2).enclosure()) for low, high in ends]
            change = total(slope * (ball - c) for slope, ball, c in zip(found.slopes, balls, centre, strict=True))
            return bool((at(*centre) + change).enclosure() > 0)
        return False

    pending = [(list(box), 0)]
    with precision(WORKING_BITS):
        for _ in range(most):
            ends, depth = pending.pop()
            if not is_shown(ends):
                if not ends or depth > MAX_HALVINGS:
                    return False
                low, high = ends[side := depth % len(ends)]
                for half in ((low, (low + high) / 2), ((low + high) / 2, high)):
                    pending.append(([*ends[:side], half, *ends[side + 1 :]], depth + 1))
            if not pending:
                return True
    return False


def _require_smooth(function: Term) -> None:
    for part in (part for part in subterms(function) if type(part) is tuple):
        is_fixed = part[0] not in ("**", "root") or type(part[-1]) is int
        require(part[0] in _SMOOTH and is_fixed, "a function has more than arithmetic, roots, exp and log.")


def _whole(path: ProofPath, number: Term) -> Conclusion:
    """An integer above -1 is not negative."""
    if (n := path.whole(value(path, number))) > -1:
        path.know(n, ">=")
    return ()


def _same(path: ProofPath, first: Term, second: Term) -> Conclusion:
    """One function has equal values at equal arguments."""
    x, y = value(path, first), value(path, second)
    ours, theirs = _application(path, x), _application(path, y)
    if ours.function == theirs.function and ours.arguments == theirs.arguments:
        path.know(x - y, "==")
    return ()


def _step(path: ProofPath, run: Term, index: Term) -> Conclusion:
    """`step(r, k)`: step k of loop r ends normally. So its hypotheses and its assertions hold there."""
    require(type(run) is int and 0 <= run < len(path.runs), "a step names a loop that the path has not run.")
    loop, steps = list(path.runs.values())[run]
    if (k := path.whole(value(path, index))) >= 0 and k < steps:
        surely(path, loop.invariant, loop.state(k + 1), k) if loop.invariant else loop.replayed(k + 1)
    return ()


def _unfold(path: ProofPath, state: Term) -> Conclusion:
    """A state is what the last step makes of the one before."""
    _, (steps, *_), loop, place, _ = _application(path, x := value(path, state))
    require(loop, "only the state of a loop can be unfolded.")
    if type(found := loop.replayed(steps, place)) is bool:  # its symbol says only whether it is positive
        path.know(x, ">" if found else "<=")
    else:
        path.know(x - found, "==")
    return ()


def _induction(path: ProofPath, claim: Term, start: Term, end: Term) -> Conclusion:
    """If a claim holds at a and fails at b > a, then at some t it holds, and at t + 1 it fails or is undefined."""
    a, b = path.whole(value(path, start)), path.whole(value(path, end))
    if a <= b and not value(path, claim, b) and value(path, claim, a, is_replayed=True):
        t = path.fresh(path.lose_example, "a step from {} to {}", a, b)
        path.wholes.add(path.size - 1)
        path.know(t - a, ">=")
        path.know(b - 1 - t, ">=")
        if not surely(path, value, path, claim, t) or value(path, claim, t + 1, is_replayed=True):
            impossible(path)
    return ()


RULES: dict[str, Callable[..., Conclusion]] = {
    rule.__name__[1:]: rule for rule in (_name, _mean_value, _box, _whole, _same, _step, _unfold, _induction)
}
