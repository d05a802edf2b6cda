"""The hunt over every scale. Floats search the formula's graph, and what they find is rounded and run exactly."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import chain, cycle
from math import inf
from random import Random
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from verify.kernel.budget import OverBudget
from verify.kernel.errors import InvalidInput, Undecided, Unmet
from verify.kernel.guard import Guard
from verify.kernel.real import Rational, Real, real
from verify.reading.lemmas import PATIENCE, Read
from verify.search.lemmas.estimates import ROUNDING, Estimates, Floats
from verify.search.lemmas.evolution import EDGE, FIRST, Population, simplified
from verify.search.lemmas.hunt import Hunted, hunt, hunt_at, is_moderate
from verify.search.lemmas.points import middle, simplest
from verify.search.lemmas.problems import Problem, problem_of
from verify.theories.lemmas.arguments import closed, decode, encode
from verify.theories.lemmas.counterexample import Counterexample
from verify.theories.lemmas.inequality import Inequality, conditions
from verify.theories.lemmas.lemma import Ending, Lemma
from verify.theories.lemmas.predicate import Formula
from verify.theories.lemmas.whole_numbers import assumed_ends

OPERATIONS = 16
"""On arrays, for each evaluation that the exact hunt would have."""
GENERATIONS = (36, 60, 45, 150)
"""The lives of one population after another."""
SIZES = (2, 1, 3, 0, 10, 200, 5, 30, 100, 4, 7, 16, 50, 1000)
"""Of the lists and the loops, in turn."""
FEW = 16
"""So many numbers are few enough to tidy, or to take beyond the floats, by exact runs."""
REMOTE = 25
"""A number is far out if its logarithm is larger than this."""
STRETCHES = ("2", "10", "50", "1000", "10**10", "10**100", "10**(10**3)")
"""Beyond the floats, the logarithms of the numbers that are far out are multiplied by each of these."""


def formula_of(statement: Inequality, lemma: Lemma) -> Formula | None:
    """The formula of one line of text, if that is about numbers alone."""
    if not is_scalar(lemma):
        return None
    body = "assume", ("and", True, *conditions(statement.assume)), ("and", True, *conditions([statement.text]))
    ends = assumed_ends(conditions(statement.assume), statement.integers)
    domains = {name: ("integers", *ends[name]) if name in ends else ("rationals",) for name in lemma.strategies}
    return Formula(tuple(domains.items()), body)


def is_scalar(lemma: Lemma) -> bool:
    return all(name in lemma.needs or getattr(lemma.space(name, {}), "is_number", False) for name in lemma.strategies)


def hunt_scales(lemma: Lemma, formula: Formula, evaluations: float, seed: int) -> Hunted | None:
    """None if the formula has no graph, or no numbers to move."""
    search = _Search(lemma, formula, seed, OPERATIONS * evaluations)
    with np.errstate(all="ignore"):
        for generations, problem in zip(cycle(GENERATIONS), search.problems()):
            search.evolve(problem, generations)
        search.finish()
    return search.found if search.populations else None


class _Reached(NamedTuple):
    distance: Floats
    """From the goal, by the ratio of the sides."""
    population: Population
    point: Floats

    @property
    def nearly(self) -> Floats:
        return self.distance * (1 + 1e-7) + 1e-8

    def simplified(self) -> Floats:
        return simplified(self.population, self.point, lambda unmet, distance: (unmet <= 0) & (distance <= self.nearly))


class _Search:
    def __init__(self, lemma: Lemma, formula: Formula, seed: int, work: float) -> None:
        self.lemma, self.formula, self.random, self.work = lemma, formula, Random(seed), work
        self.found, self.spent, self.populations = Hunted(), 0.0, 0
        self._has_sizes = False
        self._reached: list[_Reached] = []
        self._rising: _Reached | None = None
        """The closest of the points that are far out, and closer than they would be half as far out."""
        self._endings: dict[str, Ending] = {}

    def problems(self) -> Iterator[Problem]:
        """Whole numbers are variables, unless the formula has a graph only when they are fixed."""
        problem, failures, fixes_integers = None, 0, False
        too_large = inf
        for size in chain([SIZES[0]], cycle(SIZES)):
            if self.spent >= self.work or self.found.counterexample or failures > (8 if self.populations else 3):
                return
            if size >= too_large:
                continue
            if problem is None or self._has_sizes:
                try:
                    problem = problem_of(self.formula, self.lemma.negated, size, fixes_integers, self.random)
                except Exception as error:  # the exact hunt tells a fault of the lemma from one of its graph
                    if isinstance(error, OverBudget) and size > SIZES[0]:
                        too_large, self.spent = size, self.spent + self.work / 8
                    problem, failures, fixes_integers = None, failures + 1, fixes_integers or not self.populations
                    continue
                self._has_sizes = any(choice is not False for choice in problem.choices)
                self.spent += len(problem.graph.nodes)
            if not problem.variables:
                failures += 1
                continue
            try:
                yield problem.eliminated(self.random)
            except OverBudget:
                too_large, self.spent = max(size, SIZES[0] + 1), self.spent + self.work / 8
            self.spent += 50

    def evolve(self, problem: Problem, generations: int) -> None:
        self.populations += 1
        if not problem.free:
            self._run(problem, [])
            self.spent += self.work / 12
            return
        estimates = Estimates(problem)
        if self._has_sizes:
            generations = min(generations // 2, int(self.work / 12 / estimates.cost))
        population = Population(estimates, self.random.getrandbits(32))
        self.spent += estimates.cost
        if estimates.cost * FIRST < self.work / 4:
            population.scatter()
            self.spent += estimates.cost * FIRST
        for generation in range(generations):
            # The equations may have been solved on the wrong branch.
            is_barren = problem.solved and generation > generations / 4 and population.unmet.min() > 0
            if population.arrived.any() or is_barren or self.spent >= self.work:
                break
            population.evolve(converges=generation >= generations / 3)
            self.spent += estimates.cost
        self._harvest(population)

    def finish(self) -> None:
        """Run the closest point exactly, for its tightness. Where the ratio still rises, go beyond the floats."""
        if rising := self._rising:
            point = rising.simplified()[:, None]
            ends, far = rising.population.ends_near(point), abs(rising.population.logarithms(point)) > REMOTE
            for stretch in STRETCHES:
                numbers = zip(point[:, 0], ends[:, 0], far[:, 0], rising.population.whole[:, 0], strict=True)
                beyond = [_beyond(x, end, stretch, whole) if out else _plain(x) for x, end, out, whole in numbers]
                self._run(rising.population.estimates.problem, beyond)
        closest = sorted(self._reached, key=lambda each: each.distance)
        for reached in closest[:3]:  # there is no tightness where both sides are negative
            if self.found.counterexample or (self.found.tightness and middle(self.found.tightness.value) > 0):
                break
            if arguments := self._run(reached.population.estimates.problem, list(map(_plain, reached.simplified()))):
                self.found.tightness = hunt_at(self.lemma, arguments).tightness
        self.found.is_rising = rising is not None and not self._has_sizes and rising.distance <= closest[0].nearly

    def _harvest(self, population: Population) -> None:
        problem, leaders = population.estimates.problem, population.leaders()
        for n in [n for n in leaders if population.arrived[n]][:3]:
            point = population.points[:, n]
            plain = simplified(population, point, lambda unmet, distance: (unmet <= 0) & (distance <= 0))
            for numbers in (map(_plain, plain), map(_plain, point), map(_in_full, point)):
                self._run(problem, list(numbers))
            self.spent += 10 * population.estimates.cost
        if not leaders or self.found.counterexample:
            return
        points = population.points[:, leaders]
        if self.found.example is None:
            plain = simplified(population, points[:, 0], lambda unmet, _: unmet <= 0)
            for point in (plain, *points.T[:2]):
                if self.found.example is None:
                    self._run(problem, [_plain(x) for x in point])
        distances, logarithms = population.estimates.at(points)[1], population.logarithms(points)
        nearer = np.where(abs(logarithms) > REMOTE, population.from_logarithms(logarithms / 2, points), points)
        unmet, before = population.estimates.at(population.inside(nearer))
        for n, distance in enumerate(distances):
            self._reached.append(reached := _Reached(distance, population, points[:, n]))
            rises = len(points) <= FEW and unmet[n] <= 0 and before[n] > distance * (1 + 1e-4) + 1e-6
            if rises and (not self._rising or distance < self._rising.distance):
                self._rising = reached

    def _run(self, problem: Problem, numbers: Sequence[Real]) -> dict[str, Any] | None:
        """The arguments, if the lemma is true of them."""
        if self.found.counterexample:
            return None
        try:
            encoded = {name: encode(value) for name, value in problem.arguments(self.lemma, numbers).items()}
            arguments = {name: decode(data) for name, data in encoded.items()}
        except (InvalidInput, Undecided, Unmet, OverBudget, ArithmeticError, ValueError):  # no certificate can hold it
            return None
        if (key := str(encoded)) not in self._endings:
            self._endings[key] = self._ending(encoded, arguments)
        return arguments if self._endings[key] == Ending.TRUE else None

    def _ending(self, encoded: dict[str, Any], arguments: dict[str, Any]) -> Ending:
        try:
            ending, reason = self.lemma.at(arguments, Guard(max_items=PATIENCE))
            if ending == Ending.FALSE and isinstance(self.lemma, Read):
                self.lemma.confirm(arguments)
        except InvalidInput:
            if is_moderate(encoded):
                raise
            return Ending.UNDECIDED  # the function may be written for fractions, as the strategies draw no others
        if ending == Ending.FALSE:
            is_small = is_moderate(encoded) and str(encoded).count(",") < FEW
            plainer = is_small and hunt(self.lemma, 1, 0, [arguments], descends=False).counterexample
            self.found.counterexample = plainer or Counterexample(encoded)
        elif ending == Ending.TRUE:
            self.found.met, self.found.example = self.found.met + 1, self.found.example or encoded
        else:
            self.found.discarded[ending.because(reason)] += 1
        return ending


def _in_full(x: Floats) -> Real:
    return real(Fraction(*x.as_integer_ratio()))


def _plain(x: Floats) -> Real:
    """The short decimal or the simple fraction that a float stands for."""
    value, hair = _in_full(x).raw, fmpq(*(ROUNDING / 25).as_integer_ratio())
    decimal = real(np.format_float_scientific(x, precision=14))
    if abs(decimal.raw - value) <= abs(value) * hair * 25:
        return decimal
    if 1e-9 < abs(x) < 1e18:
        return Rational(simplest(value - abs(value) * hair, value + abs(value) * hair))
    return real(np.format_float_scientific(x))


def _beyond(x: Floats, end: Floats, stretch: str, is_whole: bool) -> Real:
    """A number whose distance from this end has a logarithm that is so many times larger."""
    exponent, sign = round(float(np.log10(abs(x - end)))) if x != end else 0, 1 if x > end else -1
    if exponent and stretch.isdigit() and abs(exponent * int(stretch)) < EDGE // (2 if end else 1):
        return _plain(end) + sign * real(10) ** (exponent * int(stretch))
    if end or is_whole or not exponent:
        return _plain(x)
    return closed(f"{'' if sign > 0 else '-'}exp({exponent}*{stretch})")
