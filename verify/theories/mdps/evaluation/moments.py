"""The moments and extremes of a policy's return: by backward induction, or as fixed points that a search proposes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, partial
from typing import NamedTuple, TypeAlias

from flint import arb, fmpq, fmpz

from verify.kernel.precision import precision
from verify.kernel.real import WORKING_BITS, Ball, Rational, Real
from verify.kernel.rules import require
from verify.kernel.steps import counted
from verify.theories.mdps.model.equations import Choice, Choices, Equation, Vector, mixed, sure
from verify.theories.mdps.model.limits import budget_for, charge
from verify.theories.mdps.model.mdp import MDP, Outcome
from verify.theories.mdps.model.planning import Policy
from verify.theories.mdps.model.policies import reached

Chooser: TypeAlias = Callable[[Mapping[int, Sequence[Outcome]], Mapping[int, Fraction]], list[Choice]]
# Asked for a solution by its name: "value", "max", "min", or a moment's order. Its answer is not believed.
Solver: TypeAlias = Callable[[str, Equation], Vector]


class Solved(NamedTuple):
    values: Vector
    error: fmpq

    @staticmethod
    def checked(equation: Equation, values: Vector, lower: Sequence["Solved"] = ()) -> "Solved":
        values = Vector(tuple(map(fmpz, values.numerators)), fmpz(values.unit))
        require(len(values.numerators) == equation.size and values.unit > 0, "each state needs a value.")
        return Solved(values, equation.error(values, [each.error for each in lower]))

    def around(self, centre: fmpq) -> Real:
        """An average or a maximum of the values is as near the truth as they are."""
        with precision(WORKING_BITS):
            return Ball(arb(centre - self.error).union(arb(centre + self.error))) if self.error else Rational(centre)


def optimality(mdp: MDP) -> Equation:
    choices = {s: list(map(Choice, offered.values())) for s, offered in enumerate(mdp.table(0)) if offered}
    return Equation(choices, mdp.discount, len(mdp.states))


def greedy(mdp: MDP, equation: Equation, values: Vector) -> Policy:
    """Ties go to the lowest action."""
    policy: list[dict[int, Fraction]] = [{} for _ in mdp.states]
    for s, own in equation.options(values)[0].items():
        policy[s][list(mdp.table(0)[s])[own.index(max(own))]] = Fraction(1)
    return [policy]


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
        equation = Equation(choices, self.mdp.discount, len(self.mdp.states), tuple(each.values for each in lower))
        self.solved[name] = Solved.checked(equation, self._solve(name, equation), lower)
        return self.solved[name]


class Induction:
    """The summary of a finite horizon."""

    def __init__(self, mdp: MDP, policy: Policy) -> None:
        self.mdp, self.policy = mdp, policy
        self._moments: list[Real] = []
        self._extremes: dict[int, Real] = {}

    def moments(self, order: int) -> Sequence[Real]:
        if order > len(self._moments):
            self._moments = [Rational(moment.mean(self.mdp.start)) for moment in self._induce(mixed, order)]
        return self._moments

    def extreme(self, sign: int) -> Real:
        if sign not in self._extremes:
            self._extremes[sign] = Rational(_greatest(self._induce(partial(sure, sign=sign), 1)[0], self.mdp))
        return self._extremes[sign]

    def _induce(self, choose: Chooser, order: int) -> list[Vector]:
        budget, size = budget_for("backing up the moments"), len(self.mdp.states)
        found = [Vector([fmpz(0)] * size, fmpz(1))] * order
        for choices in counted(budget.task, self._steps(choose), self.mdp.horizon):
            products = order * (order + 3) // 2 * sum(8 + len(c.after) for own in choices.values() for c in own)
            found = [Equation(choices, self.mdp.discount, size, found[:k]).backup(found[k]) for k in range(order)]
            found = [_reduced(moment) for moment in found]
            charge(budget, products + order * size, found[-1].unit.bit_length())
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


def summary_of(mdp: MDP, policy: Policy, solve: Solver) -> FixedPoints | Induction:
    return FixedPoints(mdp, policy, solve) if mdp.is_infinite else Induction(mdp, policy)


def _reduced(vector: Vector) -> Vector:
    common = vector.unit
    for numerator in vector.numerators:
        common = common.gcd(numerator) if numerator % common else common
    return Vector([numerator // common for numerator in vector.numerators], vector.unit // common)


def _greatest(values: Vector, mdp: MDP) -> fmpq:
    return fmpq(max(values.numerators[s] for s in mdp.start), values.unit)
