"""The bounds in 64-bit integers hold whatever the witness: invented ones are held against brute force in fractions."""

import math
import random
from collections import Counter
from contextlib import suppress
from fractions import Fraction
from functools import cache
from itertools import product

import pytest

from verify import MDP, Distribution, statements
from verify.kernel.budget import Budget
from verify.kernel.checker import examine
from verify.kernel.errors import InvalidCertificate, InvalidInput, Undecided
from verify.search.mdps.total import chains
from verify.theories.mdps.control.ceilings import ceiling
from verify.theories.mdps.control.objectives import Objective
from verify.theories.mdps.control.optimum import OptimalPolicy
from verify.theories.mdps.control.total_optimum import Ceiling, Tails, UntilTheEnd
from verify.theories.mdps.evaluation.array_laws import around
from verify.theories.mdps.evaluation.statements import Values
from verify.theories.mdps.evaluation.total_rewards import TotalReward
from verify.theories.mdps.evaluation.windows import Pass, Window
from verify.theories.mdps.model.adaptive_policies import AdaptivePolicy, Pieces, WrittenPieces
from verify.theories.mdps.model.layers import Unrolled
from verify.theories.mdps.model.planning import choices_by_step
from verify.theories.mdps.model.rounded import rounded_induction
from verify.theories.sketches.notation import read_sketch

STAGES = 3
HALF, TINY = Fraction(1, 2), Fraction(1, 10**20)
LEVELS = [TINY, Fraction(1, 10), Fraction(1, 3), HALF, Fraction(2, 3), Fraction(9, 10), 1 - TINY]
COUNTS = pytest.mark.parametrize("count", [40, pytest.param(600, marks=pytest.mark.slow)])


def model(moves, horizon=math.inf, start=None, discount=1):
    """From (state, action, next, probability, reward), where the next state "end" ends the episode."""
    fields = ("state", "action", "next", "probability", "reward")
    rows = [dict(zip(fields, move, strict=True), done=move[2] == "end") for move in moves]
    return MDP(rows, horizon, start, discount=discount)


def staged(rng, unit):
    """Each action leads to later stages. The action "wait" stays for nothing."""
    moves = []
    for s, a in product(range(STAGES), range(2)):
        chances = rng.choice([[1], [HALF, HALF], [Fraction(1, 3), Fraction(2, 3)], [TINY, 1 - TINY]])
        moves += [(s, a, rng.choice([*range(s + 1, STAGES), "end"]), p, rng.randint(-4, 4) * unit) for p in chances]
    return moves + [(s, "wait", s, 1, 0) for s in range(STAGES) if rng.random() < 0.3]


def best(mdp, utility, steps):
    """The greatest expected utility of the return of so many steps. With no horizon, waiting helps only as an end."""

    @cache
    def value(h, s, y):
        if s is None or h == steps:
            return utility(y)

        def after(o):
            ends = o.done or (mdp.is_infinite and o.next == s)
            return value(h + 1, None if ends else o.next, y + mdp.discount**h * o.reward)

        return max(sum(o.probability * after(o) for o in own) for own in mdp.table(h)[s].values())

    return sum(p * value(0, s, 0) for s, p in mdp.start.items())


