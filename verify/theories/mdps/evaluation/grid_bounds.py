"""The rule that brackets a sketch of the return, by two laws on a grid."""

from collections import defaultdict
from dataclasses import field
from fractions import Fraction
from functools import partial
from typing import Annotated

from flint import arb, fmpq
from pydantic import Field

from verify.kernel.budget import Budget
from verify.kernel.distribution import Distribution
from verify.kernel.errors import InvalidInput
from verify.kernel.real import Ball, Rational, Real, real
from verify.kernel.records import Exact, record
from verify.kernel.rules import Context, Statement, Witness, about, require
from verify.kernel.verdicts import Finding
from verify.theories.mdps.evaluation.enclosures import Between
from verify.theories.mdps.evaluation.endpoints import ends
from verify.theories.mdps.evaluation.grids import MAX_PUSHED, StoredLaw, largest_reward, rounded_pass, subsolution
from verify.theories.mdps.evaluation.intervals import Interval
from verify.theories.mdps.evaluation.statements import BellmanSolutions, ReturnWithin, Values
from verify.theories.mdps.evaluation.summaries import Summary
from verify.theories.mdps.evaluation.total_rewards import summary_of
from verify.theories.mdps.model.equations import ENDED
from verify.theories.mdps.model.limits import require_backups
from verify.theories.mdps.model.mdp import MDP
from verify.theories.mdps.model.planning import Policy
from verify.theories.mdps.model.policies import moves, read_rules
from verify.theories.sketches.notation import read_sketch

MAX_UNROLLED = 20_000_000
"""Outcomes that an entropic risk may visit."""


@record
class Grids:
    step: Exact | None = None
    """The grid's. Without one, the two laws are the least return and the greatest."""
    below: dict[str, StoredLaw] = field(default_factory=dict)
    """By state, for an infinite horizon: laws below the return, and below its negative."""
    below_negative: dict[str, StoredLaw] = field(default_factory=dict)
    merged: Annotated[int, Field(ge=1)] = 1
    """At the start, so many points of the grid are merged into one."""
    unrolled: Annotated[int, Field(ge=0)] = 0
    """The steps through which an entropic risk is followed."""

    def around(self, mdp: MDP, policy: Policy, summary: Summary, budget: Budget | None = None) -> Between:
        """What they show of the return. Raises `InvalidCertificate` if a law is on the wrong side of its backup."""
        require(not mdp.is_until_the_end, "these grids need a discount or a horizon.")
        budget = budget or Budget(2 * MAX_PUSHED, "the rounded passes")
        lower, negated = (self._below(mdp, policy, summary, sign, budget) for sign in (1, -1))
        return Between(lower, negated.shift(0, -1), summary, partial(_entropic, mdp, policy, summary, self.unrolled))

    def _below(self, mdp: MDP, policy: Policy, summary: Summary, sign: int, budget: Budget) -> Distribution:
        least = -ends(summary.extreme(-sign))[1]
        if self.step is None:
            return Distribution.point(least)
        require(self.step > 0, "the grid's step must be positive.")
        if mdp.is_infinite:
            index, named = (
                {name: s for s, name in enumerate(mdp.states)},
                self.below if sign > 0 else self.below_negative,
            )
            require(named.keys() <= index.keys(), "a law belongs to a state that the MDP lacks.")
            atoms, total = subsolution(mdp, policy, sign, self.step, {index[name]: law for name, law in named.items()})
        else:
            atoms, total = rounded_pass(mdp, policy, sign, self.step, budget)
        masses: dict[int, int] = defaultdict(int)
        for point, mass in atoms:
            masses[point // self.merged] += mass
        step = real(self.step * self.merged).raw
        kept = [(max(step * point, least.raw), mass) for point, mass in sorted(masses.items()) if mass]
        lost = least.raw, total - sum(masses.values())
        return Distribution.unchecked((Rational(z), Rational(fmpq(mass, total))) for z, mass in (lost, *kept))


def _entropic(mdp: MDP, policy: Policy, summary: Summary, steps: int, rate: Real) -> Real:
    r"""Push $E[e^{c \times \text{the return so far}}; s]$ forwards, in balls. The rest of the return is small."""
    if rate == 0:
        raise InvalidInput("the rate must not be 0. Its limit there is mean.")
    if not steps:
        return Interval.around(-summary.extreme(-1), summary.extreme(1))
    budget, discount, c = Budget(MAX_UNROLLED, "the entropic risk"), real(mdp.discount).enclosure(), rate.enclosure()
    weights, ended, known = {s: real(chance).enclosure() for s, chance in mdp.start.items()}, arb(0), {}
    for h in range(min(steps, mdp.horizon)):
        following: dict[int, arb] = defaultdict(arb)
        for s, weight in weights.items():
            if s not in known or not mdp.is_infinite:
                known[s] = [(real(p).enclosure(), real(r).enclosure(), t) for p, r, t in moves(mdp, policy, h, s)]
            budget.spend(len(known[s]))
            for chance, reward, after in known[s]:
                following[after] += weight * chance * (c * reward).exp()
        ended, c = ended + following.pop(ENDED, 0), c * discount
        if not (weights := following):
            break
    count = mdp.horizon if mdp.discount == 1 else 1 / (1 - mdp.discount)
    rest, alive = c * real(largest_reward(mdp) * Fraction(count)).enclosure(), sum(weights.values(), arb(0))
    return Interval.around(*(Ball((ended + alive * x.exp()).log() / rate.enclosure()) for x in (-rest, rest)))


@record
class GridBounds(Witness, name="grid_bounds"):
    grids: Grids
    solutions: dict[str, Values]
    """Of Bellman's equations for the return's extremes, and for any moments that the sketch needs."""

    def around(self, mdp: MDP, policy: Policy) -> Between:
        require_backups(mdp)
        return self.grids.around(mdp, policy, summary_of(mdp, policy, BellmanSolutions(self.solutions).solution))

    def check(self, statement: Statement, context: Context) -> Finding:
        claimed = about(statement, ReturnWithin)
        sketch = read_sketch(claimed.sketch, context.functionals)
        found = self.around(claimed.mdp, read_rules(claimed.mdp, claimed.policy)).brackets(sketch)
        return claimed.judge(found, "laws below and above the return in stochastic order, checked in integers")
