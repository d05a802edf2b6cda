"""The moments and extremes of a policy's return: by backward induction, or as fixed points that a search proposes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, partial
from typing import TypeAlias

from flint import fmpq, fmpz

from verify.kernel.budget import OverBudget
from verify.kernel.real import Rational, Real
from verify.kernel.rules import require
from verify.kernel.steps import counted
from verify.theories.mdps.model.equations import Choice, Choices, Equation, Solved, Vector, mixed, sure
from verify.theories.mdps.model.graphs import reachable
from verify.theories.mdps.model.limits import budget_for, charge
from verify.theories.mdps.model.mdp import MDP, Outcome
from verify.theories.mdps.model.planning import Policy, choices_by_step
from verify.theories.mdps.model.policies import reached

Chooser: TypeAlias = Callable[[Mapping[int, Sequence[Outcome]], Mapping[int, Fraction]], list[Choice]]
# Asked for a solution by its name: "value", "max", "min", or a moment's order. Its answer is not believed.
Solver: TypeAlias = Callable[[str, Equation], Vector]


def _contraction(equation: Equation) -> fmpq:
    """A contraction moves a point by at least (1 - factor) times its distance from the fixed point."""
    require(equation.discount < 1, "Bellman's equation alone does not settle a total reward.")
    return 1 / (1 - equation.factor)


def checked(equation: Equation, given: Vector, steps: Callable[[Equation], fmpq] = _contraction) -> Solved:
    """The error is at most the residual times the expected sum of the discounts, which `steps` bounds."""
    return Solved(values := equation.read(given), steps(equation) * equation.residual(values))


def optimality(mdp: MDP) -> Equation:
    """With no discount, a state that the start cannot reach may have no value, so it is left out."""
    choices = choices_by_step(mdp)[0]
    kept = reachable(mdp, mdp.table(0).__getitem__) if mdp.is_until_the_end else choices
    return Equation({s: own for s, own in choices.items() if s in kept}, mdp.discount, mdp.states)


class FixedPoints:
    """The summary of an infinite horizon. A number is a `Ball` unless one exact backup returns its vector."""

    def __init__(self, mdp: MDP, policy: Policy, solve: Solver) -> None:
        self.mdp, self.policy, self._solve = mdp, policy, solve
        self.solved: dict[str, Solved] = {}

    def moments(self, order: int) -> Sequence[Real]:
        lower: list[Solved] = []
        for k in range(1, order + 1):
            lower.append(self.solved.get(str(k)) or self._settle(str(k), self._chain, lower))
        return [each.around(each.values.mean(self.mdp.start)) for each in lower]

    def extreme(self, sign: int) -> Real:
        name = "max" if sign > 0 else "min"
        found = self.solved.get(name) or self._settle(name, self._choices(partial(sure, sign=sign)), ())
        return found.around(_greatest(found.values, self.mdp))

    @cached_property
    def _chain(self) -> Choices:
        return self._choices(mixed)

    def _choices(self, choose: Chooser) -> Choices:
        table, (states,) = self.mdp.table(0), reached(self.mdp, self.policy)
        return {s: choose(table[s], self.policy[0][s]) for s in sorted(states)}

    def _settle(self, name: str, choices: Choices, lower: Sequence[Solved]) -> Solved:
        values, errors = tuple(each.values for each in lower), tuple(each.error for each in lower)
        equation = Equation(choices, self.mdp.discount, self.mdp.states, values, errors)
        self.solved[name] = checked(equation, self._solve(name, equation), self._steps)
        return self.solved[name]

    def _steps(self, equation: Equation) -> fmpq:
        return _contraction(equation)


class Induction:
    """The summary of a finite horizon."""

    def __init__(self, mdp: MDP, policy: Policy) -> None:
        self.mdp, self.policy = mdp, policy
        self._moments: list[Real] = []
        self._extremes: dict[int, Real] = {}

    def moments(self, order: int) -> Sequence[Real]:
        if order > len(self._moments):
            try:
                self._moments = [Rational(moment.mean(self.mdp.start)) for moment in self._induce(mixed, order)]
            except OverBudget:
                if order > 1:
                    raise
                self._moments = [self.rounded_mean()]
        return self._moments

    def rounded_mean(self) -> Real:
        from verify.theories.mdps.model.rounded import rounded_induction  # an exact answer needs no NumPy

        _, found = rounded_induction(self.mdp, list(self._steps(mixed))[::-1])
        return found.around(found.values.mean(self.mdp.start))

    def extreme(self, sign: int) -> Real:
        if sign not in self._extremes:
            self._extremes[sign] = Rational(_greatest(self._induce(partial(sure, sign=sign), 1)[0], self.mdp))
        return self._extremes[sign]

    def _induce(self, choose: Chooser, order: int) -> list[Vector]:
        budget, size = budget_for("backing up the moments"), len(self.mdp.states)
        found = [Vector([fmpz(0)] * size, fmpz(1))] * order
        for done, choices in enumerate(counted(budget.task, self._steps(choose), self.mdp.horizon), 1):
            products = order * (order + 3) // 2 * sum(8 + len(c.after) for own in choices.values() for c in own)
            found = [
                Equation(choices, self.mdp.discount, self.mdp.states, found[:k]).backup(found[k]) for k in range(order)
            ]
            found = [_reduced(moment) for moment in found]
            charge(budget, products + order * size, bits := found[-1].unit.bit_length())
            if done == 3 < self.mdp.horizon:  # a pass that is far past the limit is not followed until then
                charge(budget_for(budget.task), products * self.mdp.horizon // 2, bits * self.mdp.horizon // 6)
        return found

    def _steps(self, choose: Chooser) -> Iterator[Choices]:
        """From the last. A state keeps its choices while its outcomes and its rule stay the same."""
        known: dict[int, tuple[object, list[Choice]]] = {}
        for step, states in reversed(list(enumerate(reached(self.mdp, self.policy)))):
            for s in states:
                offered, rule = self.mdp.table(step)[s], self.policy[step][s]
                if s not in known or known[s][0] != (offered, rule):
                    known[s] = (offered, rule), choose(offered, rule)
            yield {s: known[s][1] for s in states}


def _reduced(vector: Vector) -> Vector:
    common = vector.unit
    for numerator in vector.numerators:
        common = common.gcd(numerator) if numerator % common else common
    return Vector([numerator // common for numerator in vector.numerators], vector.unit // common)


def _greatest(values: Vector, mdp: MDP) -> fmpq:
    return fmpq(max(values.numerators[s] for s in mdp.start), values.unit)
