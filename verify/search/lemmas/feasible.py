"""Arguments that may lead down a path which ends False and would not close. They are starts for the hunt."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import accumulate
from typing import Any, TypeVar

import numpy as np

from verify.kernel.errors import InvalidInput, Unmet
from verify.kernel.real import Real, real, total
from verify.theories.lemmas.polynomials import BOUND
from verify.theories.lemmas.spaces import End, Supply
from verify.theories.lemmas.tree import MAX_LISTED, Walk

T = TypeVar("T")

STARTS = 6
MAX_TERMS = 3000


def arguments_along(walk: Walk) -> dict[str, Any] | None:
    """Maximise the least room that the path's inequalities have, in floats."""
    from scipy import optimize

    minimize: Any = optimize.minimize
    path, random = walk.path, np.random.default_rng(0)
    if path.size == BOUND:  # the choices are all there is
        return _built(walk, [])
    if sum(len(polynomial) for polynomial, _ in path.constraints) > MAX_TERMS:
        return None
    conditions = [_condition(polynomial, relation, path.size) for polynomial, relation in path.constraints]
    for _ in range(STARTS):
        with warnings.catch_warnings(action="ignore"):
            start = np.append(random.uniform(0, 0.5, path.size - BOUND), 0)
            bounds = [(-1e6, 1e6)] * (len(start) - 1) + [(-1, 1e-3)]
            found = minimize(
                _shortfall, start, jac=True, method="SLSQP", bounds=bounds, constraints=conditions, tol=1e-14
            )
        if found.success and found.x[-1] > 1e-11:
            return _built(walk, [real(Fraction(x).limit_denominator(10**12)) for x in found.x[:-1]])
    return None


def _shortfall(x: Any) -> tuple[float, Any]:
    return -x[-1], -np.eye(len(x))[-1]


def _built(walk: Walk, values: Sequence[Real]) -> dict[str, Any] | None:
    with suppress(Unmet, InvalidInput, ArithmeticError, StopIteration):
        return walk.tree.lemma.build(_Replay(walk, values))
    return None


def _condition(polynomial: Any, relation: str, size: int) -> Any:
    powers = np.array([monomial[BOUND:size] for monomial in polynomial.monoms()], dtype=int).reshape(-1, size - BOUND)
    weights = np.array([float(c) for c in polynomial.coeffs()])

    def room(x: Any) -> Any:
        return weights @ (x[:-1] ** powers).prod(axis=1) - x[-1] * (relation == ">")

    # By symbol, the powers and weights of the derivative's terms.
    lowered, factors = np.maximum(powers - np.eye(size - BOUND, dtype=int)[:, None], 0), weights * powers.T

    def slopes(x: Any) -> Any:
        return np.append((factors * (x[:-1] ** lowered).prod(axis=2)).sum(axis=1), -float(relation == ">"))

    return {"type": "eq" if relation == "==" else "ineq", "fun": room, "jac": slopes}


class _Replay(Supply):
    """The walk's choices, and values for its symbols, in the order in which it made them."""

    def __init__(self, walk: Walk, values: Sequence[Real]) -> None:
        self.atoms, self._choices, self._values = walk.atoms, iter(walk.shape), iter(values)

    def choose(self, label: str, options: Sequence[T]) -> T:
        return next(self._choices)[-1]  # type: ignore[return-value]

    def increasing(self, count: int, low: End, high: End, strict: bool = False) -> list[Real]:
        values = list(accumulate([next(self._values) for _ in range(count)]))
        return [min(max(x, x if low is None else low), x if high is None else high) for x in values]

    def masses(self, count: int) -> list[Real]:
        first = [next(self._values) for _ in range(count - 1)]
        return [*first, 1 - total(first)]

    def integer(self, low: int | None, high: int | None) -> Real:
        is_listed = low is not None and high is not None and high - low < MAX_LISTED
        return super().integer(low, high) if is_listed else round(next(self._values))
