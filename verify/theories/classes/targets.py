r"""The targets of a backup, as affine forms in the next step's moments.

Moments are normalised, $\psi_n = E Z^n / H^{n-1}$. The variable (s, j) is $\psi_j(s) / H$, which lies in [0, 1]:
a point mass at $tH$ has $t^j$. What follows a `done` outcome is 0.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from math import comb
from typing import TypeAlias

from verify.kernel.budget import Budget
from verify.kernel.errors import InvalidInput
from verify.theories.classes.classes import FunctionClass, Vector, integers
from verify.theories.mdps.model.mdp import MDP, Outcome

Variable: TypeAlias = tuple[int, int]
Form: TypeAlias = dict[Variable, Fraction]

CONSTANT: Variable = (-1, 0)
MAX_TERMS = 1_000_000


@dataclass(frozen=True)
class Demand:
    """What one step asks of one block of the class. A pair that the step does not offer is asked for nothing."""

    step: int
    block: FunctionClass
    order: int
    """The highest moment that the block holds."""
    forms: dict[int, Form]
    """By the index of the value."""

    @property
    def variables(self) -> list[Variable]:
        return sorted({CONSTANT, *(variable for form in self.forms.values() for variable in form)})

    def target(self, following: Sequence[Vector]) -> dict[int, Fraction]:
        """`following[s][j - 1]` is the variable (s, j)."""
        return {
            index: sum((c * following[s][j - 1] if j else c for (s, j), c in form.items()), Fraction(0))
            for index, form in self.forms.items()
        }

    def combined(self, weights: Iterable[tuple[int, Fraction]]) -> Form:
        total: Form = defaultdict(Fraction)
        for index, weight in weights:
            for variable, coefficient in self.forms[index].items():
                total[variable] += weight * coefficient
        return total


def distinct_steps(mdp: MDP) -> range:
    return range(1 if mdp.is_homogeneous else mdp.horizon)


def demands(mdp: MDP, function_class: FunctionClass, steps: Iterable[int] | None = None) -> Iterator[Demand]:
    """Step by step, and within a step block by block."""
    pairs, steps = mdp.pairs(), list(distinct_steps(mdp) if steps is None else steps)
    outcomes = [o for step in steps for actions in mdp.table(step) for own in actions.values() for o in own]
    _, unit = integers([[o.reward for o in outcomes]])
    if len(outcomes) * function_class.shape[1] ** 2 * (1 + unit.bit_length() // 256) > MAX_TERMS:
        raise InvalidInput(f"outcomes × moments² is above the limit of {MAX_TERMS:,}.")
    for step in steps:
        table, before = mdp.table(step), 0
        for block in function_class.blocks:
            outputs = block.shape[1]
            forms = {
                x * outputs + n: _form(table[s][a], before + n + 1, mdp.horizon)
                for x, (s, a) in enumerate(pairs)
                if a in table[s]
                for n in range(outputs)
            }
            before += outputs
            yield Demand(step, block, before, forms)


def _form(outcomes: Sequence[Outcome], n: int, horizon: int) -> Form:
    r"""$\psi_n(r + Z) = \sum_j \binom{n}{j} (r/H)^{n-j} \psi_j(Z)$, averaged over the outcomes."""
    form: Form = defaultdict(Fraction)
    for o in outcomes:
        for j in range(1 if o.done else n + 1):
            term = o.probability * horizon * comb(n, j) * (o.reward / horizon) ** (n - j)
            form[(o.next, j) if j else CONSTANT] += term
    return {variable: coefficient for variable, coefficient in form.items() if coefficient}


def by_state(form: Mapping[Variable, Fraction]) -> dict[int, dict[int, Fraction]]:
    states: dict[int, dict[int, Fraction]] = defaultdict(dict)
    for (s, j), coefficient in form.items():
        if j:
            states[s][j] = coefficient
    return states


@cache
def control_points(order: int, pieces: int) -> tuple[Vector, ...]:
    r"""Points whose convex hull holds the curve $(t, \dots, t^N)$, and so the moments of every distribution.

    They are the Bézier points of the curve on each of `pieces` equal parts of [0, 1].
    """

    def blossom(piece: int, k: int, j: int) -> Fraction:
        terms = (comb(k, i) * comb(order - k, j - i) * (piece + 1) ** i * piece ** (j - i) for i in range(j + 1))
        return Fraction(sum(terms), comb(order, j) * pieces**j)

    places = [(piece, k) for piece in range(pieces) for k in range(order + 1)]
    return tuple(dict.fromkeys(tuple(blossom(*place, j) for j in range(1, order + 1)) for place in places))


def ceiling(
    form: Mapping[Variable, Fraction], corners: Sequence[Vector] | None, budget: Budget | None = None
) -> Fraction:
    """The largest value of the form, when each state's variables lie in the hull of `corners`, or else in the cube."""
    total = form.get(CONSTANT, Fraction(0))
    for terms in by_state(form).values():
        # With coefficients of one sign, the peak is at 0 or at the point mass at H, and both are in the cube.
        if corners is None or min(terms.values()) >= 0 or max(terms.values()) <= 0:
            total += sum(max(c, Fraction(0)) for c in terms.values())
        else:
            if budget:
                budget.spend(len(terms) * len(corners))
            total += max(sum(c * corner[j - 1] for j, c in terms.items()) for corner in corners)
    return total
