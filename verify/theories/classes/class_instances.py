"""Instances of general statements about linear classes and linear MDPs."""

import math
from fractions import Fraction

from verify.kernel.precision import precision
from verify.kernel.real import WORKING_BITS
from verify.kernel.records import Exact, record
from verify.kernel.rules import AnyWitness, Context, Statement, Witness, about, require
from verify.kernel.verdicts import Finding, Verdict, refuted, supported
from verify.theories.classes.classes import Entry, Linear, Outputs, dot, positive
from verify.theories.classes.completeness import Escape
from verify.theories.classes.geometry import support
from verify.theories.classes.lifting import lifted
from verify.theories.classes.statements import Complete, EluderAtMost, Index, LinearEluderBound, LinearMdpsComplete
from verify.theories.mdps.model.mdp import MDP

MAX_OUTCOMES = 100_000


@precision(WORKING_BITS)
def textbook_bound(linear: Linear, epsilon: Fraction) -> int:
    """The whole part of 3m e/(e - 1) ln(3 + 3 (2SL/ε)²) + 1, with L the largest norm of a feature."""
    from flint import arb, fmpq

    inside = 3 + 3 * (2 * linear.radius / positive(epsilon)) ** 2 * linear.largest_squared_norm
    e = arb(1).exp()
    bound = 3 * linear.dimension * e / (e - 1) * arb(fmpq(*inside.as_integer_ratio())).log() + 1
    require((floor := bound.floor().unique_fmpz()) is not None, "the bound is too near a whole number to decide.")
    return int(floor)


@record
class LinearInstance(Witness, name="linear_class_instance"):
    """A class whose dimension is proved to be at most `upper`, or shown to be above it."""

    linear: Linear
    epsilon: Exact
    upper: Index
    witness: AnyWitness

    def check(self, statement: Statement, context: Context) -> Finding:
        about(statement, LinearEluderBound)
        require(self.linear.shape[1] == 1, "the bound is about classes with one output.")
        bound, claimed = textbook_bound(self.linear, self.epsilon), EluderAtMost(self.linear, self.epsilon, self.upper)
        if self.witness.check(claimed, context).verdict == Verdict.REFUTED:
            require(self.upper >= bound, f"a dimension above {self.upper} does not break the bound {bound}.")
            return refuted(f"{self.linear} has dimension above {bound} at ε = {self.epsilon}")
        require(self.upper <= bound, f"a dimension of at most {self.upper} does not meet the bound {bound}.")
        text = f"m = {self.linear.dimension}, ε = {self.epsilon}: at most {self.upper}, against the bound {bound}"
        return supported(text, dimension=self.linear.dimension, points=self.linear.shape[0])


@record
class LinearMdp:
    """With φ = `features[state][action]` in the simplex, r = φ·`rewards` and P = φ·`transitions`."""

    horizon: Index
    features: tuple[tuple[Entry, ...], ...]
    rewards: Entry
    transitions: tuple[Entry, ...]

    def mdp(self) -> MDP:
        m, states, vectors = len(self.rewards), len(self.features), [phi for own in self.features for phi in own]
        require(len(vectors) * states * m <= MAX_OUTCOMES, "the linear MDP is too large.")
        require(all(self.features) and {len(phi) for phi in vectors} == {m}, f"every feature needs {m} entries.")
        require([len(row) for row in self.transitions] == [states] * m, f"transitions must be {m} by {states}.")
        require(all(min(v) >= 0 and sum(v) == 1 for v in (*vectors, *self.transitions)), "a row is not in the simplex.")
        require(min(self.rewards) >= 0 and max(self.rewards) <= 1, "the rewards must lie in [0, 1].")
        rows = [
            {"state": s, "action": a, "next": after, "probability": dot(phi, column), "reward": dot(phi, self.rewards)}
            for s, own in enumerate(self.features)
            for a, phi in enumerate(own)
            for after, column in enumerate(zip(*self.transitions, strict=True))
        ]
        return MDP(rows, self.horizon)

    def statement(self, moments: int, lift: bool) -> Complete:
        """The radii are m^(n/2) H (1 + 1/H)^n, with the root rounded up."""
        mdp, vectors = self.mdp(), [phi for own in self.features for phi in own]
        m, H = len(self.rewards), self.horizon
        radii = [(math.isqrt(m**n - 1) + 1) * H * (1 + Fraction(1, H)) ** n for n in range(1, moments + 1)]
        return Complete(mdp, lifted(vectors, radii) if lift else lifted(vectors, radii[-1:]).with_outputs(moments))


@record
class LinearMdpInstance(Witness, name="linear_mdp_instance"):
    model: LinearMdp
    moments: Outputs
    witness: AnyWitness

    def check(self, statement: Statement, context: Context) -> Finding:
        lift = about(statement, LinearMdpsComplete).lifted
        claimed = self.model.statement(self.moments, lift)
        finding, (pairs, m) = self.witness.check(claimed, context), (len(claimed.mdp.pairs()), len(self.model.rewards))
        where = f"m = {m}, {pairs} pairs, H = {self.model.horizon}, N = {self.moments}"
        if not isinstance(self.witness, Escape):
            return supported(where, dimension=m, pairs=pairs, moments=self.moments)
        # Without the lifting, the statement names no radius.
        require(lift or self.at_any_radius(lift), "a larger radius might hold the target.")
        return refuted(f"{where}: {finding.scope.text}" + "; no radius helps" * self.at_any_radius(lift))

    def at_any_radius(self, lift: bool) -> bool:
        """Whether the witness separates a target with weights orthogonal to the features."""
        if not isinstance(escape := self.witness, Escape):
            return False
        targets = escape.targets(self.model.statement(self.moments, lift))
        return any(
            support(demand.block, own.weights) == 0 and own.distance(demand.block, target)[0] > 0
            for own, (demand, target) in zip(escape.separations, targets, strict=True)
        )
