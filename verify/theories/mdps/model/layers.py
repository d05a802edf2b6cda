"""An MDP laid out step by step, in integers, with its discount folded into its rewards."""

from collections import defaultdict
from collections.abc import Mapping
from fractions import Fraction
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from math import prod
from typing import NamedTuple, TypeAlias

from flint import fmpq

from verify.kernel.budget import Budget, OverBudget
from verify.kernel.distribution import Distribution
from verify.kernel.real import Rational, real
from verify.kernel.rules import require
from verify.theories.mdps.model.equations import ENDED
from verify.theories.mdps.model.graphs import paying, reachable
from verify.theories.mdps.model.limits import (
    MAX_ATOMS,
    charge,
    common_denominator,
    distinct_tables,
    numerator,
    require_digits,
)
from verify.theories.mdps.model.mdp import MDP
from verify.theories.mdps.model.planning import Policy

START = -2
"""Like ENDED, a state of our own with the one action 0. At step 0 it moves to the MDP's start."""
UNROLLING_COST = 12

# (the chance times the layer's scale, the reward in units, the next state)
Moves: TypeAlias = list[tuple[int, int, int]]


class Layer(NamedTuple):
    scale: int
    moves: dict[int, dict[int, Moves]]
    """By action, for each state that some policy reaches."""


class Unrolled:
    """The first `steps` steps, after which every state is ENDED. With a `grid`, rewards are rounded down to it.

    The *count* is the sum of those rewards in units. Under any policy, return - count × `unit` is from `low` to `high`.
    """

    def __init__(self, mdp: MDP, steps: int, grid: Fraction | None, budget: Budget) -> None:
        require(1 <= steps <= mdp.horizon, "the steps must be from 1 to the horizon.")
        require(grid is None or grid > 0, "the grid must be positive.")
        self.mdp, self.steps, self.grid, self.budget = mdp, steps, grid, budget
        rewards = [o.reward for _, own in distinct_tables(mdp).values() for o in own]
        reward_unit, (top, bottom) = common_denominator(rewards, budget), mdp.discount.as_integer_ratio()
        require_digits(bits := steps * (bottom - 1).bit_length(), budget.task)
        fine = Fraction(1, reward_unit * bottom ** (steps - 1))
        self.unit = grid or fine
        up, down = (fine / self.unit).as_integer_ratio()

        scale = common_denominator(mdp.start.values(), budget)
        self.layers = [Layer(scale, {START: {0: [(numerator(p, scale), 0, s) for s, p in mdp.start.items()]}})]
        states, lost, idle = set(mdp.start), 0, idle_states(mdp)
        for step in range(steps):
            table, factor = mdp.table(step), up * top**step * bottom ** (steps - 1 - step)
            outcomes = [(s, a, o) for s in sorted(states - {ENDED}) for a, own in table[s].items() for o in own]
            charge(budget, UNROLLING_COST * (1 + len(outcomes)), bits)
            scale = common_denominator((o.probability for _, _, o in outcomes), budget)
            weights = defaultdict(int, {(ENDED, 0, 0, ENDED): scale} if ENDED in states else {})
            states, most_lost = states & {ENDED}, 0
            for s, a, o in outcomes:
                reward, rest = divmod(factor * numerator(o.reward, reward_unit), down)
                states.add(after := ENDED if o.done or o.next in idle else o.next)
                weights[s, a, reward, after if step < steps - 1 else ENDED] += numerator(o.probability, scale)
                most_lost = max(most_lost, rest)
            self.layers.append(Layer(scale, moves := dict[int, dict[int, Moves]]()))
            for (s, a, reward, after), weight in weights.items():
                moves.setdefault(s, {}).setdefault(a, []).append((weight, reward, after))
            lost += most_lost

        self.is_cut = steps < mdp.horizon and states != {ENDED} and mdp.discount > 0
        require(not self.is_cut or mdp.discount < 1, "only a discounted return can be cut short.")
        self.low, self.high = Fraction(0), Fraction(lost, down) * self.unit
        if self.is_cut:
            tail = mdp.discount**steps / (1 - mdp.discount)
            self.low, self.high = tail * min(Fraction(0), *rewards), self.high + tail * max(Fraction(0), *rewards)
        self.is_exact = self.low == self.high
        self.scale = prod(layer.scale for layer in self.layers)

    @cached_property
    def totals(self) -> list[int]:
        """The counts at which some policy can end, in order."""
        counts = {START: {0}}
        for layer in self.layers:
            if max(map(len, (counts := self.reach(layer, counts)).values())) > MAX_ATOMS:
                raise OverBudget(f"the policies' returns pass the limit of {MAX_ATOMS:,}. Shorten the horizon.")
        return sorted(counts[ENDED])

    def reach(self, layer: Layer, counts: Mapping[int, set[int]]) -> dict[int, set[int]]:
        """By state, the counts that can follow these."""
        following: dict[int, set[int]] = defaultdict(set)
        for s, own in counts.items():
            for reward, after in {move[1:] for moves in layer.moves[s].values() for move in moves}:
                self.budget.spend(len(own))
                following[after].update([count + reward for count in own])
        return following

    def law(self, masses: Mapping[int, int]) -> Distribution:
        """Of count × unit, from weights by count."""
        unit, total = real(self.unit).raw, sum(masses.values())
        return Distribution.unchecked((Rational(unit * z), Rational(fmpq(m, total))) for z, m in sorted(masses.items()))


def idle_states(mdp: MDP) -> set[int]:
    """With an infinite horizon, those that are never left and pay nothing. To reach one is to end."""
    table = mdp.table(0) if mdp.is_infinite else ()
    return {s for s, own in enumerate(table) if all(o.next == s and not o.reward for a in own for o in own[a])}


def longest_episode(mdp: MDP, policy: Policy | None = None) -> int | None:
    """A bound on the steps whose rewards count, under this policy or else under any, if there is one."""
    if not mdp.is_infinite or not mdp.discount:
        return mdp.horizon if mdp.discount else 1
    actions = (policy[0] if policy else mdp.table(0)).__getitem__
    edges = reachable(mdp, actions)
    idle = edges.keys() - paying(mdp, actions) if policy else idle_states(mdp)
    moves = {s: own - idle for s, own in edges.items()}
    lengths: dict[int, int] = {}
    try:
        for s in TopologicalSorter(moves).static_order():
            lengths[s] = 1 + max((lengths[after] for after in moves[s]), default=0)
    except CycleError:
        return None
    return max(lengths.values())
