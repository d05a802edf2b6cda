"""Looking for an optimal policy, and for the thresholds, temperatures or grid that show it to be one."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import groupby

from verify.answers.returns.markov import greedy, stationary
from verify.kernel.budget import Budget, OverBudget
from verify.kernel.exact import exact
from verify.search.mdps.resolution import Resolution, round_number
from verify.theories.mdps.control import nested_risk
from verify.theories.mdps.control.augmented_states import Thresholds, ValueTable
from verify.theories.mdps.control.enumeration import Tree
from verify.theories.mdps.control.objectives import Objective
from verify.theories.mdps.control.optimum import Found, Planner
from verify.theories.mdps.evaluation.endpoints import ends
from verify.theories.mdps.evaluation.moments import optimality
from verify.theories.mdps.evaluation.statements import Values
from verify.theories.mdps.model.adaptive_policies import AdaptivePolicy, Pieces
from verify.theories.mdps.model.equations import ENDED
from verify.theories.mdps.model.layers import START, Unrolled, longest_episode
from verify.theories.mdps.model.mdp import MDP
from verify.theories.mdps.model.planning import Policy, best_mean

ADVICE = "Raise --budget, or shorten the horizon."
MOST_TEMPERATURES = 2000


def attempts(mdp: MDP, objective: Objective, units: int, width: Fraction | None) -> Iterable[Planner]:
    """An exact planner, and then, for when that passes its budget, one that brackets."""
    kind, steps = objective.kind, longest_episode(mdp)
    if kind == "other" and steps is None:
        raise OverBudget(
            f"{objective.sketch} is maximised by enumeration, but an infinite horizon has infinitely many policies. "
            "Give a finite --horizon."
        )
    if steps or kind == "mean":
        yield Planner(mdp, objective, steps or 1, None, Budget(units, "planning", ADVICE))
    if kind not in ("other", "mean"):
        resolution, budget = Resolution(mdp, width), Budget(units, "planning", ADVICE)
        steps, grid = resolution.fine() if kind in ("min", "max", "entropic", "evar") else resolution.coarse(units)
        yield Planner(mdp, objective, steps, grid, budget)


def propose(planner: Planner, width: Fraction | None) -> Found:
    if planner.objective.kind == "mean":
        policy, values = _mean_optimal(planner.mdp)
        return Found(AdaptivePolicy.of(policy), (), values)
    found = _proposed(planner, width)
    if planner.steps == planner.mdp.horizon:
        return found
    # Past the steps that were planned, little or nothing is at stake.
    rest = AdaptivePolicy.of(_mean_optimal(planner.mdp)[0]).steps
    steps = [*found.policy.steps, *(rest if planner.mdp.is_infinite else rest[planner.steps :])]
    return found._replace(policy=found.policy._replace(steps=steps))


def _mean_optimal(mdp: MDP) -> tuple[Policy, Values | None]:
    if not mdp.is_infinite:
        return best_mean(mdp).policy, None
    if mdp.is_until_the_end:
        from verify.search.mdps.total.optimum import MeanOptimum

        return stationary(mdp, MeanOptimum(mdp).actions), None
    from verify.search.mdps.solving import solve  # a finite horizon needs no NumPy

    solved = solve(equation := optimality(mdp))
    values = Values(tuple(Fraction(int(x)) for x in solved.numerators), Fraction(int(solved.unit)))
    return greedy(mdp, equation, solved), values


def _proposed(planner: Planner, width: Fraction | None) -> Found:
    model, kind, parameter = planner.model, planner.objective.kind, planner.objective.parameter
    if kind in ("min", "max"):
        return Found(nested_risk.extreme(model, min if kind == "min" else max).policy)
    if kind == "evar":
        return _evar(planner, Resolution(planner.mdp, width))
    if kind == "entropic" and (planner.grid or not model.is_exact):
        return Found(nested_risk.entropic_bound(model, parameter).policy)
    if kind == "entropic" and planner.entropic_policy:
        return Found(planner.entropic_policy)
    if kind == "other":
        try:
            return Found(_flattened(model, planner.enumerated[1]))
        except OverBudget as error:
            size = _count_of_policies(model)
            raise OverBudget(
                f"this objective is maximised by enumeration, of {size} policies here, and {error}"
            ) from None
    if planner.grid:
        return Found(_from_grid(planner))
    if kind in ("utility", "entropic"):
        return Found(_read_off(planner.utility[0], 0))
    given = best_thresholds(planner.thresholds, exact(parameter))
    best = max(given, key=given.__getitem__)
    return Found(_read_off(planner.thresholds.table, -best), [t * model.unit for t in given])


def _count_of_policies(model: Unrolled) -> str:
    """How many deterministic policies of the whole history there are, in words."""
    logs = {ENDED: 0.0}
    for layer in reversed(model.layers):
        options = {s: [sum(logs[move[2]] for move in own[a]) for a in own] for s, own in layer.moves.items()}
        logs = {s: min(1e9, max(x) + math.log10(sum(10 ** (y - max(x)) for y in x))) for s, x in options.items()}
    digits = logs[START]
    return f"{round(10**digits):,}" if digits < 12 else f"at least 10^{math.floor(digits):,}"


def best_thresholds(thresholds: Thresholds, level: Fraction) -> dict[int, Fraction]:
    """Branch and bound: halve each stretch that might hold a better threshold than those tried."""
    totals = thresholds.model.totals
    tried = totals[:: 1 + len(totals) // 12]
    while True:
        given, stretches = thresholds.bounds(tried, level)
        best = max(given.values())
        if not (open_ := [totals[(first + last) // 2] for bound, first, last in stretches if bound > best]):
            return given
        tried = [*given, *open_]


def cvar_by_level(planner: Planner) -> dict[Fraction, float]:
    """The greatest CVaR at some levels, for a picture. It is empty for another objective, or past the budget."""
    if planner.objective.kind != "cvar" or (planner.mdp.is_until_the_end and not longest_episode(planner.mdp)):
        return {}
    model, optima = planner.model, {}
    model.budget.spent = 0
    with suppress(OverBudget, OverflowError):
        for level in sorted({exact(planner.objective.parameter), *(Fraction(n, 40) for n in range(1, 41))}):
            if planner.grid:
                from verify.theories.mdps.evaluation.array_laws import windows

                below = enumerate(planner.on_grid.expectations / float(level))
                best = windows(model)[-1][1] + Fraction(max(x - drop for drop, x in below))
            else:
                best = max(best_thresholds(planner.thresholds, level).values())
            optima[level] = float(best * model.unit + model.high)
        return optima
    return {}


def _evar(planner: Planner, resolution: Resolution) -> Found:
    """Halve each stretch of temperatures until its bound is near the best value seen."""
    slope = exact(f"{float(planner.objective.parameter.log()):.17g}")
    width, top = resolution.width / 2, round_number(3 * resolution.range / -slope)

    def risk(u: Fraction) -> Fraction:
        return exact(ends(planner.at_temperature(u).value)[1])

    tried, splits = dict[Fraction, Fraction](), [top]
    while splits and len(tried) < MOST_TEMPERATURES and planner.budget.spent < planner.budget.units / 3:
        tried = dict(sorted((tried | {u: risk(u) for u in splits}).items()))
        best = max(value + slope * u for u, value in tried.items())
        stretches = zip([Fraction(0), *tried], tried, strict=False)
        splits = [(left + u) / 2 for left, u in stretches if tried[u] + slope * left > best + width]
    own = max(tried or [top], key=lambda u: tried.get(u, 0) + slope * u)
    return Found(planner.at_temperature(own).policy, [own, *(u for u in tried if u != own)])


def _read_off(table: ValueTable, origin: int) -> AdaptivePolicy:
    """Among the best actions at the counts that it reaches, it keeps one for as long as it can."""
    model, counts, steps = table.model, {START: {origin}}, list[dict[int, Pieces]]()
    for step, layer in enumerate(model.layers):
        following: dict[int, set[int]] = defaultdict(set)
        steps.append({})
        for s, own in counts.items():
            options, runs = table.options(step, s, ordered := sorted(own)), list[tuple[list[int], set[int]]]()
            for count, worths in zip(ordered, zip(*options.values(), strict=True), strict=True):
                most = max(worths)
                best = {a for a, worth in zip(options, worths, strict=True) if not most > worth}
                if runs and runs[-1][1] & best:
                    runs[-1][0].append(count)
                    runs[-1][1].intersection_update(best)
                else:
                    runs.append(([count], best))
            for run, best in runs:
                for _, reward, after in layer.moves[s][min(best)]:
                    following[after].update([count + reward for count in run])
            if s >= 0:
                steps[-1][s] = _pieces(model, [(run[0] - origin, {min(best): Fraction(1)}) for run, best in runs])
        counts = following
    return AdaptivePolicy(steps[1:])


def _flattened(model: Unrolled, tree: Tree) -> AdaptivePolicy:
    """Where histories that share a state and a return act differently, chances give the same law."""
    places: dict[tuple[int, int, int], tuple[Tree, int]] = {(START, 0, id(tree)): (tree, 1)}
    steps = []
    for layer in model.layers:
        weights: dict[int, dict[int, dict[int, int]]] = defaultdict(lambda: defaultdict(lambda: defaultdict(int)))
        before, places = places, {}
        for (s, count, _), (node, mass) in before.items():
            weights[s][count][node.action] += mass
            for (weight, reward, after), child in zip(layer.moves[s][node.action], node.then, strict=True):
                key = after, count + reward, id(child)
                places[key] = child, weight * mass + places.get(key, (child, 0))[1]
        steps.append({s: _pieces(model, [(y, _shares(own[y])) for y in sorted(own)]) for s, own in weights.items()})
    return AdaptivePolicy([{s: own for s, own in step.items() if s != ENDED} for step in steps[1:]])


def _shares(weights: Mapping[int, int]) -> dict[int, Fraction]:
    return {action: Fraction(weight, sum(weights.values())) for action, weight in sorted(weights.items())}


def _from_grid(planner: Planner) -> AdaptivePolicy:
    from verify.theories.mdps.evaluation.array_laws import windows

    model, ceiling, steps = planner.model, planner.on_grid, list[dict[int, Pieces]]()
    for changes, (least, most) in zip(ceiling.switches[1:], windows(model)[1:], strict=False):
        steps.append({})
        for s in changes.keys() - {ENDED}:
            starts = {max(place - ceiling.origin, least): a for place, a in zip(*changes[s], strict=True)}
            steps[-1][s] = _pieces(model, [(y, {a: Fraction(1)}) for y, a in starts.items() if y <= most])
    return AdaptivePolicy(steps, model.grid)


def _pieces(model: Unrolled, starts: Sequence[tuple[int, Mapping[int, Fraction]]]) -> Pieces:
    """From the rule at each count, in order."""
    merged = [next(run) for _, run in groupby(starts, key=lambda start: start[1])]
    return Pieces([count * model.unit for count, _ in merged[1:]], [rule for _, rule in merged])
