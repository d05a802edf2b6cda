"""A sketch under study: evaluated within a budget, and probed for faults and for its own thresholds."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cached_property

import sympy

from verify.kernel.algebra import Expr
from verify.kernel.budget import Budget
from verify.kernel.distribution import Distribution
from verify.kernel.errors import InvalidInput, Undecided, Undefined
from verify.kernel.exact import exact
from verify.kernel.formula import Namespace
from verify.kernel.real import ONE, ZERO, Rational, Real, differ
from verify.kernel.terms.term import Term, subterms
from verify.theories.sketches.notation import Sketch
from verify.theories.sketches.symbolic import Step, Symbolic, branches, domain, symbol

DEFAULT_BUDGET = 4000
MAX_LANDMARKS = 6

_PROBES = (
    {0: "1/2", 1: "1/2"},
    {0: 1},
    {1: 1},
    {-1: 1},
    {-1: "1/2", 1: "1/2"},
    {1: "1/3", 2: "2/3"},
    {-3: "1/4", -1: "3/4"},
    {"1/4": "1/2", "1/2": "1/4", "3/4": "1/4"},
    {-2: "1/7", "1/3": "2/7", 5: "4/7"},
    {1: ".1", 2: ".2", 3: ".3", 7: ".4"},
    {2000: "1/3", 3000: "2/3"},
)


class Subject:
    def __init__(self, sketch: Sketch, budget: int | None = None) -> None:
        self.sketch = sketch
        self.budget = Budget(budget or DEFAULT_BUDGET)
        self.undefined_on: list[Distribution] = []
        self.size = self._probe()

    def renew(self) -> None:
        """Each question gets the whole budget."""
        self.budget.spent = 0

    def __call__(self, dist: Distribution) -> tuple[Real, ...] | None:
        """The sketch, or None outside its domain or where these numbers cannot decide a branch."""
        self.budget.spend()
        try:
            values = self.sketch(dist)
        except (Undefined, Undecided):
            return None
        if len(values) != self.size:
            raise InvalidInput(
                f"({self.sketch}) has {self.size} components on one distribution, {len(values)} on {dist}."
            )
        return values

    def are_twins(self, p: Distribution, q: Distribution) -> bool:
        left, right = self(p), self(q)
        return p != q and left is not None and right is not None and provably_equal(left, right)

    def _probe(self) -> int:
        size = 0
        for atoms in _PROBES:
            dist = Distribution(atoms)
            try:
                first, *others = (self.sketch(dist) for _ in range(4 if self.sketch.own else 1))
            except Undefined:
                self.undefined_on.append(dist)
                continue
            except Undecided:
                continue
            if any(len(again) != len(first) or any(map(differ, first, again)) for again in others):
                raise InvalidInput(f"({self.sketch}) is not deterministic: it gave different values on {dist}.")
            size = len(first)
        if not size:
            raise InvalidInput(
                f"({self.sketch}) has no value on any distribution tried, such as {Distribution(_PROBES[0])}."
            )
        return size

    @cached_property
    def thresholds(self) -> list[Fraction]:
        """Values at which its behaviour changes, found by moving an atom symbolically, then its written constants."""
        x = symbol("x")
        found = [
            *self._switching_points([(x, ONE)], x),
            *self._switching_points([(ZERO, ONE / 2), (x, ONE / 2)], x),
            *_literals(self.sketch),
        ]
        return list(dict.fromkeys(point for point in found if point))[:MAX_LANDMARKS]

    @cached_property
    def levels(self) -> list[Fraction]:
        """Cumulative masses at which its behaviour changes, as a quantile's does at its level."""
        t = symbol("t", positive=True)
        points = self._switching_points([(ZERO, t), (ONE, 1 - t)], t)
        return list(dict.fromkeys(point for point in points if 0 < point < 1))[:MAX_LANDMARKS]

    def _switching_points(self, atoms: list[tuple[Real, Real]], unknown: Symbolic) -> Iterator[Fraction]:
        def values() -> tuple[Real, ...]:
            with suppress(Undefined):
                return self.sketch(Distribution.unchecked(atoms))
            return ()

        tests: list[Expr] = []
        with suppress(ArithmeticError, InvalidInput), domain():
            for path, result in branches(values):
                tests += path
                tests += [
                    s.args[0] for v in result if isinstance(v, Symbolic) for s in sympy.ordered(v.raw.atoms(Step))
                ]
        for test in dict.fromkeys(tests):
            polynomial = test.as_poly(unknown.raw)
            if polynomial is not None and polynomial.degree() <= 6 and polynomial.domain in (sympy.ZZ, sympy.QQ):
                for root in polynomial.real_roots():
                    yield exact(root if root.is_Rational else str(root.evalf(3)))


def provably_equal(left: tuple[Real, ...], right: tuple[Real, ...]) -> bool:
    try:
        return not any(map(differ, left, right)) and left == right
    except Undecided:
        return False


def _literals(sketch: Sketch) -> list[Fraction]:
    """The rational constants written in it."""
    found = (_constant(inner) for term, _ in sketch.terms for inner in subterms(term))
    return [exact(value) for value in found if isinstance(value, Rational)]


def _constant(term: Term) -> Real | None:
    try:
        return Namespace({}).evaluate(term)
    except (InvalidInput, Undefined):
        return None
