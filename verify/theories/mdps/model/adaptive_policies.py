"""Policies that look at the return so far: the law of their return, and how certificates write them."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple, Self

from verify.kernel.budget import Budget, OverBudget
from verify.kernel.distribution import Distribution
from verify.kernel.errors import InvalidInput
from verify.kernel.records import Exact, record
from verify.kernel.rules import require
from verify.theories.mdps.model.equations import ENDED
from verify.theories.mdps.model.layers import START, Unrolled
from verify.theories.mdps.model.limits import MAX_ATOMS, charge, common_denominator, numerator
from verify.theories.mdps.model.mdp import MDP
from verify.theories.mdps.model.planning import Policy


class Pieces(NamedTuple):
    """Increasing cuts part the returns so far into intervals, closed on the left. Each has its chances of actions."""

    cuts: Sequence[Fraction]
    chances: Sequence[Mapping[int, Fraction]]

    @classmethod
    def always(cls, action: int) -> Self:
        return cls((), ({action: Fraction(1)},))

    def counted(self, unit: Fraction) -> list[int]:
        """The first count at or past each cut."""
        return [math.ceil(cut / unit) for cut in self.cuts]


class AdaptivePolicy(NamedTuple):
    steps: Sequence[Mapping[int, Pieces]]
    """By state. The last step repeats."""
    grid: Fraction | None = None
    """If given, the policy rounds each discounted reward down to a multiple of this, and looks at their sum."""

    @classmethod
    def of(cls, policy: Policy) -> Self:
        return cls([{s: Pieces((), (rule,)) for s, rule in enumerate(rules) if rule} for rules in policy])

    def at(self, model: Unrolled, step: int, s: int) -> Pieces:
        """Its rule at a step from 1, if that is a proper one. A state with one action needs none."""
        offered = model.layers[step].moves[s]
        pieces = self.steps[min(step, len(self.steps)) - 1].get(s)
        if pieces is None and len(offered) == 1:
            return Pieces.always(min(offered))
        where = f"state {model.mdp.states[s]!r} at step {step}"
        if pieces is None:
            raise InvalidInput(f"the policy reaches {where}, and gives no action there.")
        return self._proper(pieces, offered, model.grid, where)

    def checked(self, mdp: MDP, grid: Fraction | None) -> list[Mapping[int, Pieces]]:
        """For an infinite horizon, its steps, with a rule wherever there is one action. Equal steps are one object."""
        table, found = mdp.table(0), list[Mapping[int, Pieces]]()
        forced = {s: Pieces.always(min(offered)) for s, offered in enumerate(table) if len(offered) == 1}
        for before, step in zip([None, *self.steps], self.steps, strict=False):
            own = (self._proper(step[s], table[s], grid, f"state {mdp.states[s]!r}") for s in step)
            found.append(found[-1] if step == before else forced | dict(zip(step, own, strict=True)))
        return found

    def _proper(self, pieces: Pieces, offered: Mapping[int, object], grid: Fraction | None, where: str) -> Pieces:
        require(not pieces.cuts or self.grid == grid, "the policy counts its return on another grid.")
        require(len(pieces.chances) == len(pieces.cuts) + 1, f"in {where}, each interval needs its chances.")
        require(all(x < y for x, y in pairwise(pieces.cuts)), f"in {where}, the cuts must increase.")
        for rule in pieces.chances:
            require(rule.keys() <= offered.keys(), f"the policy takes an action that is not offered in {where}.")
            require(sum(rule.values()) == 1 and min(rule.values()) > 0, f"the chances in {where} must sum to 1.")
        return pieces

    def law(self, model: Unrolled, most: float = math.inf) -> Distribution:
        """Of count × unit. The joint law of the state and the count is pushed forwards, in integers."""
        masses: dict[int, dict[int, int]] = {START: {0: 1}}
        bits = model.scale.bit_length()
        for step, layer in enumerate(model.layers):
            rules = {s: self.at(model, step, s) for s in masses}
            chances = (p for pieces in rules.values() for rule in pieces.chances for p in rule.values())
            unit = common_denominator(chances, model.budget)
            bits += unit.bit_length() - 1
            following: dict[int, dict[int, int]] = defaultdict(lambda: defaultdict(int))
            for s, pieces in rules.items():
                cuts = pieces.counted(model.unit)
                moves = [
                    [(numerator(p, unit) * w, r, after) for a, p in rule.items() for w, r, after in layer.moves[s][a]]
                    for rule in pieces.chances
                ]
                charge(model.budget, 2 * len(masses[s]) * max(map(len, moves)), bits)
                for count, mass in masses[s].items():
                    for weight, reward, after in moves[bisect_right(cuts, count)]:
                        following[after][count + reward] += weight * mass
            if max(map(len, (masses := following).values())) > most:
                raise OverBudget(f"the return's distribution passes the limit of {most:,} atoms. Raise --budget.")
        return model.law(masses[ENDED])

    def listed(self, mdp: MDP, steps: int | None, budget: Budget, most: int = MAX_ATOMS) -> Distribution:
        """The return's own law. No episode is longer than `steps`."""
        if steps is None or not (model := Unrolled(mdp, steps, self.grid, budget)).is_exact:
            raise OverBudget("the returns are too many to list.")
        return self.law(model, most)


@record
class WrittenPieces:
    cuts: tuple[Exact, ...]
    chances: tuple[dict[str, Exact], ...]


def read_steps(mdp: MDP, steps: Sequence[Mapping[str, WrittenPieces]]) -> list[dict[int, Pieces]]:
    states, actions = ({name: n for n, name in enumerate(names)} for names in (mdp.states, mdp.actions))

    def read(own: WrittenPieces) -> Pieces:
        require(all(rule.keys() <= actions.keys() for rule in own.chances), "the policy names an unknown action.")
        return Pieces(own.cuts, [{actions[a]: p for a, p in rule.items()} for rule in own.chances])

    require(steps and all(step.keys() <= states.keys() for step in steps), "the policy needs steps of known states.")
    return [{states[name]: read(own) for name, own in step.items()} for step in steps]
