"""Planning for the mean, CVaR or a quantile of the total reward: a policy, and the witness of how good it is."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from flint import fmpz

from verify.answers.policies import write_steps
from verify.answers.returns.markov import stationary
from verify.kernel.budget import Budget, OverBudget
from verify.kernel.errors import InvalidCertificate, InvalidInput, Undecided
from verify.kernel.exact import exact
from verify.kernel.real import Real
from verify.search.mdps.resolution import round_number
from verify.search.mdps.total import chains, windows
from verify.search.mdps.total.optimum import MeanOptimum
from verify.theories.mdps.control.objectives import Objective
from verify.theories.mdps.control.total_optimum import Ceiling, Tails, UntilTheEnd
from verify.theories.mdps.evaluation.statements import Values
from verify.theories.mdps.evaluation.total_rewards import TotalReward
from verify.theories.mdps.evaluation.windows import MAX_CELLS, MAX_VISITED, STEP_COST, Pass, Window
from verify.theories.mdps.model.adaptive_policies import AdaptivePolicy, Pieces
from verify.theories.mdps.model.equations import Equation, Vector
from verify.theories.mdps.model.graphs import paying
from verify.theories.mdps.model.mdp import MAX_HORIZON, MDP
from verify.theories.mdps.model.rounded import ONE

CELLS_PER_UNIT = 15
MOST_RULES = 200_000
"""Steps × states of a policy."""
MOST_ITERATED = 200_000_000
"""Outcomes that the search for one set of heights may visit."""
DEEPEST = 4096
"""No height is more than so many largest rewards below the least finite value."""


def propose(mdp: MDP, objective: Objective, units: int, width: Fraction | None) -> tuple[UntilTheEnd, Fraction | None]:
    """The witness, and the width that its bracket was meant to have."""
    if objective.kind not in ("mean", "cvar", "quantile"):
        raise InvalidInput(
            f"until the end, plan knows the mean, CVaR and quantiles, but not {objective.sketch}, unless episodes "
            "have a longest length. Give a finite --horizon or a --discount."
        )
    best = MeanOptimum(mdp)
    if objective.kind != "mean":
        return _RiskPlanner(best, objective.core, min(units * CELLS_PER_UNIT, MAX_VISITED), width).propose()
    policy, summary = _always(best.actions), TotalReward(mdp, stationary(mdp, best.actions), chains.solve)
    vectors = {"value": best.values, "1": best.means, "potential": best.potential}
    vectors["duration"] = summary.solved["duration"].values
    return UntilTheEnd({name: _written(v) for name, v in vectors.items()}, write_steps(mdp, policy)), None


def _always(actions: Mapping[int, int]) -> AdaptivePolicy:
    return AdaptivePolicy([{s: Pieces.always(a) for s, a in actions.items()}])


def _written(vector: Vector) -> Values:
    return Values(tuple(Fraction(int(x)) for x in vector.numerators), Fraction(int(vector.unit)))


class _RiskPlanner:
    def __init__(self, best: MeanOptimum, objective: Objective, cells: int, width: Fraction | None) -> None:
        self.best, self.mdp, self.objective, self.cells, self.width = best, best.mdp, objective, cells, width
        self.rewards = windows.Rewards(best.mdp, best.mdp.table(0).__getitem__)
        self.reference: Pass | None = None
        self.preferred = {best.classes[best.graph.owner[row]]: row for row in best.best[::-1].tolist()}
        # Past the steps that are planned, a policy that has chosen to stay in a loop must go on staying.
        resting = best.graph.best(best.inside.astype(int)).tolist()
        self.later = {s: best.action(row) for s, row in zip(best.equation.choices, resting, strict=True)}
        self.later |= {s: a for s, a in best.actions.items() if not best.inside[resting[self._place(s)]]}
        alive, table = paying(self.mdp, self.mdp.table(0).__getitem__), self.mdp.table(0)
        going_on = {o.reward for s in alive for own in table[s].values() for o in own if not o.done and o.next in alive}
        self.falls, self.rises = min(going_on, default=0) < 0, max(going_on, default=0) > 0

    def _place(self, s: int) -> int:
        return int(np.searchsorted(self.best.graph.states, s))

    def propose(self) -> tuple[UntilTheEnd, Fraction]:
        return windows.refined(self.rewards, self._attempt)

    def _attempt(self, grid: Fraction) -> tuple[tuple[UntilTheEnd, Fraction], float, float]:
        """The policy of the greatest mean shows where the returns lie, and is the one to beat."""
        mdp, plain = self.mdp, _always(self.best.actions)
        self.reference = reference = windows.fitted(mdp, plain, grid, self.rewards, self.reference)
        aim = self.width or windows.SHARE * (windows.spread(reference) or self.rewards.largest)
        low, witness = self._attained(plain, reference)
        depth = -windows.extent(reference)[0] + self.rewards.largest if self.rises else 0
        peak: Fraction = max(Fraction(0), *self.chernoff.heights)
        highest = peak + 20 * self.chernoff.halving
        # At a tiny level the lower end may be far below every return that was seen.
        lowest = min(max(low, windows.extent(reference)[0] - self.rewards.largest), Fraction(0))
        least, most = min(-math.ceil(highest / grid) - 1, 0), math.ceil((depth - lowest) / grid) + 1
        if max(-least, most) > MAX_CELLS:
            raise OverBudget("the returns range too widely.")
        (tails, ceiling), budget = self._ceiling(Window(grid, least, most, 1)), Budget(self.cells)
        sweeps, options = self._settled(ceiling, budget)
        high, work = ceiling.bound()[0], (budget.spent - sweeps * STEP_COST) / self.cells
        if any(ceiling.rounded):  # the policy counts its return so far with rewards rounded down
            ceiling.places = ceiling.places[0], np.maximum(ceiling.places[1] - ceiling.rounded, 0)
            options = self._settled(ceiling, Budget(self.cells))[1]
        enough = high - min(aim, grid / 1000)
        for policy in self._policies(ceiling, options, sweeps):
            if low >= enough:
                break
            with suppress(InvalidInput):  # it may pass a limit, or risk a loop that loses for ever
                found = windows.fitted(mdp, policy, grid, self.rewards, reference)
                own, other = self._attained(policy, found)
                if own > low + min(aim, grid) / 1000:
                    low, witness, work = own, other, max(work, windows.work_of(found))
                if policy.steps[1:] and any(ceiling.rounded) and len(self.best.members) == len(self.best.graph.states):
                    break  # with no free loop to cross, more steps would not make up for the rounding
        witness = replace(witness, tails=tails, sweeps=replace(ceiling.window, steps=sweeps))
        return (witness, aim), float((high - low) / aim), max(work, windows.work_of(reference))

    def _ceiling(self, window: Window) -> tuple[Tails, Ceiling]:
        if self.objective.kind == "cvar":
            with suppress(InvalidCertificate):  # the means span too much where a fatal loop is all but impossible
                return self.near_means, Ceiling(self.mdp, self.objective, self.near_means, window)
        return self.chernoff, Ceiling(self.mdp, self.objective, self.chernoff, window)

    def _attained(self, policy: AdaptivePolicy, found: Pass) -> tuple[Fraction, UntilTheEnd]:
        solutions: dict[str, Values] = {}

        def solve(name: str, equation: Equation) -> Vector:
            solutions[name] = _written(vector := chains.solve(name, equation))
            return vector

        try:
            low: Real = found.around(solve).brackets(self.objective.sketch)[0][0]
        except Undecided as error:
            raise OverBudget(f"{error}.") from None
        first, last = (write_steps(self.mdp, AdaptivePolicy([policy.steps[n]]))[0] for n in (0, -1))
        steps = (*[first] * (len(policy.steps) - 1), last)
        return exact(low), UntilTheEnd(solutions, steps, windows.window_of(found))

    def _settled(self, ceiling: Ceiling, budget: Budget) -> tuple[int, Any]:
        """The sweeps until the table all but stops falling, or the budget ends, and the last one's options."""
        noise, sweeps = self._noise(ceiling) // 16, 0
        while True:
            before, options, sweeps = ceiling.inside.copy(), ceiling.sweep(budget), sweeps + 1
            if (before - ceiling.inside).max() <= noise or budget.spent * (sweeps + 1) / sweeps >= budget.units:
                return sweeps, options

    def _noise(self, ceiling: Ceiling) -> int:
        return (ceiling.slope >> 26 if self.objective.kind == "cvar" else ONE >> 32) + 16 * int(
            ceiling.chances.counts.max()
        )

    def _policies(self, ceiling: Ceiling, options: Any, sweeps: int) -> Iterator[AdaptivePolicy]:
        """The rule that is greedy for the table, for ever more steps. Before it, the Markov one that it starts as."""
        origin, window, parts = ceiling.bound()[1], ceiling.window, defaultdict[int, list[tuple[Fraction, int]]](list)
        place = min(max(origin, window.least), window.most) - window.least
        first, end = 0 if self.falls else place, options.shape[1] if self.rises else place + 1
        rows = [int(self.best.graph.firsts[self._place(s)]) + n for _, s, n in ceiling.rows]
        for c, start, stop in zip(
            ceiling.owners.tolist(), ceiling.firsts, [*ceiling.firsts[1:], len(rows)], strict=True
        ):
            own = options[start:stop, first:end]
            near = own >= own.max(axis=0) - self._noise(ceiling)
            chosen = near.argmax(axis=0)
            if c in self.preferred:
                liked = rows[start:stop].index(self.preferred[c])
                chosen[near[liked]] = liked
            for n in np.flatnonzero(np.diff(chosen, prepend=-1)).tolist():
                for s, a in self.best.way_to(rows[start + chosen[n]]).items():
                    if not parts[s] or parts[s][-1][1] != a:
                        parts[s].append(((window.least + first + n - origin) * window.grid, a))
        rule = {s: Pieces([y for y, _ in own[1:]], [{a: Fraction(1)} for _, a in own]) for s, own in parts.items()}
        at_first = {s: [a for y, a in own if y <= 0 or y == own[0][0]][-1] for s, own in parts.items()}
        with suppress(InvalidInput):  # it may never end
            if at_first != self.best.actions:
                TotalReward(self.mdp, stationary(self.mdp, at_first), chains.solve)
                yield _always(at_first)._replace(grid=window.grid)
        most = min(MAX_HORIZON - 1, max(1, MOST_RULES // len(rule)))
        for steps in sorted({min(factor * sweeps, most) for factor in (1, 4, 16)}):
            yield AdaptivePolicy([*[rule] * steps, *_always(self.later).steps], window.grid)

    @cached_property
    def near_means(self) -> Tails:
        """CVaR needs heights that are all but the means, which a very long halving allows."""
        values, steps = (
            [Fraction(int(x), int(v.unit)) for x in v.numerators] for v in (self.best.values, self.best.potential)
        )
        size = max(self.rewards.largest, *map(abs, values))
        margin = min([size / 10**9, *self._losses()]) / max(steps) if self.best.found.is_exact else size / 10**11
        unit = round_number(margin / 1000)
        heights = tuple((value + margin * own) // unit * unit for value, own in zip(values, steps, strict=True))
        return Tails(tuple(self.best.classes), heights, round_number(1000 * size**2 / unit))

    def _losses(self) -> list[Fraction]:
        """Half of what each action loses that does not shorten the episode. The heights' margin must stay below it."""
        slacks, unit = self.best.merged.slacks(self.best.values)
        steps, one = [*self.best.potential.numerators, fmpz(0)], self.best.potential.unit
        return [
            Fraction(int(slack.p), 2 * int(slack.q * unit))
            for s, own in self.best.merged.choices.items()
            for c, slack in zip(own, slacks[s], strict=True)
            if slack > 0 and 2 * c.expect(0, steps) > c.unit * (2 * steps[s] - one)
        ]

    @cached_property
    def chernoff(self) -> Tails:
        """The shortest halving for which value iteration on the entropic risk settles, with a margin to spare."""
        graph, largest, values = self.best.merged_graph, self.rewards.largest, self.best.values
        top, bottom = largest.as_integer_ratio()
        rewards = np.array([r * bottom / (c.reward_unit * top) for c in graph.choices for r in c.rewards])
        # A state that must lose for ever may have any height. Its value, a penalty, may be too low for any grid.
        floor = min(values.numerators[s] for s in self.best.actions) * bottom - DEEPEST * values.unit * top
        means = np.array([*(int(max(x * bottom, floor)) / (int(values.unit) * top) for x in values.numerators), 0])
        for power in range(-6, 40, 2):
            for margin in (1e-3, 1e-7):
                if (found := _heights(graph, rewards, means, 2.0**power, margin)) is not None:
                    heights = tuple(Fraction(round(x * 2**40), 2**40) * largest for x in found[:-1].tolist())
                    return Tails(tuple(self.best.classes), heights, Fraction(2) ** power * largest)
        raise InvalidInput("no bound on the tails of the return was found. Give a finite --horizon or a --discount.")


def _heights(graph: Any, rewards: Any, means: Any, halving: float, margin: float) -> Any:
    heights, firsts = means.copy(), np.flatnonzero(np.diff(graph.rows, prepend=-1))
    offsets, limit = rewards / halving + np.log2(graph.chances), 4 + 64 * halving + 2 * np.ptp(means)
    for _ in range(MOST_ITERATED // (len(rewards) + 20_000)):
        powers = offsets + heights[graph.columns] / halving
        peaks = np.maximum.reduceat(powers, firsts)
        options = halving * (peaks + np.log2(np.add.reduceat(np.exp2(powers - peaks[graph.rows]), firsts)))
        rises = np.maximum(np.maximum.reduceat(options, graph.firsts) + margin - heights[graph.states], 0)
        if rises.max() < 0.75 * margin:
            return heights
        heights[graph.states] += rises
        if (heights - means).max() > limit:
            break
    return None
