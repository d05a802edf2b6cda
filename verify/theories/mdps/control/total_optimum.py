r"""The optimum of the mean, CVaR or a quantile of the total reward, and the rule that decides statements about it.

CVaR and quantiles need the best $E u(x + Z)$ from each state, for $u(x) = \min(x, 0)$ or $[x \ge 0]$. Value iteration
from above bounds it at every sweep, on a window of x. Jensen's or Chernoff's bound holds outside, and at first.
"""

import math
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb
from numpy.lib.stride_tricks import sliding_window_view

from verify.kernel.budget import Budget
from verify.kernel.errors import InvalidCertificate
from verify.kernel.exact import exact
from verify.kernel.precision import precision
from verify.kernel.real import Real, real
from verify.kernel.records import Exact, record
from verify.kernel.rules import Context, Statement, Witness, about, require
from verify.kernel.verdicts import Finding
from verify.theories.mdps.control.objectives import Objective
from verify.theories.mdps.evaluation.endpoints import ends
from verify.theories.mdps.evaluation.moments import optimality
from verify.theories.mdps.evaluation.statements import (
    BellmanSolutions,
    OptimalObjective,
    OptimalValue,
    ReturnWithin,
    Values,
)
from verify.theories.mdps.evaluation.total_rewards import STOP, TotalReward, stays
from verify.theories.mdps.evaluation.windows import MAX_VISITED, STEP_COST, Pass, Window
from verify.theories.mdps.model.adaptive_policies import AdaptivePolicy, WrittenPieces, read_steps
from verify.theories.mdps.model.equations import ENDED
from verify.theories.mdps.model.mdp import MDP
from verify.theories.mdps.model.policies import read_rules
from verify.theories.mdps.model.rounded import ONE, PRODUCT_ERROR, Chances
from verify.theories.sketches.notation import read_sketch


@record
class Tails:
    """Under any policy, the return from a class passes its height by x with a chance of at most 2^(-x / halving)."""

    classes: tuple[int, ...]
    """For each state, one that stands for its end component. A policy may move freely within a class."""
    heights: tuple[Exact, ...]
    halving: Exact


