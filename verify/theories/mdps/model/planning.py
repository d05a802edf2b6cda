"""Exact planning by backward induction, in integers over one denominator a step, so that nothing is ever reduced."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from operator import mul
from typing import Literal, NamedTuple, TypeAlias
from weakref import WeakKeyDictionary

from flint import fmpq, fmpz_mat

from verify.kernel.budget import OverBudget
from verify.kernel.real import Rational, Real
from verify.kernel.steps import counted
from verify.theories.mdps.model.equations import Choice, Choices
from verify.theories.mdps.model.limits import (
    MAX_EXACT_BACKUPS,
    budget_for,
    charge,
    common_denominator,
    numerator,
    require_backups,
)
from verify.theories.mdps.model.mdp import MDP

# policy[step][state] maps actions to probabilities; it is empty where the state has no action.
# With an infinite horizon there is one step, which repeats.
Policy: TypeAlias = Sequence[Sequence[Mapping[int, Fraction]]]


class Solution(NamedTuple):
    policy: Policy
    value: Real


_CHOICES = WeakKeyDictionary[MDP, list[Choices]]()


def choices_by_step(mdp: MDP) -> list[Choices]:
    """A choice for each action on offer. Steps with the same table share one object."""
    if mdp not in _CHOICES:
        tables = [mdp.table(step) for step in range(1 if mdp.is_infinite else mdp.horizon)]
        distinct = {id(table): table for table in tables}.items()
        built = {key: {s: list(map(Choice, own.values())) for s, own in enumerate(t) if own} for key, t in distinct}
        _CHOICES[mdp] = [built[id(table)] for table in tables]
    return _CHOICES[mdp]


def best_mean(mdp: MDP) -> Solution:
    """The `optimal` policy. Where exact numbers cost too much, one near it, and a ball around both their values."""
    with suppress(OverBudget):
        require_backups(mdp, MAX_EXACT_BACKUPS)
        return optimal(mdp)
    from verify.theories.mdps.model.rounded import rounded_induction  # an exact answer needs no NumPy

    chosen, found = rounded_induction(mdp, choices_by_step(mdp))
    rules = [{a: Fraction(1)} for a in range(len(mdp.actions))]
    policy = [
        [rules[list(own)[best[s]]] if own else {} for s, own in enumerate(mdp.table(h))]
        for h, best in enumerate(chosen)
    ]
    return Solution(policy, found.around(found.values.mean(mdp.start)))


def optimal(mdp: MDP, sign: Literal[1, -1] = 1) -> Solution:
    r"""The policy of greatest mean return, by $V_h = \max_a (r + \gamma P V_{h+1})$; ties go to the lowest action.

    With the sign -1 it is the policy of least mean return.
    """
    budget, (top, bottom) = budget_for("exact planning"), mdp.discount.as_integer_ratio()
    by_step = choices_by_step(mdp)
    tables = {id(step): mdp.table(h) for h, step in enumerate(by_step)}
    distinct = {id(step): step for step in by_step}
    choices = {key: [choice for own in step.values() for choice in own] for key, step in distinct.items()}
    reward_unit = common_denominator((Fraction(1, c.reward_unit) for own in choices.values() for c in own), budget)
    units = {key: common_denominator((Fraction(1, c.unit) for c in own), budget) for key, own in choices.items()}
    steps, bits = list(map(id, reversed(by_step))), reward_unit.bit_length()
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