def law_of(mdp, policy, steps):
    ended, alive = Counter(), {(s, 0, 0): p for s, p in mdp.start.items()}
    for h in range(steps):
        before, alive = alive, Counter()
        for (s, y, seen), mass in before.items():
            pieces = policy.steps[min(h, len(policy.steps) - 1)][s]
            for a, p in pieces.chances[sum(cut <= seen for cut in pieces.cuts)].items():
                for o in mdp.table(h)[s][a]:
                    r = mdp.discount**h * o.reward
                    if o.done or h == steps - 1:
                        ended[y + r] += mass * p * o.probability
                    else:
                        alive[o.next, y + r, seen + r // policy.grid * policy.grid] += mass * p * o.probability
    return ended


def risk(kind, level, returns, expect):
    """From a policy's expectations, or from the best ones."""
    if kind == "cvar":
        return max(t + expect(lambda z, t=t: min(z - t, 0)) / level for t in returns)
    return max(t for t in returns if expect(lambda z, t=t: z >= t) > 1 - level)


def best_risk(mdp, kind, level, steps):
    returns = set()
    best(mdp, lambda z: returns.add(z) or 0, steps)
    return risk(kind, level, returns, lambda utility: best(mdp, utility, steps))


def risk_of(law, kind, level):
    return risk(kind, level, law, lambda utility: sum(mass * utility(z) for z, mass in law.items()))


def invented_policy(rng, mdp, grid):
    """It looks at the return so far for two steps, and mixes its actions. Then it waits for ever, or never."""

    def mixing(offered):
        return {a: Fraction(1, len(own)) for own in [rng.sample(sorted(offered), rng.randint(1, 2))] for a in own}

    offers = {s: own for s, own in enumerate(mdp.table(0)) if own}
    cuts = [[grid * Fraction(rng.randint(-6, 6), 2)] for _ in range(2)]
    early = [{s: Pieces(cut, [mixing(own), mixing(own)]) for s, own in offers.items()} for cut in cuts]
    return AdaptivePolicy([*early, {s: Pieces.always(rng.choice(list(own))) for s, own in offers.items()}], grid)


def case(seed, **timing):
    """An MDP and the unit of its rewards, a grid that may or may not divide it, and a statistic with its level."""
    rng = random.Random(seed)
    unit = rng.choice([Fraction(1), Fraction(2, 7), TINY, 1 / TINY])
    mdp = model(staged(rng, unit), start=rng.choice([0, {0: "1/3", 1: "2/3"}]), **timing)
    grid = unit * Fraction(rng.choice(["1", "1/2", "2/3", "3/2", "7", "1/50"]))
    return rng, mdp, unit, grid, rng.choice(["cvar", "quantile"]), rng.choice(LEVELS)


def invented_window(rng, unit, grid):
    least, most = (rng.choice([0, 2, 14, 14, 14]) * unit // grid for _ in range(2))
    return Window(grid, -least, most, rng.choice([1, 2, 6, 6, 6, 6]))


@COUNTS
def test_any_window_brackets_the_risk_of_any_policy(count):
    narrow = 0
    for seed in range(count):
        rng, mdp, unit, grid, kind, level = case(seed)
        policy = invented_policy(rng, mdp, grid)
        law = law_of(mdp, policy, STAGES + 2)
        between = Pass(mdp, policy, invented_window(rng, unit, grid)).around(chains.solve)
        truths = {"mean": sum(z * mass for z, mass in law.items()), f"{kind}({level})": risk_of(law, kind, level)}
        for text, truth in truths.items():
            with suppress(Undecided):
                ((low, high),) = between.brackets(read_sketch(text))
                assert low <= truth <= high, seed
                narrow += high - low < unit
    assert narrow > count / 5


@COUNTS
def test_damaged_solutions_that_are_accepted_still_bracket_a_stationary_policy(count):
    accepted = 0
    for seed in range(count):
        rng, mdp, unit, grid, kind, level = case(seed)
        policy = [[{rng.choice(list(own)): Fraction(1)} if own else {} for own in mdp.table(0)]]
        law = Distribution(law_of(mdp, AdaptivePolicy.of(policy)._replace(grid=grid), STAGES))

        def damaged(name, equation, rng=rng):
            found = chains.solve(name, equation)
            return found._replace(numerators=[x * rng.choice([1] * 12 + [0, -1, 2]) for x in found.numerators])

        for text in (f"{kind}({level})", "moments(3)", "min, max", f"expectile({level}), E[z > 0]"):
            with suppress(InvalidInput, Undecided):
                between = invented_window(rng, unit, grid).around(mdp, policy, TotalReward(mdp, policy, damaged))
                pairs = zip(between.brackets(sketch := read_sketch(text)), sketch(law), strict=True)
                assert all(low <= truth <= high for (low, high), truth in pairs), seed
                accepted += 1
    assert accepted > count


@COUNTS
def test_any_tails_that_are_accepted_give_a_ceiling_of_the_optimum(count):
    narrow = 0
    for seed in range(count):
        rng, mdp, unit, grid, kind, level = case(seed)
        truth, size = best_risk(mdp, kind, level, STAGES), len(mdp.states)
        objective = Objective(read_sketch(f"{kind}({level})"))
        for _ in range(20):
            classes = rng.choice([range(size), rng.sample(range(size), size), rng.choices(range(size), k=size)])
            heights = dict(zip(classes, ((3 - s) * rng.randint(-1, 5) * unit for s in range(size)), strict=True))
            halving = unit * rng.choice([TINY, HALF, 3, 1 / TINY])
            tails = Tails(tuple(classes), tuple(heights.get(c, -unit) for c in range(size)), halving)
            with suppress(InvalidCertificate):
                found = Ceiling(mdp, objective, tails, window := invented_window(rng, unit, grid))
                for _ in range(window.steps):
                    found.sweep(Budget(math.inf))
                assert found.bound()[0] >= truth, seed
                narrow += found.bound()[0] < truth + unit
    assert narrow > count / 5


@COUNTS
def test_any_vectors_that_are_accepted_bracket_the_best_mean(count):
    accepted = 0
    for seed in range(count):
        rng, mdp, unit, *_ = case(seed)
        truth, objective = best(mdp, lambda z: z, STAGES), Objective(read_sketch("mean"))
        for _ in range(10):
            offers = zip(mdp.states[:STAGES], mdp.table(0), strict=False)
            policy = {name: WrittenPieces((), ({mdp.actions[rng.choice(list(own))]: 1},)) for name, own in offers}
            solutions = {
                name: Values(tuple((4 - s) * rng.randint(least, 3) * unit.numerator for s in range(len(mdp.states))), 3)
                for name, least in (("value", -3), ("1", -3), ("potential", 1), ("duration", 2))
            }
            with suppress(InvalidCertificate):
                low, high = UntilTheEnd(solutions, (policy,)).ends(mdp, objective)
                assert low <= truth <= high, seed
                accepted += 1
    assert accepted > count / 2


@COUNTS
def test_any_grid_brackets_a_finite_horizon_even_if_it_is_cut_short(count):
    narrow = 0
    for seed in range(count):
        rng, mdp, unit, grid, kind, level = case(seed, horizon=STAGES, discount=["1", "2/3", "0"][seed % 3])
        steps = STAGES if mdp.discount == 1 else rng.randint(1, STAGES)
        unrolled, policy = Unrolled(mdp, steps, grid, Budget(math.inf)), invented_policy(rng, mdp, grid)
        law, utility = law_of(mdp, policy, STAGES), lambda z, unit=unit: min(z, unit) - z * z / unit
        for text, own, truth in (
            (f"{kind}({level})", risk_of(law, kind, level), best_risk(mdp, kind, level, STAGES)),
            (
                f"E[min(z, {unit}) - z*z/({unit})]",
                sum(mass * utility(z) for z, mass in law.items()),
                best(mdp, utility, STAGES),
            ),
        ):
            ((low, high),) = around(unrolled, policy).brackets(read_sketch(text))
            top = ceiling(unrolled, Objective(read_sketch(text))).value
            assert low <= own <= high and truth <= top, seed
            narrow += top < truth + unit and high - low < unit
    assert narrow > count / 5


@COUNTS
def test_rounded_backward_induction_is_within_its_error(count):
    for seed in range(count):
        _, mdp, unit, *_ = case(seed, horizon=STAGES + 1, discount=["1", "2/3", "0"][seed % 3])
        chosen, found = rounded_induction(mdp, choices_by_step(mdp))
        offers = [list(own) for own in mdp.table(0)]
        policy = AdaptivePolicy([{s: Pieces.always(offers[s][n]) for s, n in step.items()} for step in chosen], unit)
        attained = sum(z * mass for z, mass in law_of(mdp, policy, mdp.horizon).items())
        centre, error = (Fraction(str(x)) for x in (found.values.mean(mdp.start), found.error))
        assert centre - error <= attained <= best(mdp, lambda z: z, mdp.horizon) <= centre + error, seed
        assert error < max(unit, 1) / 10**14


@pytest.mark.parametrize("reward", [-10, 10])
def test_the_best_threshold_may_lie_outside_the_window(reward):
    tails, objective = Tails((0, 1), (reward + HALF, 0), 1), Objective(read_sketch("cvar(1/2)"))
    found = Ceiling(model([("s", 0, "end", 1, reward)]), objective, tails, Window(1, -1, 1, 1))
    found.sweep(Budget(math.inf))
    assert found.bound()[0] >= reward


def test_the_median_of_a_return_that_may_never_settle_is_not_proved():
    mdp = model([("s", 0, "end", "9/10", 5), ("s", 0, "a", "1/10", 0), ("a", 0, "b", 1, 1), ("b", 0, "a", 1, -1)])
    statement = statements.ReturnWithin(mdp, ({s: {"0": 1} for s in "sab"},), "median", ((5, 5),))
    for solutions in ({}, {"duration": Values((3, 2, 1, 0), 1)}):
        with pytest.raises(InvalidCertificate, match=r"duration|not shown to end"):
            examine(statement, UntilTheEnd(solutions, window=Window(1, -1, 5, 3)))


@pytest.mark.parametrize("grid", [Fraction(1, 10**14), Fraction(1, 10**30)])
def test_a_grid_far_finer_than_the_tail_that_is_cut_off_needs_no_memory(grid):
    mdp = model([("s", 0, "s", 1, 1)], discount="1/2")  # the return is 2, and one step shows that it is from 1 to 2
    assert examine(statements.OptimalObjective(mdp, "E[z*z]", 1, 4), OptimalPolicy(({},), 1, grid)).verdict == "proved"
