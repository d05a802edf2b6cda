"""Random points that meet a branch's hypotheses, in floats with error bounds. They only guide the search."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq_mpoly

from verify.kernel.real import Real
from verify.search.lemmas.analysis.symbols import of_kind, symbols_of
from verify.search.lemmas.monomials import powers_of, terms_of
from verify.theories.lemmas.path import ProofPath
from verify.theories.lemmas.polynomials import RING, SYMBOLS, Constraint, Polynomial, coefficients

DRAWS = (900, 12_000)
"""The second is tried if the first leaves too few."""
FEW, KEPT = 40, 400
ROUNDING = 1e-15
Spend = Callable[[float], None]
"""Counts work against the budget in force."""


class Floats(NamedTuple):
    values: Any
    errors: Any

    @property
    def signs(self) -> Any:
        """0 where the sign is lost in the error, or the value is not finite."""
        return np.where(np.abs(self.values) > 8 * self.errors, np.sign(self.values), 0)


class Samples:
    """The values of the variables at some points. Those of other symbols follow from their definitions."""

    def __init__(self, path: ProofPath, given: Mapping[int, Floats], count: int, spend: Spend) -> None:
        self.path, self.given, self.count, self.spend = path, dict(given), count, spend
        self._found: dict[Any, Floats] = {}
        self._arguments: list[Real] = []

    @staticmethod
    def meeting(
        path: ProofPath,
        constraints: Sequence[Constraint],
        symbols: Collection[int],
        spend: Spend,
        free: Collection[int] = (),
        quick: bool = False,
    ) -> "Samples":
        """`symbols` get values too, and the `free` ones are drawn as if they had no definitions."""
        for count in DRAWS[: 1 if quick else None]:
            with np.errstate(all="ignore"):
                found = _drawn(Samples(path, {}, count, spend), constraints, symbols, free)
            if found.count >= FEW:
                break
        return found.where(np.arange(found.count) < KEPT)

    def where(self, kept: Any) -> "Samples":
        given = {n: Floats(x.values[kept], x.errors[kept]) for n, x in self.given.items()}
        return Samples(self.path, given, int(np.count_nonzero(kept)), self.spend)

    def moved(self, variable: int, values: Any) -> "Samples":
        return Samples(self.path, self.given | {variable: _rounded(values)}, self.count, self.spend)

    def of(self, x: Real | Polynomial) -> Floats:
        with np.errstate(all="ignore"):
            if not isinstance(x, Real):
                return self._polynomial(x)
            x = self.path.lift(x)
            top = self._polynomial(x.raw)
            if x.below.is_one():
                return top
            bottom = self._polynomial(x.below)
            values = top.values / bottom.values
            return Floats(values, (top.errors + np.abs(values) * bottom.errors) / np.abs(bottom.values))

    def signs(self, x: Real | Polynomial) -> set[int]:
        """Those that it plainly takes, other than 0."""
        signs = self.of(x).signs
        return {sign for sign in (-1, 1) if (signs == sign).any()}

    def is_defined(self, x: Real | Polynomial) -> bool:
        """A few points may overflow."""
        return bool(np.count_nonzero(np.isfinite(self.of(x).values)) >= 0.7 * self.count)

    def _polynomial(self, polynomial: Polynomial) -> Floats:
        terms = _expanded(str(polynomial))
        self.spend((8 + sum(2 + len(powers) for _, powers in terms)) * (1 + self.count / 1500))
        symbols = {n: self._symbol(n) for n in symbols_of(polynomial)}
        shares = {n: x.errors / np.maximum(np.abs(x.values), 1e-300) for n, x in symbols.items()}
        values, errors = np.zeros(self.count), np.full(self.count, 1e-290)
        for c, powers in terms:
            term, share = c, ROUNDING * len(terms)
            for n, k in powers:
                term, share = term * (symbols[n].values if k == 1 else symbols[n].values ** k), share + k * shares[n]
            values += term
            errors += np.abs(term) * share
        return Floats(values, errors)

    def _symbol(self, number: int) -> Floats:
        if number in self.given:
            return self.given[number]
        kind, argument = self.path.definitions[number]
        key = kind, id(argument)  # a number is given to another symbol once the search has backed up
        if key not in self._found:
            self._arguments.append(argument)
            x, error = self.of(argument)
            if kind == "exp":
                values = np.exp(np.where(np.abs(x) < 200, x, np.nan))
                errors = values * (error + ROUNDING)
            elif kind == "log":
                values, errors = np.log(x), error / np.abs(x)
            else:
                x = np.where(np.abs(x) <= error, 0, x)
                values = np.sign(x) * np.abs(x) ** (1 / kind) if kind % 2 else x ** (1 / kind)
                errors = np.minimum(np.abs(values) * error / np.maximum(np.abs(x), 1e-300), error ** (1 / kind))
            self._found[key] = Floats(values, errors + ROUNDING * np.abs(values))
        return self._found[key]


@lru_cache(maxsize=20_000)
def _expanded(text: str) -> list[tuple[float, list[tuple[int, int]]]]:
    polynomial = fmpq_mpoly(text, RING)
    return [(_float(c), list(powers_of(m))) for m, c in terms_of(polynomial).items()]


def _float(x: Any) -> float:
    return float(x) if x.height_bits() < 1000 or abs(x) < 10**300 else np.nan


def _rounded(values: Any) -> Floats:
    return Floats(values, ROUNDING * np.abs(values))


def _drawn(
    samples: Samples, constraints: Sequence[Constraint], symbols: Collection[int], free: Collection[int]
) -> Samples:
    """Each variable in turn, within the bounds that the earlier ones give it. Other constraints reject points."""
    random, path = np.random.default_rng(0), samples.path

    def needs(symbols: Collection[int]) -> set[int]:
        inner = (needs(symbols_of(path.definitions[n][1])) for n in symbols if n in path.definitions and n not in free)
        return {n for n in symbols if n in free or n not in path.definitions}.union(*inner)

    def is_linear(polynomial: Polynomial, number: int) -> bool:
        return polynomial.degrees()[number] == 1 and number not in needs(symbols_of(polynomial) - {number})

    # That an exponential is positive must not reject the points at which it overflows.
    defining = [SYMBOLS[n] for n in of_kind(path, path.definitions.keys() - set(free), "exp")]
    waiting = [(each, needs(symbols_of(each.polynomial))) for each in constraints if each.polynomial not in defining]
    order = sorted(needs(symbols).union(*(needed for _, needed in waiting)))
    order.sort(key=lambda n: sum(_fitness(each.polynomial, n, is_linear) for each, needed in waiting if {n} < needed))
    unknowns: list[int] = []
    for (polynomial, relation), needed in waiting:
        if relation == "==":  # an equation is solved for its last variable
            unknowns += [n for n in sorted(needed, reverse=True) if n not in unknowns and is_linear(polynomial, n)][:1]
    for number in (*(n for n in order if n not in unknowns), *unknowns, None):
        low, high = np.full(samples.count, -np.inf), np.full(samples.count, np.inf)
        ready = [each for each, needed in waiting if needed - samples.given.keys() <= {number}]
        waiting = [(each, needed) for each, needed in waiting if needed - samples.given.keys() - {number}]
        if number is not None:
            exact = None
            for polynomial, relation in (each for each in ready if is_linear(each.polynomial, number)):
                rest, slope = map(samples.of, coefficients(polynomial, number))
                end = -rest.values / slope.values
                if relation == "==":
                    exact = Floats(end, (rest.errors + np.abs(end) * slope.errors) / np.abs(slope.values))
                low, high = (
                    np.where(slope.signs > 0, np.maximum(low, end), low),
                    np.where(slope.signs < 0, np.minimum(high, end), high),
                )
            values = _rounded(_between(low, high, random))
            if exact is not None:
                is_solved = np.isfinite(exact.values)
                values = Floats(*(np.where(is_solved, a, b) for a, b in zip(exact, values, strict=True)))
            samples = Samples(path, samples.given | {number: values}, samples.count, samples.spend)
            samples.spend(40 + samples.count / 40)
        kept = np.ones(samples.count, dtype=bool)
        for polynomial, relation in ready:
            found = samples.of(polynomial)
            # A point that only rounding lets in would be taken for a counterexample.
            meets = (found.signs == 0 if relation == "==" else found.signs > 0) & np.isfinite(found.values)
            if relation == ">=" and not meets.any():
                meets = (found.signs == 0) & np.isfinite(found.values) & (found.signs == 0).all()
            kept &= (
                meets if relation != "==" or meets.any() or number is None or is_linear(polynomial, number) else True
            )
        samples = samples.where(kept)
    return samples


def _fitness(polynomial: Polynomial, number: int, is_linear: Callable[[Polynomial, int], bool]) -> int:
    """For being drawn last. Then the constraint bounds it, and rejects no point, above all if it stands alone."""
    return -1 if not is_linear(polynomial, number) else int(polynomial.derivative(number).is_constant())


def _between(low: Any, high: Any, random: Any) -> Any:
    """At ordinary scales and at extreme ones, and near the ends."""
    count = len(low)
    luck, side = random.random(count), random.choice([-1.0, 1.0], count)
    away = np.exp(np.where(luck < 0.7, random.normal(0, 1.1, count), random.uniform(-9, 9, count)))
    share = np.where(luck < 0.7, random.random(count), np.where(side > 0, away, 1) / (1 + away))
    wide = high - low > 1000
    inside = np.where(
        wide & (luck < 0.5) & (low < 0) & (high > 0), np.clip(side * away, low, high), low + (high - low) * share
    )
    return np.where(
        np.isfinite(low),
        np.where(np.isfinite(high), inside, low + away),
        np.where(np.isfinite(high), high - away, side * away),
    )
