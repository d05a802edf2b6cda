"""A closed sketch of the return, by its proved operator.

The backups run on the operator's coordinates, which every distribution has. The sketch itself is formed only at the
start, so it need not be defined on the return of 0 that follows the last step.
"""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cache
from typing import NamedTuple, TypeAlias

from verify.answers.decision import Decision
from verify.answers.operators import pooled
from verify.kernel.algebra import Expr
from verify.kernel.errors import Undecided
from verify.kernel.formula import evaluate
from verify.kernel.real import Number, Rational, Real, real, total
from verify.kernel.rules import Context, require
from verify.theories.mdps.evaluation.moments import Induction
from verify.theories.mdps.evaluation.returns import NOTHING, Successor, T
from verify.theories.mdps.evaluation.summaries import determined
from verify.theories.mdps.model.equations import ENDED
from verify.theories.mdps.model.limits import (
    IRRATIONAL_COST,
    RATIONAL_COST,
    budget_for,
    charge,
)
from verify.theories.mdps.model.mdp import MDP
from verify.theories.mdps.model.planning import Policy
from verify.theories.mdps.model.policies import moves, reached
from verify.theories.sketches.coordinates import Coordinates, named, require_identities
from verify.theories.sketches.notation import Sketch
from verify.theories.sketches.statements import Closed
from verify.theories.sketches.symbolic import Symbolic, symbol
from verify.theories.sketches.trace import trace

# For each coordinate after a shift: a constant, and the (index, weight) of the coordinates before it.
Affine: TypeAlias = list[tuple[Real, list[tuple[int, Real]]]]


class Proposal(NamedTuple):
    """What a search offers. None of it is believed."""

    closed: str
    """A closed sketch, whose first components are those that are wanted."""
    coordinates: Coordinates
    coefficients: Sequence[tuple[str, Sequence[tuple[int, str]]]]
    """The shift as an affine map, with formulas in r."""
    conditions: Mapping[Expr, str]
    """Each expression that must be nonzero or nonnegative for the sketch to be defined, in the coordinates."""


class ClosedSketch:
    """It exists only once every part of the proposal is verified. Otherwise this raises."""

    def __init__(self, sketch: Sketch, proposal: Proposal) -> None:
        self.coordinates, self._coefficients = proposal.coordinates, proposal.coefficients
        self.proof = Decision(Closed(proposal.closed, False), self.coordinates, Context(sketch.own))
        traced, r = trace(sketch), symbol("r")
        free = [symbol(f"u{j}") for j in range(1, len(self.coordinates.features) + 1)]
        moved = _applied(self._shift_by(r), free)
        require_identities(self.coordinates.shift or (), named("u", free) | {"r": r}, moved, traced)
        # The trace cancels x/x, so the formulas alone may have a value where the sketch has none.
        needed = sorted(traced.conditions, key=str)
        self._conditions = [(kind, proposal.conditions[expr]) for kind, expr in needed]
        self._encode = self.coordinates.encode[: len(traced.formulas)]
        formulas = [*self._encode, *(formula for _, formula in self._conditions)]
        targets = [Symbolic(expr) for expr in (*traced.formulas, *(expr for _, expr in needed))]
        require_identities(formulas, named("u", self.coordinates.of(traced.dist)), targets, traced)
        # An integrand with a hole, such as z/z, is defined or not by the atoms, which the coordinates do not know.
        require(not traced.dist.expectations.partial, "an integrand is not defined everywhere.")

    def of_return(self, mdp: MDP, policy: Policy) -> tuple[Real, ...]:
        try:  # moments and extremes have the same backups in integers, which are far quicker
            u = named("u", determined(self.coordinates.of, Induction(mdp, policy)))
        except Undecided:
            u = named("u", self._backed_up(mdp, policy))
        for kind, formula in self._conditions:
            if kind == "nonzero":
                evaluate(formula, u).require_nonzero("division by, or the logarithm of,")
            else:
                evaluate(formula, u).require_nonnegative("a root or the logarithm of")
        return tuple(evaluate(formula, u) for formula in self._encode)

    def _backed_up(self, mdp: MDP, policy: Policy) -> list[Real]:
        budget, lifted = budget_for("backing up the sketch"), cache(real)
        shift_by, size = cache(self._shift_by), sum(1 + len(terms) for _, terms in self._coefficients)

        def operator(successors: list[Successor[list[Real]]]) -> list[Real]:
            u = pooled(self.coordinates, [(lifted(p), _applied(shift_by(r), after)) for p, r, after in successors])
            bits = [x.raw.height_bits() for x in u if isinstance(x, Rational)]
            cost = RATIONAL_COST if len(bits) == len(u) else IRRATIONAL_COST
            charge(budget, len(successors) * size * cost, max(bits, default=0))
            return u

        return propagate(mdp, policy, self.coordinates.of(NOTHING), operator)

    def _shift_by(self, reward: Number) -> Affine:
        r = {"r": real(reward)}
        return [(evaluate(c, r), [(k, evaluate(w, r)) for k, w in terms]) for c, terms in self._coefficients]


def _applied(shift: Affine, u: Sequence[Real]) -> list[Real]:
    return [total([constant, *(weight * u[k] for k, weight in terms)]) for constant, terms in shift]


def propagate(mdp: MDP, policy: Policy, terminal: T, operator: Callable[[list[Successor[T]]], T]) -> T:
    """Back `terminal`, which describes a return of zero, up to the start, through the states reached.

    A step's rewards come multiplied by its discount, so that an undiscounted operator serves.
    """
    following: dict[int, T] = {}
    for step, states in reversed(list(enumerate(reached(mdp, policy)))):
        following[ENDED], weight = terminal, mdp.discount**step
        chains = ((s, moves(mdp, policy, step, s)) for s in states)
        following = {s: operator([(p, weight * r, following[t]) for p, r, t in own]) for s, own in chains}
    return operator([(probability, Fraction(0), following[s]) for s, probability in mdp.start.items()])
