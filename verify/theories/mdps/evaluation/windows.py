"""Two laws around a total reward, which may be unbounded. The return so far is pushed forwards within a window."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import cache
from itertools import pairwise
from typing import Annotated, Any, NamedTuple, NoReturn, cast

import numpy as np
from flint import fmpq
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field

from verify.kernel.budget import Budget
from verify.kernel.distribution import Distribution
from verify.kernel.errors import InvalidInput, Undecided, Undefined
from verify.kernel.guard import apart, fail
from verify.kernel.real import Rational, Real, real
from verify.kernel.records import Exact, record
from verify.kernel.rules import require
from verify.theories.mdps.evaluation.array_laws import MOST_BLOCKS, between, bounding_law
from verify.theories.mdps.evaluation.enclosures import Between
from verify.theories.mdps.evaluation.intervals import Interval
from verify.theories.mdps.evaluation.moments import Solver
from verify.theories.mdps.evaluation.summaries import Summary, determined
from verify.theories.mdps.evaluation.total_rewards import TotalReward, duration
from verify.theories.mdps.model.adaptive_policies import AdaptivePolicy, Pieces
from verify.theories.mdps.model.equations import ENDED, mixed
from verify.theories.mdps.model.graphs import paying
from verify.theories.mdps.model.mdp import MDP
from verify.theories.mdps.model.planning import Policy
from verify.theories.mdps.model.rounded import ONE, Chances
from verify.theories.sketches.statistics import mean

MAX_CELLS = 12_000_000
"""Of one step: outcomes × counts."""
MAX_VISITED = 1_000_000_000
"""Cells of all the steps."""
STEP_COST = 5000
NEGLIGIBLE = ONE >> 40


@record
class Window:
    """The counts from `least` to `most`, for so many steps. A count is a return so far, in units of the `grid`."""

    grid: Exact
    least: Annotated[int, Field(le=0, ge=-MAX_CELLS)]
    most: Annotated[int, Field(ge=0, le=MAX_CELLS)]
    steps: Annotated[int, Field(ge=1, le=MAX_VISITED // STEP_COST)]

    def around(self, mdp: MDP, policy: Policy, summary: Summary, budget: Budget | None = None) -> Between:
        """For a stationary policy."""
        found = Pass(mdp, AdaptivePolicy.of(policy), self, budget)
        with suppress(InvalidInput):  # the return may have no extremes
            return between([found.law(sign, sign * summary.extreme(sign)) for sign in (-1, 1)], summary)
        return Clipped(found, lambda: cast("TotalReward", summary).duration, summary)

    def padding(self, shifts: list[int], rows: int) -> int:
        """The largest shift of a count. It refuses arrays that would be too large."""
        pad, width = max(map(abs, shifts)), self.most - self.least + 1
        require(max(len(shifts) * width, rows * (width + 2 * pad)) <= MAX_CELLS, "the grid is too fine.")
        return pad


class _Step:
    """Moves the masses by one step of a policy. A state outside `alive` is the end, which has the last row."""

    def __init__(self, mdp: MDP, rules: Mapping[int, Pieces], alive: set[int], window: Window) -> None:
        self.sources, choices, counts = list[int](), [], np.arange(window.least, window.most + 1)
        masks: list[Any] = []
        for s in sorted(alive):
            cuts = [min(max(cut, window.least), window.most + 1) for cut in rules[s].counted(window.grid)]
            own: dict[frozenset[tuple[int, Fraction]], Any] = {}
            for rule, (first, below) in zip(rules[s].chances, pairwise([-math.inf, *cuts, math.inf]), strict=True):
                key = frozenset(rule.items())
                own[key] = own.get(key, False) | (first <= counts) & (counts < below)
            choices += [mixed(mdp.table(0)[s], dict(rule))[0] for rule in own]
            self.sources, masks = self.sources + [s] * len(own), masks + list(own.values())
            window.padding([0], len(masks))
        self.chances, self.masks, grid = Chances(choices), np.array(masks), window.grid
        parts = [
            (*divmod(r * grid.denominator, unit := c.reward_unit * grid.numerator), unit)
            for c in choices
            for r in c.rewards
        ]
        self.rounding = max((Fraction(rest, unit) for _, rest, unit in parts if rest), default=Fraction(0))
        self.pad = window.padding(shifts := [shift for shift, _, _ in parts], len(masks) + len(mdp.states))
        self.places = np.repeat(np.arange(len(choices)), self.chances.counts[:, 0]), self.pad - np.array(shifts)
        self.after = np.where(np.isin(self.chances.after, list(alive)), self.chances.after, len(mdp.states))
        self.order = np.argsort(self.after)
        self.targets, self.firsts = np.unique(self.after[self.order], return_index=True)

    def __call__(self, masses: Any) -> Any:
        padded = np.pad(masses[self.sources] * self.masks, ((0, 0), (self.pad, self.pad)))
        moved = self.chances.times(sliding_window_view(padded, masses.shape[1], axis=1)[self.places])
        following = np.zeros_like(masses)
        following[self.targets] = np.add.reduceat(moved[self.order], self.firsts)
        return following


class Pass:
    """The masses of the episodes that end, by count. What leaves the window, outlasts it or rounds off is `lost`."""

    def __init__(self, mdp: MDP, policy: AdaptivePolicy, window: Window, budget: Budget | None = None) -> None:
        self.mdp, self.window, table = mdp, window, mdp.table(0)
        require(mdp.is_until_the_end and window.grid > 0, "a window needs a positive grid, and no discount or horizon.")
        budget, width = budget or Budget(MAX_VISITED, "the pass"), window.most - window.least + 1
        window.padding([0], len(mdp.states) + 1)
        self.rules = policy.checked(mdp, window.grid)
        used: dict[int, set[int]] = {s: set() for s in range(len(table))}
        for rules in {id(rules): rules for rules in self.rules}.values():
            for s, own in rules.items():
                used[s].update(*own.chances)
        # Once the last rule holds, it alone says which states still pay.
        early = paying(mdp, used.__getitem__)
        require(all(early <= rules.keys() for rules in self.rules), "the policy lacks an action at some step.")
        last = {s: set[int]().union(*own.chances) for s, own in self.rules[-1].items()}
        self.late = paying(mdp, lambda s: last.get(s, ()), early)
        self.largest = max((abs(o.reward) for s in early for a in used[s] for o in table[s][a]), default=Fraction(0))

        masses = np.zeros((len(table) + 1, width), np.int64)
        masses[list(mdp.start), -window.least] = [math.floor(chance * ONE) for chance in mdp.start.values()]
        self.below, self.above = np.zeros(width, np.int64), np.zeros(width + window.steps, np.int64)
        self.visited, rounding, before = np.zeros(width, np.int64), Fraction(0), None
        for h in range(window.steps + 1):
            rules, alive = (self.rules[h], early) if h < len(self.rules) - 1 else (self.rules[-1], self.late)
            if before != (before := (rules, alive)):
                over = [s for s in (*range(len(table)), ENDED) if s not in alive]
                step = _Step(mdp, rules, alive, window) if alive else None
            ended, masses[over] = masses[over].sum(axis=0), 0
            self.below += ended
            self.above[math.ceil(rounding) :][:width] += ended
            self.visited = np.maximum(self.visited, masses.sum(axis=0) + ended)
            if not step or masses.sum() < NEGLIGIBLE or h == window.steps:
                break
            budget.spend(STEP_COST + width * (len(step.after) + len(masses)) + 2 * step.pad * len(step.sources))
            masses, rounding = step(masses), rounding + step.rounding
        self.steps, self.alive, self.lost = h, int(masses.sum()), ONE - int(self.below.sum())
        self.edges = window.least * window.grid, (window.most + math.ceil(rounding)) * window.grid

    def law(self, sign: int, edge: Real) -> Distribution:
        """Below the return for the sign -1, and above it for 1, if the lost mass is at the edge."""
        masses = self.below if sign < 0 else self.above
        size = 1 + int(np.count_nonzero(masses)) // MOST_BLOCKS
        return bounding_law(masses, self.window.least, size, real(self.window.grid), sign, edge)

    def around(self, solve: Solver) -> Between:
        """For a policy that has no summary."""
        return Clipped(self, cache(lambda: self._last_duration(solve)), None)

    def _last_duration(self, solve: Solver) -> fmpq:
        rules = self.rules[-1]
        if any(rules[s].cuts for s in self.late):
            fail(Undecided("the policy never stops looking at the return so far"))
        chain = {s: mixed(self.mdp.table(0)[s], rules[s].chances[0]) for s in sorted(self.late)}
        return duration(self.mdp, chain, solve)[0]


def _unbounded(*_: object) -> NoReturn:
    fail(Undecided("the return is not known to be bounded, so only its moments, quantiles and CVaR are bracketed"))


class Clipped(Between):
    """The two laws are around the return clipped to the window. Quantiles inside it are the same, and means nearly."""

    def __init__(self, found: Pass, last_duration: Callable[[], fmpq], summary: Summary | None) -> None:
        self.found, self.last_duration, self.lost = found, last_duration, Fraction(found.lost, ONE)
        low, high = map(real, found.edges)
        super().__init__(found.law(-1, low), found.law(1, high), summary or _Mean(self), _unbounded)

    def widened(self, low: Real, high: Real, factor: Real) -> Real:
        """On average the return is within lost mass × largest reward × steps to come of the window."""
        error = factor * self.lost * self.found.largest * (len(self.found.rules) + Rational(self.last_duration()))
        return Interval.around(low - error, high + error)

    def expect(self, function: Any) -> Real:
        with suppress(Undecided):
            return apart(lambda: determined(lambda law: law.expect(function), self.summary), Undecided, Undefined)
        _unbounded()

    def _bounded(self, name: str, parameters: tuple[Real, ...]) -> Any:
        found = _unbounded() if name in ("expectile", "evar") else super()._bounded(name, parameters)
        if name == "cvar" and parameters[0] != 1:
            return self.widened(found.ends[0], found.ends[1], 1 / parameters[0])
        level = parameters[0] if parameters else real("1/2")
        if name in ("quantile", "median") and level != 1 and not self.lost < level < 1 - self.lost:
            fail(Undecided("the level is too near 0 or 1 for the mass that has been followed to the end"))
        return found


class _Mean(NamedTuple):
    """All that is known of the moments of a policy that looks at the return so far."""

    of: Clipped

    def moments(self, order: int) -> list[Real]:
        return _unbounded() if order > 1 else [self.of.widened(mean(self.of.lower), mean(self.of.upper), real(1))]

    def extreme(self, sign: int) -> Real:
        _unbounded()
