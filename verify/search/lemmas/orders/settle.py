"""What is tried on a statement with O(...): directions in which its ratio grows, and then ever larger constants."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import chain, islice, product, repeat, tee
from math import ceil, exp, inf, log
from typing import Any

from verify.answers.notes import GaveUp, Searched
from verify.kernel.budget import Budget
from verify.kernel.real import ONE, ZERO, Rational
from verify.kernel.rules import Context, Witness
from verify.search.lemmas.analysis.deduction import Goal
from verify.search.lemmas.analysis.goals import Prover
from verify.search.lemmas.hunt import EVALUATIONS, hunt
from verify.search.lemmas.naming import named
from verify.search.lemmas.orders.directions import (
    LARGE,
    LOGARITHM,
    Course,
    Direction,
    Growth,
    Sides,
    growths,
    plain_point,
)
from verify.search.lemmas.orders.families import families
from verify.search.lemmas.proving import WORK, Attempt, prove
from verify.search.lemmas.sampling import CASES
from verify.search.lemmas.scales import formula_of, hunt_scales, is_scalar
from verify.search.lemmas.settle import settle_lemma
from verify.search.lemmas.steps import Stepper
from verify.theories.lemmas.arguments import listed
from verify.theories.lemmas.big_o import BigO, Constants, Escapes, Family, constants_in_words
from verify.theories.lemmas.counterexample import Counterexample
from verify.theories.lemmas.lemma import Ending, Lemma
from verify.theories.lemmas.proof import Proof
from verify.theories.lemmas.tree import Setting, Walk

DIRECTIONS = 80
"""For each variable."""
MAX_FAMILIES = 6
GROWING = 0.15 * LOGARITHM
"""A ratio that gains more than this is taken to have no bound."""
MAX_POWER = 8
HUGE = 10**12


class _Coarse(Prover):
    """It leaves out the moves that a sharp inequality needs, and so fails quickly."""

    for_magnitudes = inf

    def _by_moves(self, goal: Goal, is_algebraic: bool) -> bool:
        return False


class _CoarseAttempt(Attempt):
    def _next(self, walk: Walk, stepper: Stepper) -> str:
        if walk.ending not in (Ending.FALSE, Ending.UNDEFINED):
            return super()._next(walk, stepper)
        prover = _Coarse(walk.path, self.budget)
        if prover.attempt(prover.close):
            self._queued += prover.steps
            return self._queued.popleft()
        self.is_analytic = True
        return "open"


class _Search:
    def __init__(self, statement: BigO, context: Context, seed: int, budget: int | None) -> None:
        self.statement, self.context, self.seed, self.budget = statement, context, seed, budget
        self.scale = (budget or CASES["quick"]) / CASES["quick"]
        self.work, self.sides = WORK * self.scale**0.5, Sides(statement, context)
        self.is_scalar = all(space.is_number for space in self.sides.domains.values())
        self.bounded: list[Growth] = []
        self.escape = ""
        """Arguments that seem to defeat every constant, though that is not proved."""

    def hunted(self, constant: int, power: int) -> tuple[dict[str, Any] | None, Counterexample | None]:
        """A case that meets the hypotheses and the conclusion, and one that meets only the hypotheses."""
        ordinary = self.statement.with_constant(constant, power, self.context)
        lemma, evaluations = ordinary.lemma(self.context), EVALUATIONS["quick"] * self.scale / 16
        formula = formula_of(ordinary, lemma)
        found = formula and hunt_scales(lemma, formula, evaluations, self.seed)
        if not found or (found.example is None and not found.counterexample):
            found = hunt(lemma, int(evaluations) + 1, self.seed)
        return found.example, found.counterexample

    def coarse_proof(self, lemma: Lemma, example: dict[str, Any], share: float = 1 / 8) -> Proof | None:
        if lemma.obstacle or not is_scalar(lemma):
            return None
        attempt = _CoarseAttempt(lemma, Setting(atoms=1), Budget(share * self.work), 0).run(lambda: None)
        is_proved = not attempt.reason and attempt.holds_up()
        return named(lemma, attempt.setting, attempt.steps, example) if is_proved else None

    def proof(self, lemma: Lemma, example: dict[str, Any]) -> Proof | None:
        found = prove(lemma, example, self.work / 8)
        return found.proof if found.is_whole else None

    def refutation(self, directions: Iterator[Direction]) -> Family | None:
        is_small, example = self.statement.has_logarithms, {"c": "1"}
        options = (each for direction in directions for each in islice(families(self.sides, direction, is_small), 2))
        first, again = tee(islice(options, MAX_FAMILIES))
        for prover, (arguments, size) in chain(
            zip(repeat(self.coarse_proof), first), zip([self.proof] * 3, again, strict=False)
        ):
            lemma = Escapes(self.statement, arguments, size).lemma(self.context)
            if lemma.at({"c": ONE}) == (Ending.TRUE, ""):
                self.escape = self.escape or ", ".join(f"{name} = {text}" for name, text in arguments.items())
                if (proof := prover(lemma, example)) and "end undefined" not in proof.steps:
                    return Family(arguments, size, proof)
        return None

    def growing(self, case: dict[str, Any], effort: int) -> Iterator[Direction]:
        """A gain that a few logarithms make up for is no growth for O_tilde, if the arguments grow too."""
        point = plain_point(self.sides, Counterexample(case).decoded())
        if not all(type(x) is Rational for x in point.values()):
            return
        for growth in growths(self.sides, point, int(effort * DIRECTIONS * (1 + len(point)) * self.scale**0.5)):
            allowed = self.statement.has_logarithms and any(course.power > 0 for course in growth.direction)
            if growth.gain > GROWING + allowed * MAX_POWER * LOGARITHM:
                yield growth.direction
            else:
                self.bounded.append(growth)

    def power(self) -> int:
        gain = max((growth.gain for growth in self.bounded), default=0)
        return max(ceil((gain - GROWING) / LOGARITHM), 0) if self.statement.has_logarithms else 0

    def constants(self) -> list[int]:
        """The least that no direction contradicts, and then ones with room for a coarser proof."""
        power = self.power() * log(log(LARGE[1]))
        ratio = max((g.ratio - power * any(c.power > 0 for c in g.direction) for g in self.bounded), default=0)
        least = max(ceil(exp(min(ratio, 60)) - 1e-6), 1)
        return [least * factor for factor in (1, 10, 1000, 10**9)]

    def evidence(self) -> Iterator[Witness | Searched | GaveUp]:
        example, counterexample = self.hunted(HUGE, 2 * self.statement.has_logarithms)
        if (case := counterexample.arguments if example is None and counterexample else example) is None:
            yield GaveUp("no case met the hypotheses")
            return
        if self.is_scalar:
            found = self.refutation(islice(self.growing(case, 6 if counterexample else 1), 3 * MAX_FAMILIES))
            if not found and counterexample and all(type(x) is Rational for x in counterexample.decoded().values()):
                fixed = tuple(Course(ZERO, counterexample.decoded()[name]) for name in self.sides.free)
                found = self.refutation(iter([fixed]))
            if found or self.escape:
                yield found or GaveUp(f"it seems false for every constant c at {self.escape}, but that was not proved")
                return
        yield from [proof] if (proof := self._coarsely(case)) else self._finely()

    def _coarsely(self, case: dict[str, Any]) -> Constants | None:
        for power in self.powers():
            for constant in self.constants()[0 if power == self.power() else 2 :]:
                lemma = self.statement.with_constant(constant, power, self.context).lemma(self.context)
                is_example = lemma.at(Counterexample(case).decoded()) == (Ending.TRUE, "")
                is_last = constant == self.constants()[-1] and power == self.power()
                if is_example and (proof := self.coarse_proof(lemma, case, 2 if is_last else 1 / 8)):
                    return Constants(Fraction(constant), power, proof)
        return None

    def powers(self) -> range:
        return range(self.power(), self.power() + 1 + self.statement.has_logarithms)

    def _finely(self) -> Iterator[Witness | Searched | GaveUp]:
        unrefuted, last = list[tuple[int, int]](), ""
        for power, constant in product(self.powers(), self.constants()):
            if counterexample := self.hunted(constant, power)[1]:
                last = f"{self._named(constant, power)} it is false at {listed(counterexample.decoded())}"
            elif (unrefuted := [*unrefuted, (constant, power)])[2:]:
                break
        for constant, power in unrefuted[:2]:
            lemma = self.statement.with_constant(constant, power, self.context).lemma(self.context)
            if (example := self.hunted(constant, power)[0]) is not None and (proof := self.proof(lemma, example)):
                yield Constants(Fraction(constant), power, proof)
                return
        for constant, power in unrefuted[-1:]:
            ordinary = self.statement.with_constant(constant, power, self.context)
            lemma = ordinary.lemma(self.context)
            found = list(settle_lemma(lemma, seed=self.seed, budget=self.budget, formula=formula_of(ordinary, lemma)))
            if counterexample := next((each for each in found if isinstance(each, Counterexample)), None):
                last = f"{self._named(constant, power)} it is false at {listed(counterexample.decoded())}"
                continue
            for each in found:
                if isinstance(each, Proof):
                    yield Constants(Fraction(constant), power, each)
                elif isinstance(each, Searched):
                    yield replace(each, text=f"{self._named(constant, power)}: {each.text}")
                elif isinstance(each, GaveUp):
                    yield each
            return
        yield GaveUp(f"no constant was found, and no arguments that defeat them all{f': {last}' * bool(last)}")

    def _named(self, constant: int, power: int) -> str:
        return constants_in_words(constant, power if self.statement.has_logarithms else None)


def settle_big_o(
    statement: BigO, context: Context, seed: int = 0, budget: int | None = None
) -> Iterator[Witness | Searched | GaveUp]:
    return _Search(statement, context, seed, budget).evidence()
