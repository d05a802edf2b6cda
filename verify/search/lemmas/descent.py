"""Find a route on which the function would be false, and move the numbers until they take it.

Each slack is computed exactly, or in balls, and only its change is rounded to a float, so the optimiser keeps the hair.
"""

import math
import warnings
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from verify.search.lemmas.points import Exact, Point, logarithm, middle
from verify.search.lemmas.tracing import Comparison, Route, Turn
from verify.search.lemmas.trials import Trial, Trials, cells
from verify.theories.lemmas.lemma import Ending

FLIPS = 16
STEPS = 40
MOST_NUMBERS = 24
MOST_CONSTRAINTS = 80
STEP = 2e-8
MARGIN = 1e-12
"""How far inside a constraint a descent aims, so that rounding does not push it out."""
LOST = 1e6


class Chart:
    """Coordinates for some of a point's numbers. The others stay."""

    def __init__(self, trials: Trials, point: Point) -> None:
        random = trials.random
        logarithmic = random.choice([(), (), ("masses",), ("masses", "values")])
        self.point, self.moving = dict(point), []
        free = cells(point, "values", "masses")
        # A slack that scales with the atoms is least where they meet, which refutes nothing. So hold them apart.
        pinned = random.random() < 0.3
        for place in dict.fromkeys(place for place, _ in free):
            slot = replace(point[place], logarithmic=point[place].kind in logarithmic)
            low, high = slot.limits(trials.depth)
            shaken = (slot.position(x) + random.uniform(-1e-13, 1e-13) for x in slot.numbers)
            if slot.logarithmic and slot.kind == "values":  # An end is infinitely far, and the slope there is flat.
                shaken = (u if abs(u) < high else math.copysign(random.uniform(2, 9), u) for u in shaken)
            self.point[place] = replace(slot, numbers=tuple(min(max(u, low), high) for u in shaken))
            count = len(slot.numbers)
            ends = (0, count - 1) if pinned and slot.kind == "values" and count > 1 else ()
            self.moving += [(place, index) for index in range(count) if index not in ends]
        self.moving = sorted(random.sample(self.moving, min(len(self.moving), MOST_NUMBERS)))
        self.start = np.array([self.point[place].numbers[index] for place, index in self.moving])
        self.limits = [self.point[place].limits(trials.depth) for place, _ in self.moving]

    def at(self, positions: Any) -> Point:
        point = dict(self.point)
        for (place, index), u, (low, high) in zip(self.moving, positions, self.limits, strict=True):
            point[place] = point[place].having(index, min(max(float(u), low), high))
        return point


def route_to_false(trials: Trials, point: Point, direct: bool) -> tuple[dict[Turn, bool], Trial]:
    """Flip one comparison after another, each later than the last, until the function returns False."""
    route: dict[Turn, bool] = {}
    trial = trials.steered(point, route, descending=True)
    for _ in range(FLIPS):
        flipped = [n for n, each in enumerate(trial.own) if each.turn in route]
        later = trial.own[flipped[-1] + 1 if flipped else 0 :]
        if trial.ending == Ending.FALSE or not later:
            break
        if direct or trial.ending != Ending.TRUE:
            chosen = later[-1]
        else:
            site = trials.random.choice(list(dict.fromkeys(each.turn[0] for each in later)))
            there = [each for each in later if each.turn[0] == site]
            chosen = trials.random.choice([min(there, key=lambda each: abs(each.gap)), trials.random.choice(there)])
        flips = {chosen.turn: not chosen.answer}
        if chosen is not later[-1] and trials.random.random() < 0.5:  # such as a second atom past a threshold
            flips[trials.random.choice(there).turn] = not chosen.answer
        after = trials.steered(point, route | flips, descending=True)
        if chosen is not later[-1] and after.ending == Ending.UNMET:
            direct = True
        else:
            route, trial = route | flips, after
    if trial.ending == Ending.FALSE and trial.own:
        if (last := trial.own[-1]).turn in route:
            trials.deciding.add((last.turn[0], not last.answer))
        route[last.turn] = last.answer
    return route, trial


class _Strayed(Exception):
    """The run left the route at a comparison that was not yet held."""


def descend(trials: Trials, point: Point, direct: bool, relative: bool, limit: float) -> tuple[Trial, Route] | None:
    """Where the descent ended, which is no case yet, and the route that it held."""
    chart = Chart(trials, point)
    route, base = route_to_false(trials, chart.point, direct)
    flipped = [base.comparisons[turn] for turn in route if turn in base.comparisons]
    if not flipped or not chart.moving:
        return None
    goals = [each for each in flipped if each.relation != "=="]
    missed = [each for each in goals if each.truth != route[each.turn]] or goals
    goal = trials.random.choice([goals[-1], missed[-1], trials.random.choice(missed)]) if missed else None
    if trials.random.random() < 0.75:
        # On one route all is smooth, and the optimum may lie at its very edge, as with an atom at a threshold.
        others = [each for each in base.comparisons.values() if each.relation != "==" and each.turn not in route]
        route |= {each.turn: each.answer for each in others[-MOST_CONSTRAINTS:]}
    descent = _Descent(trials, chart, route, base, goal, relative, limit)
    for _ in range(6):
        try:
            descent.run()
            break
        except _Strayed:
            continue
    return trials.steered(chart.at(descent.reached), route, descending=True), route


