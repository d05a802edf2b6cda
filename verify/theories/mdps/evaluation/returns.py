"""The distributional Bellman backup, and the return's law."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TypeAlias, TypeVar

from flint import fmpq

from verify.kernel.budget import OverBudget
from verify.kernel.distribution import Distribution
from verify.kernel.real import Number, Rational, real
from verify.kernel.steps import counted
from verify.theories.mdps.model.layers import longest_episode
from verify.theories.mdps.model.limits import (
    MAX_ATOMS,
    budget_for,
    charge,
    common_denominator,
    distinct_tables,
    numerator,
    require_digits,
)
from verify.theories.mdps.model.mdp import MDP
from verify.theories.mdps.model.planning import Policy

T = TypeVar("T")
# (probability, reward, what is known of the return that follows)
Successor: TypeAlias = tuple[Number, Number, T]
# The return that follows the end of an episode.
NOTHING = Distribution.point(0)


def backup(successors: Sequence[Successor[Distribution]], discount: Number = 1) -> Distribution:
    r"""The law of $r + \gamma Z'$: shift each successor by its reward, then mix. The chances sum to 1."""
    g, lifted = real(discount), ((real(chance), real(reward), dist) for chance, reward, dist in successors)
    return Distribution.unchecked((r + g * z, p * mass) for p, r, dist in lifted for z, mass in dist.atoms)


def return_distribution(mdp: MDP, policy: Policy, most: int = MAX_ATOMS) -> Distribution:
    """Push the joint law of the state and the return so far forwards, in integers. It may have `most` atoms."""
    budget = budget_for("the return's distribution")
    reward_unit = common_denominator((o.reward for _, own in distinct_tables(mdp).values() for o in own), budget)
    scale = common_denominator(mdp.start.values(), budget)
    alive = {s: {0: numerator(chance, scale)} for s, chance in mdp.start.items()}
    ended: dict[int, int] = defaultdict(int)
    if (steps := longest_episode(mdp, policy)) is None:
        raise OverBudget("the return's distribution cannot be listed, since episodes have no longest length.")
    top, bottom = mdp.discount.as_integer_ratio()
    require_digits(bits := steps * (bottom - 1).bit_length(), budget.task)
    for step in counted(budget.task, range(steps), steps):
        table, rules, last = mdp.table(step), policy[0 if mdp.is_infinite else step], step == steps - 1
        discount = top**step * bottom ** (steps - 1 - step)
        chosen = [(s, c * o.probability, o) for s in alive for a, c in rules[s].items() for o in table[s][a]]
        unit = common_denominator((chance for _, chance, _ in chosen), budget)
        scale *= unit
        charge(budget, len(ended) + sum(20 + 2 * len(alive[s]) for s, _, _ in chosen), scale.bit_length() + bits)
        ended = defaultdict(int, {z: mass * unit for z, mass in ended.items()})
        following: dict[int, dict[int, int]] = defaultdict(lambda: defaultdict(int))
        atoms = len(ended)
        for s, chance, o in chosen:
            weight, reward = numerator(chance, unit), discount * numerator(o.reward, reward_unit)
            target = ended if o.done or last else following[o.next]
            atoms -= len(target)
            for z, mass in alive[s].items():
                target[z + reward] += weight * mass
            if (atoms := atoms + len(target)) > most:
                raise OverBudget(
                    f"the return's distribution passes the limit of {most:,} atoms at step {step + 1}. "
                    "Raise --budget, shorten the horizon, or ask for a closed sketch such as moments(4)."
                )
        if not (alive := following):
            break
    reward_unit *= bottom ** (steps - 1)
    return Distribution.unchecked((Rational(fmpq(z, reward_unit)), Rational(fmpq(m, scale))) for z, m in ended.items())
