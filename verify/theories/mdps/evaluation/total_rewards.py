r"""The total reward until the end: an infinite horizon with no discount.

Bellman's equation then has many solutions, as a loop that pays nothing keeps any value. So each solution comes with a
second vector, a potential that falls on average at every step that matters. It shows that such steps are finitely many.
"""

from collections.abc import Mapping
from fractions import Fraction
from functools import partial

from flint import fmpq, fmpz

from verify.kernel.real import Real
from verify.kernel.rules import require
from verify.theories.mdps.evaluation.moments import Chooser, FixedPoints, Induction, Solver, optimality
from verify.theories.mdps.model.equations import ENDED, Choice, Choices, Equation, Solved, Vector, ball, sure
from verify.theories.mdps.model.graphs import leading_to, paying
from verify.theories.mdps.model.mdp import MDP, Outcome
from verify.theories.mdps.model.planning import Policy

STOP = Choice([Outcome(Fraction(1), Fraction(0), ENDED, True)])
"""To stay for ever where nothing is paid is as good as to end at once."""


def stays(choice: Choice, s: int, levels: Mapping[int, object]) -> bool:
    """Whether it pays nothing, and surely leads to a state of the same level as s."""
    return not any(choice.rewards) and all(levels.get(after) == levels[s] for after in choice.after)


def _drifts(choices: Choices, potential: Vector) -> list[fmpq]:
    """By how much each choice lowers the potential's numerator, on average."""
    heights = [*potential.numerators, fmpz(0)]
    return [heights[s] - fmpq(c.expect(0, heights), c.unit) for s, own in choices.items() for c in own]


def duration(mdp: MDP, chain: Choices, solve: Solver) -> tuple[fmpq, Vector]:
    """No fewer than the expected steps, from any state, until the chain leaves its states (Foster's criterion)."""
    equation = Equation(chain, mdp.discount, mdp.states)
    potential = equation.read(solve("duration", equation))
    least = min(_drifts(chain, potential), default=fmpq(1))
    require(least > 0 and min(potential.numerators) >= 0, "the policy is not shown to end.")
    return max(potential.numerators) / least, potential


class TotalReward(FixedPoints):
    """The summary of a stationary policy's total reward. The policy must end, or come to where it is paid no more."""

    def __init__(self, mdp: MDP, policy: Policy, solve: Solver) -> None:
        super().__init__(mdp, policy, solve)
        self._states = sorted(paying(mdp, policy[0].__getitem__))
        self.duration, potential = duration(mdp, self._chain, solve)
        self.solved["duration"] = Solved(potential, fmpq(0))

    def _choices(self, choose: Chooser) -> Choices:
        return {s: choose(self.mdp.table(0)[s], self.policy[0][s]) for s in self._states}

    def _steps(self, equation: Equation) -> fmpq:
        return self.duration

    def extreme(self, sign: int) -> Real:
        """A solution is above every path to the end, and a path on which it is tight attains it."""
        name = "max" if sign > 0 else "min"
        if name not in self.solved:
            equation = Equation(self._choices(partial(sure, sign=sign)), self.mdp.discount, self.mdp.states)
            slacks = equation.slacks(values := equation.read(self._solve(name, equation)))[0]
            tight = {
                s: [c.after[0] for c, slack in zip(own, slacks[s], strict=True) if not slack]
                for s, own in equation.choices.items()
            }
            ending = leading_to({ENDED, *range(equation.size)} - tight.keys(), tight)
            require(all(s in ending and min(own) == 0 for s, own in slacks.items()), f"the {name} is not attained.")
            self.solved[name] = Solved(values, fmpq(0))
        return super().extreme(sign)

    def optimum(self, values: Vector, potential: Vector) -> Real:
        r"""It holds this policy's mean, and the greatest mean of any policy.

        Let U be the values plus a little more than $\epsilon$ times the potential. Each choice either leaves U as it
        is, and pays nothing, in a state where U > 0; or else lowers the return so far plus U, on average, by a fixed
        amount. A policy that makes infinitely many of the second kind is worth $-\infty$, and any other at most U.
        """
        equation = optimality(self.mdp)
        values, potential = equation.read(values), equation.read(potential)
        levels = {s: (values.numerators[s], potential.numerators[s]) for s in equation.choices}
        choices = {s: [STOP if stays(c, s, levels) else c for c in own] for s, own in equation.choices.items()}
        slacks, unit = Equation(choices, self.mdp.discount, self.mdp.states).slacks(values)
        pairs = list(zip((x for own in slacks.values() for x in own), _drifts(choices, potential), strict=True))
        epsilon = max((-slack / drift for slack, drift in pairs if slack < 0 < drift), default=fmpq(0))
        require(all((x + epsilon * drift, drift) > (0, 0) for x, drift in pairs), "a policy may beat the values.")
        self.moments(1)
        attained, start = self.solved["1"], self.mdp.start
        high = values.mean(start) + epsilon / unit * potential.unit * potential.mean(start)
        return ball(attained.values.mean(start) - attained.error, high)


def summary_of(mdp: MDP, policy: Policy, solve: Solver) -> FixedPoints | Induction:
    if not mdp.is_infinite:
        return Induction(mdp, policy)
    return (TotalReward if mdp.is_until_the_end else FixedPoints)(mdp, policy, solve)