class _Descent:
    def __init__(
        self,
        trials: Trials,
        chart: Chart,
        route: dict[Turn, bool],
        base: Trial,
        goal: Comparison | None,
        relative: bool,
        limit: float,
    ) -> None:
        self.trials, self.chart, self.route, self.base, self.goal, self.limit = trials, chart, route, base, goal, limit
        self.proportional = relative
        self.relative = relative and goal is not None and middle(goal.left) * middle(goal.right) > 0
        self.reached, self._spent, self._stumbles = chart.start, trials.spent, 0
        self._shortfalls: dict[tuple[float, ...], float] = {}
        """How far each position is from the goal. Beyond it, this is negative."""
        self._remaining: list[float] = []

    def run(self) -> None:
        from scipy.optimize import minimize  # slow to load

        held = [self.base.comparisons[turn] for turn in self.route if turn in self.base.comparisons]
        held = [each for each in held if each is not self.goal and (each.relation != "==" or self.route[each.turn])]
        equal = np.array([False, *(each.relation == "==" for each in held)])

        @cache
        def values(positions: tuple[float, ...]) -> Any:
            return self._values(positions, held)

        @cache
        def slopes(positions: tuple[float, ...]) -> Any:
            columns = []
            for n, (u, (_, high)) in enumerate(zip(positions, self.chart.limits, strict=True)):
                step = STEP if u + STEP < high else -STEP
                change = values((*positions[:n], u + step, *positions[n + 1 :])) - values(positions)
                columns.append(np.nan_to_num(change / step))
            return np.array(columns).T

        def passed(positions: Any) -> None:
            now = values(tuple(positions)) / scale
            change = np.abs(now - values(tuple(self.reached)) / scale)
            outside = max(0, *-now[above], *np.abs(now[level]), 0)
            # A line search that backs off this far has met a kink, or the floor of the floats.
            self._stumbles += self.trials.spent - self._spent > self.trials.cost * (len(positions) + 7)
            stalled = (change[0] < 1e-14 and outside < 1e-13) or not change.max() > 0 or self._stumbles > 2
            self._remaining.append(self._shortfalls.get(tuple(positions), math.nan))
            if len(self._remaining) > 4 and outside < 1e-6 and not self.trials.thorough:
                stalled |= abs(self._remaining[-4] - self._remaining[-1]) < self._remaining[-1] / 200
            self.reached, self._spent = positions, self.trials.spent
            inside = (now[above] >= 0).all() and (np.abs(now[level]) < 1e-9).all()
            if stalled or self.trials.spent > self.limit or (inside and self._remaining[-1] < 0):
                raise StopIteration

        def constraint(kind: str, rows: Any, margin: float) -> Any:
            return {
                "type": kind,
                "fun": lambda u: np.nan_to_num(values(tuple(u)) / scale, nan=-1)[rows] - margin,
                "jac": lambda u: (slopes(tuple(u)) / scale[:, None])[rows],
            }

        with warnings.catch_warnings(action="ignore"):
            norms = np.linalg.norm(slopes(tuple(self.reached)), axis=1)
            moves = (norms > 0) & np.isfinite(norms)
            if not moves.any():
                return
            scale = np.where(moves, norms, 1)
            moves[0] = False
            above, level = moves & ~equal, moves & equal
            # The first step is as long as the slope is steep.
            scale[0] *= 3 if all(high <= 1 and low >= 0 for low, high in self.chart.limits) else 0.5
            minimize(  # type: ignore[call-overload]
                lambda u: float(np.nan_to_num(values(tuple(u))[0] / scale[0], nan=LOST)),
                self.reached,
                jac=lambda u: slopes(tuple(u))[0] / scale[0],
                method="SLSQP",
                bounds=self.chart.limits,
                constraints=[constraint("ineq", above, MARGIN), constraint("eq", level, 0)],
                callback=passed,
                options={"maxiter": STEPS, "ftol": 1e-15},
            )

    def _values(self, positions: tuple[float, ...], held: list[Comparison]) -> Any:
        """What to minimise, then the margin of each comparison that is held."""
        if not np.isfinite(positions).all():
            return np.full(1 + len(held), np.nan)
        trial = self.trials.steered(self.chart.at(positions), self.route, descending=True)
        if trial.ending != self.base.ending or (self.goal and self.goal.turn not in trial.comparisons):
            for each in reversed(trial.own):
                before = self.base.comparisons.get(each.turn)
                if before and before.answer != each.answer and each.turn not in self.route:
                    self.route[each.turn] = before.answer
                    raise _Strayed
        margins = []
        for each in held:
            now = trial.comparisons.get(each.turn)
            exact: Exact = now and (now.gap if now.relation == "==" else now.margin(self.route[each.turn]))
            if now and now.relation == "==" and self.proportional and middle(each.left) * middle(each.right) > 0:
                exact /= abs(middle(now.left)) + abs(middle(now.right)) or 1  # or both sides would just shrink
            margins.append(_float(exact) if now else math.nan)
        return np.array([self._objective(trial, positions), *margins])

    def _objective(self, trial: Trial, positions: tuple[float, ...]) -> float:
        if not self.goal:
            return 0.0
        if not (now := trial.comparisons.get(self.goal.turn)):
            return math.nan
        wanted = self.route[now.turn]
        if not self.relative:
            self._shortfalls[positions] = -_float(now.margin(wanted))
            return _float(self.goal.margin(wanted) - now.margin(wanted))
        small, large = map(middle, now.sides(wanted))
        if small * large <= 0:
            shortfall = -LOST if now.margin(wanted) > 0 else math.nan
        else:
            excess = _float(small / large - 1)
            shortfall = math.log1p(excess) if abs(excess) < 0.5 else logarithm(small / large)
            shortfall *= 1 if large > 0 else -1
        self._shortfalls[positions] = shortfall
        return shortfall


def _float(x: Exact) -> float:
    return float(x) if abs(x) < 10**150 else 1e150 if x > 0 else -1e150