class Ceiling:
    """Upper bounds of the best utility, by class and count, from 0 to ONE."""

    def __init__(self, mdp: MDP, objective: Objective, tails: Tails, window: Window) -> None:
        self.objective, self.window, size, grid = objective, window, len(mdp.states), window.grid
        require(len(tails.classes) == len(tails.heights) == size, "each state needs a class and a height.")
        require(all(0 <= c < size for c in tails.classes) and min(grid, tails.halving) > 0, "a number is out of range.")
        classes, heights = np.array([*tails.classes, ENDED]), [*tails.heights, Fraction(0)]
        levels, offered = dict(enumerate(tails.classes)), optimality(mdp).choices
        self.rows = sorted((levels[s], s, n) for s, own in offered.items() for n in range(len(own)))
        choices = [STOP if stays(offered[s][n], s, levels) else offered[s][n] for _, s, n in self.rows]
        with precision(256):
            rate = arb(2).log() / real(tails.halving).enclosure()
            scaled = [rate * real(heights[c]).enclosure() for c in classes.tolist()]
            for (_, s, _), c in zip(self.rows, choices, strict=True):
                outcomes = zip(c.weights, c.rewards, c.after, strict=True)
                growth = sum(w * (rate * r / c.reward_unit + scaled[t] - scaled[s]).exp() for w, r, t in outcomes)
                require(growth < c.unit, f"the height of state {mdp.states[s]!r} is too low.")

        self.chances, self.start = Chances(choices), [(levels[s], p) for s, p in mdp.start.items()]
        self.mean_height = Fraction(sum(p * heights[c] for c, p in self.start))
        parts = [divmod(-r * grid.denominator, c.reward_unit * grid.numerator) for c in choices for r in c.rewards]
        shifts, self.rounded = [shift for shift, _ in parts], [bool(rest) for _, rest in parts]
        pad = window.padding(shifts, size + 1)
        self.places = classes[self.chances.after], pad - np.array(shifts)
        self.owners, self.firsts = np.unique([c for c, _, _ in self.rows], return_index=True)
        require(max(max(heights), -min(heights)) < grid * 2**40, "the heights are too large for the grid.")
        counts = np.arange(window.least - pad, window.most + pad + 1)
        self.slope = ONE // (len(counts) + math.ceil((max(heights) - min(heights)) / grid))

        def shortfalls(scale: int) -> Any:
            """By how much the count plus the height is below 0, times the scale."""
            return np.maximum(-counts * scale - np.array([[math.ceil(h * scale / grid)] for h in heights]), 0)

        if objective.kind == "cvar":  # by Jensen's inequality, as no mean is above its height
            self.table = ONE - shortfalls(self.slope)
        else:
            halvings = min(grid * 2**15 // tails.halving, 2**21)
            self.table = ONE >> np.minimum(shortfalls(1) * halvings >> 15, 60)
            self.table[ENDED] = ONE * (counts >= 0)
        self.inside = self.table[:, pad : len(counts) - pad]

    def sweep(self, budget: Budget) -> Any:
        """Lower the table by one backup, with rewards rounded up. Returns the bound for each of the `rows`."""
        budget.spend(STEP_COST + len(self.rounded) * (width := self.inside.shape[1]))
        products = self.chances.times(sliding_window_view(self.table, width, axis=1)[self.places])
        options = np.add.reduceat(products, self.chances.firsts) + PRODUCT_ERROR * self.chances.counts
        self.inside[self.owners] = np.minimum(self.inside[self.owners], np.maximum.reduceat(options, self.firsts))
        return options

    def bound(self) -> tuple[Fraction, int]:
        """No policy's objective is higher. The count to start from, which is minus the threshold, comes with it."""
        level, grid, least = exact(self.objective.parameter), self.window.grid, self.window.least
        best = sum(math.ceil(p * ONE) * self.inside[c].astype(object) for c, p in self.start)
        values = list(enumerate(np.minimum(best, ONE**2).tolist(), least))
        spare = any(self.rounded)  # then the best threshold may lie between two counts
        if self.objective.kind == "quantile":
            limit = math.floor((1 - level) * ONE**2)
            missed = max((x for x, value in values if value <= limit), default=None)
            require(missed is not None, "the quantile may lie above the window.")
            return (spare - 1 - missed) * grid, missed + 1  # type: ignore[operator]
        top, bottom = (self.slope * ONE * level).as_integer_ratio()
        score, x = max(((value - ONE**2) * bottom - x * top, x) for x, value in values)
        # A threshold below the window gives no more than itself, and Jensen's inequality bounds one above it.
        beyond = min(self.mean_height, -least * grid + (self.mean_height + least * grid) / level)
        return max((Fraction(score, top) + spare) * grid, -self.window.most * grid, beyond), x


@record
class UntilTheEnd(Witness, name="until_the_end"):
    solutions: dict[str, Values]
    """As for `bellman_solutions`, with "duration" for the policy's potential and "potential" for that of "value"."""
    policy: tuple[dict[str, WrittenPieces], ...] = ()
    """The one that attains an optimum."""
    window: Window | None = None
    """For the law of the policy's return."""
    tails: Tails | None = None
    sweeps: Window | None = None
    """For the `Ceiling`."""

    def check(self, statement: Statement, context: Context) -> Finding:
        if isinstance(claimed := statement, ReturnWithin):
            policy, solve = read_rules(claimed.mdp, claimed.policy), BellmanSolutions(self.solutions).solution
            between = self._window().around(claimed.mdp, policy, TotalReward(claimed.mdp, policy, solve))
            found = between.brackets(read_sketch(claimed.sketch, context.functionals))
            return claimed.judge(found, "the return so far pushed forwards in integers, and a bound on what is lost")
        best = statement if isinstance(statement, OptimalValue) else about(statement, OptimalObjective)
        require(not getattr(best, "deterministic", False), "this rule ranges over all policies.")
        objective = Objective(read_sketch(getattr(best, "objective", "mean"), context.functionals))
        low, high = (objective.scale * end + objective.shift for end in self.ends(best.mdp, objective.core))
        how = "a policy that ends for the lower end; for the upper, a bound that no action passes"
        return best.judge((ends(low)[0], ends(high)[1]), how)

    def followed(self, mdp: MDP) -> AdaptivePolicy:
        return AdaptivePolicy(read_steps(mdp, self.policy), self.window.grid if self.window else None)

    def ends(self, mdp: MDP, objective: Objective) -> tuple[Real, Real]:
        """What the policy attains at least, and what no policy passes."""
        require(mdp.is_until_the_end, "this rule is for an infinite horizon with no discount.")
        policy, solve = self.followed(mdp), BellmanSolutions(self.solutions).solution
        if objective.kind == "mean":
            rules, *later = policy.checked(mdp, None)
            require(not later and not any(own.cuts for own in rules.values()), "the mean needs a stationary policy.")
            chances = [rules[s].chances[0] if s in rules else {} for s in range(len(mdp.states))]
            return ends(TotalReward(mdp, [chances], solve).optimum(solve("value"), solve("potential")))
        require(objective.kind in ("cvar", "quantile"), "this rule knows the mean, CVaR and quantiles.")
        if not (self.tails and self.sweeps):
            raise InvalidCertificate("the tails or the sweeps are missing.")
        ceiling, budget = Ceiling(mdp, objective, self.tails, self.sweeps), Budget(MAX_VISITED, "the sweeps")
        for _ in range(self.sweeps.steps):
            ceiling.sweep(budget)
        ((low, _),) = Pass(mdp, policy, self._window()).around(solve).brackets(objective.sketch)
        return low, real(ceiling.bound()[0])

    def _window(self) -> Window:
        if self.window is None:
            raise InvalidCertificate("the window is missing.")
        return self.window
