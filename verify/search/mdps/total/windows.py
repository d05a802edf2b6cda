"""Choosing the grid and the window on which a policy's total reward is followed."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import TypeVar

from verify.answers.returns.verified_grids import Question, Verified
from verify.kernel.budget import OverBudget
from verify.kernel.errors import InvalidCertificate, Undecided
from verify.kernel.exact import brief, exact
from verify.kernel.real import real
from verify.search.mdps.resolution import round_number
from verify.theories.mdps.evaluation.windows import MAX_CELLS, STEP_COST, Pass, Window
from verify.theories.mdps.model.adaptive_policies import AdaptivePolicy
from verify.theories.mdps.model.graphs import Actions, reachable
from verify.theories.mdps.model.mdp import MDP
from verify.theories.mdps.model.planning import choices_by_step
from verify.theories.mdps.model.rounded import ONE
from verify.theories.sketches.notation import Sketch
from verify.theories.sketches.statistics import mean, quantile

T = TypeVar("T")

WORK = 300_000_000
"""Cells that one pass may visit."""
SHARE, TAIL = Fraction(1, 1000), Fraction(1, 10**4)
LEAK, TRACE = ONE >> 30, ONE >> 38
ROUNDS = 5


class Rewards:
    """Those that these actions can meet. The `unit` divides them, and they lie from `least` to `most`, as does 0."""

    def __init__(self, mdp: MDP, actions: Actions) -> None:
        table, built = mdp.table(0), choices_by_step(mdp)[0]
        met = ((dict(zip(table[s], built[s], strict=True)), actions(s)) for s in reachable(mdp, actions))
        choices = [offered[a] for offered, taken in met for a in taken]
        self.least = min(Fraction(0), *(Fraction(min(c.rewards), c.reward_unit) for c in choices))
        self.most = max(Fraction(0), *(Fraction(max(c.rewards), c.reward_unit) for c in choices))
        self.largest = max(-self.least, self.most) or Fraction(1)
        top, bottom = math.gcd(*(math.gcd(*c.rewards) for c in choices)), math.lcm(*{c.reward_unit for c in choices})
        self.unit = Fraction(top or 1, bottom)


def fitted(mdp: MDP, policy: AdaptivePolicy, grid: Fraction, rewards: Rewards, before: Pass | None = None) -> Pass:
    """The window doubles on each side where mass leaks out, while that loses less. `before` is a first guess."""
    down, up = -(rewards.least // grid), rewards.most // grid
    low, high = extent(before) if before else (Fraction(0), Fraction(0))
    least, most, best = low // grid - down, math.ceil(high / grid) + up, None
    table, steps = mdp.table(0), (policy.steps[0], policy.steps[-1])
    rules = [[(s, {frozenset(rule.items()) for rule in own.chances}) for s, own in step.items()] for step in steps]
    cells = 3 * len(table) + max(
        sum(2 + sum(len(table[s].get(a, ())) for a, _ in rule) for s, own in step for rule in own) for step in rules
    )
    while cells * (most - least + 1) <= MAX_CELLS:
        window = Window(grid, least, most, max(1, WORK // (STEP_COST + cells * (most - least + 1))))
        found = Pass(mdp, policy, window)
        if best and found.lost > best.lost:
            break
        best, leaked = found, found.lost - found.alive
        below, above = (edge.max(initial=0) > TRACE for edge in (found.visited[:down], found.visited[::-1][:up]))
        if leaked < max(LEAK, found.alive) or not (below or above):
            break
        least, most = least - (most - least) * int(below), most + (most - least) * int(above)
    if not best:
        raise OverBudget("the limits on work allow no grid so fine.")
    return best


def window_of(found: Pass) -> Window:
    return replace(found.window, steps=max(1, found.steps))


def extent(found: Pass) -> tuple[Fraction, Fraction]:
    """The least and the greatest return so far that has more than a trace of mass."""
    (places,) = (found.visited > TRACE).nonzero()
    low, high = (found.window.grid * (found.window.least + int(place)) for place in (places[0], places[-1]))
    return min(low, Fraction(0)), max(high, Fraction(0))


def spread(found: Pass) -> Fraction:
    """The range of the return, but for a ten-thousandth of the mass at each end."""
    lower, upper = found.law(-1, real(found.edges[0])), found.law(1, real(found.edges[1]))
    return exact(quantile(upper, 1 - TAIL) - quantile(lower, TAIL))


def refined(rewards: Rewards, attempt: Callable[[Fraction], tuple[T, float, float]]) -> T:
    """The best of attempts on ever finer grids. Each gives its width over its aim, and its work over its limit."""
    best: tuple[float, T] | None = None
    grid = rewards.unit if rewards.largest <= 128 * rewards.unit else round_number(rewards.largest / 32)
    for _ in range(ROUNDS):
        try:
            found, excess, work = attempt(grid)
        except (OverBudget, InvalidCertificate) as error:  # the checker refuses arrays that are too large
            if best:
                break
            refusal, grid = error, round_number(grid * 8)
            continue
        if best and excess >= best[0]:
            break
        best, factor = (excess, found), min(1.3 * excess, 0.7 / work, 200)
        if excess <= 1 or grid == rewards.unit or factor < 1.3:
            break
        grid = max(round_number(grid / Fraction(factor)), rewards.unit)
        grid = rewards.unit if grid < 3 * rewards.unit else grid
    if not best:
        raise OverBudget(f"no bracket is within the limits: {refusal}")
    return best[1]


def work_of(found: Pass) -> float:
    """Its share of the limit. The fixed cost of a step is left out, as a finer grid does not raise it."""
    most = found.window.steps
    return max(found.steps, 1) * max(1 / most - STEP_COST / WORK, 1e-9)


def narrow(question: Question, terms: list[Sketch], width: Fraction | None) -> tuple[Verified, list[str]]:
    """The best window found, and a note on each bracket that stays too wide. With no terms, the laws are the aim."""
    rewards = Rewards(question.mdp, question.policy[0].__getitem__)
    policy, passes = AdaptivePolicy.of(question.policy), list[Pass]()

    def attempt(grid: Fraction) -> tuple[tuple[Verified, list[str]], float, float]:
        passes.append(found := fitted(question.mdp, policy, grid, rewards, passes[-1] if passes else None))
        verified, aim = Verified(question, window_of(found)), width or SHARE * (spread(found) or rewards.largest)
        widths = {term: _width(verified, term) for term in terms}
        gap = max(widths.values(), default=exact(mean(verified.between.upper) - mean(verified.between.lower)))
        reason = "a level may sit on a jump, or the limits on work allow no finer grid"
        notes = [f"the bracket of {term} is wider than {brief(aim)}: {reason}." for term in terms if widths[term] > aim]
        return (verified, notes), float(min(gap / aim, Fraction(10**9))), work_of(found)

    return refined(rewards, attempt)


def _width(found: Verified, term: Sketch) -> Fraction:
    with suppress(Undecided):
        return max(exact(high - low) for low, high in found.brackets(term))
    return Fraction(10**100)


def window_for(mdp: MDP, policy: AdaptivePolicy, width: Fraction | None) -> Window:
    """For a policy that varies by step. One that looks at the return so far has its own grid."""
    steps = {id(step): step for step in policy.checked(mdp, policy.grid)}.values()
    rewards = Rewards(mdp, lambda s: {a for step in steps if s in step for rule in step[s].chances for a in rule})
    if policy.grid:
        return window_of(fitted(mdp, policy, policy.grid, rewards))

    def attempt(grid: Fraction) -> tuple[Window, float, float]:
        found = fitted(mdp, policy, grid, rewards)
        gap = exact(mean(found.law(1, real(found.edges[1]))) - mean(found.law(-1, real(found.edges[0]))))
        return window_of(found), float(gap / (width or SHARE * (spread(found) or rewards.largest))), work_of(found)

    return refined(rewards, attempt)
