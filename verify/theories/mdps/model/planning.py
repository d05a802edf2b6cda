"""Exact planning by backward induction, in integers over one denominator a step, so that nothing is ever reduced."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from operator import mul
from typing import Literal, NamedTuple, TypeAlias

from flint import fmpq, fmpz_mat

from verify.kernel.exact import exact
from verify.kernel.real import Rational, Real
from verify.kernel.steps import counted
from verify.theories.mdps.model.equations import Choice
from verify.theories.mdps.model.limits import budget_for, charge, common_denominator, distinct_tables, numerator
from verify.theories.mdps.model.mdp import MDP

# policy[step][state] maps actions to probabilities; it is empty where the state has no action.
# With an infinite horizon there is one step, which repeats.
Policy: TypeAlias = Sequence[Sequence[Mapping[int, Fraction]]]


class Solution(NamedTuple):
    policy: Policy
    value: Real


def optimal(mdp: MDP, sign: Literal[1, -1] = 1) -> Solution:
    r"""The policy of greatest mean return, by $V_h = \max_a (r + \gamma P V_{h+1})$; ties go to the lowest action.

    With the sign -1 it is the policy of least mean return.
    """
    budget, (top, bottom) = budget_for("exact planning"), mdp.discount.as_integer_ratio()
    tables = {
        key: [{a: Choice(outcomes) for a, outcomes in offered.items()} for offered in table]
        for key, (table, _) in distinct_tables(mdp).items()
    }
    choices = {key: [choice for offered in table for choice in offered.values()] for key, table in tables.items()}
    reward_unit = common_denominator((Fraction(1, c.reward_unit) for own in choices.values() for c in own), budget)
    units = {key: common_denominator((Fraction(1, c.unit) for c in own), budget) for key, own in choices.items()}
    steps, bits = [id(mdp.table(step)) for step in reversed(range(mdp.horizon))], reward_unit.bit_length()
    sizes = {key: len(tables[key]) + sum(len(c.after) for c in own) for key, own in choices.items()}
    for key in steps:  # the whole cost is known before any of it is paid
        bits += (units[key] * bottom - 1).bit_length()
        charge(budget, 2 * sizes[key], bits * (1 + units[key].bit_length() // 256))

    def row(choice: Choice, unit: int) -> tuple[int, int]:
        """A factor common to r and P, and r."""
        reward = sum(map(mul, choice.weights, choice.rewards)) * (reward_unit // choice.reward_unit)
        return unit // choice.unit, sign * reward * bottom

    rows = {key: [row(choice, units[key]) for choice in own] for key, own in choices.items()}
    moves = {key: _times_p(own, len(mdp.states) + 1) for key, own in choices.items()}
    rules: dict[int | None, dict[int, Fraction]] = {None: {}, **{a: {a: Fraction(1)} for a in range(len(mdp.actions))}}
    values, scale, policy = [0] * len(mdp.states), 1, []
    for key in counted(budget.task, steps, len(steps)):
        following = moves[key]([*(top * value for value in values), 0])
        q = (factor * (reward * scale + after) for (factor, reward), after in zip(rows[key], following, strict=True))
        values, here = [], []
        for offered in tables[key]:
            best, chosen = 0, None
            for action, value in zip(offered, q, strict=False):
                if chosen is None or value > best:
                    best, chosen = value, action
            values.append(best)
            here.append(rules[chosen])
        policy.append(here)
        scale *= units[key] * bottom
    start_unit = common_denominator(mdp.start.values(), budget)
    value = sum(numerator(chance, start_unit) * values[s] for s, chance in mdp.start.items())
    return Solution(policy[::-1], Rational(fmpq(sign * value, scale * reward_unit * start_unit)))


def _times_p(choices: Sequence[Choice], columns: int) -> Callable[[list[int]], list[int]]:
    """Multiplies by the weights, with a row for each choice and a last column for the end. FLINT does it if dense."""
    if len(choices) * columns >= 4 * sum(len(choice.after) for choice in choices):
        return lambda values: [sum(map(mul, c.weights, map(values.__getitem__, c.after))) for c in choices]
    entries = [[0] * columns for _ in choices]
    for row, choice in zip(entries, choices, strict=True):
        for weight, after in zip(choice.weights, choice.after, strict=True):
            row[after] += weight
    matrix = fmpz_mat(entries)
    return lambda values: list(map(int, (matrix * fmpz_mat(columns, 1, values)).entries()))


def policy_gap(mdp: MDP) -> Fraction:
    """The best policy's value less the worst's: the most regret that an episode can cost on average."""
    return exact(optimal(mdp).value - optimal(mdp, -1).value)
