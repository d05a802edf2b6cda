"""Choosing grids that bracket a sketch narrowly enough. Each bracket that it sees has been checked already."""

import math
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import cast

from verify.answers.projections import greatest_returns
from verify.answers.returns.verified_grids import Question, Verified
from verify.kernel.budget import Budget, OverBudget
from verify.kernel.errors import Undecided
from verify.kernel.exact import brief, exact
from verify.search.mdps.grids import Ascent
from verify.theories.mdps.evaluation.enclosures import Between
from verify.theories.mdps.evaluation.grid_bounds import MAX_UNROLLED, Grids
from verify.theories.mdps.evaluation.grids import MAX_COMPARED, MAX_POINTS, MAX_PUSHED, largest_reward
from verify.theories.mdps.model.equations import ENDED
from verify.theories.mdps.model.limits import distinct_tables
from verify.theories.mdps.model.policies import moves, reached
from verify.theories.sketches.notation import Sketch
from verify.theories.sketches.statistics import mean

SHARE = Fraction(1, 1000)
"""By default, a bracket is at most this share of the one that the return's range alone gives."""
MOST_POINTS = 16_000_000
MOST_SWEPT = 12 * 10**9
MOST_AT_START = 300_000
FARTHEST = 10**16
ROUNDS, ROUGH = 8, 8


def narrow(question: Question, terms: list[Sketch], width: Fraction | None) -> tuple[Verified, list[str]]:
    """The best grids found, and a note on each bracket that stays too wide. With no terms, the laws are the aim."""
    found = Verified(question, Grids())
    if not (spread := _gap(found.between)):
        return found, []
    aims = {term: [width or SHARE * (crude or spread) for crude in _widths(found, term)] for term in terms}
    # A rough first round shows how the brackets' widths depend on the area between the laws.
    gap = (width or SHARE * spread) * (ROUGH if terms else 1)
    found = Verified(question, Grids(unrolled=_unrolled(question, gap)))
    source = _Iterated(question, spread) if question.mdp.is_infinite else _Pushed(question, spread)

    def excess(term: Sketch) -> float:
        pairs = zip(_widths(found, term), aims[term], strict=False)
        return max(math.inf if own is None else float(min(own / aim, Fraction(10**9))) for own, aim in pairs)

    finest = SHARE * spread / 5
    worst, reason = math.inf, "the limits on work allow no finer grid"
    for attempt in range(ROUNDS):
        before, worst = worst, max(map(excess, terms), default=0 if attempt else math.inf)
        if worst <= 1 or source.exhausted:
            break
        if attempt > 1 and worst >= 0.9 * before:
            reason = "a finer grid does not narrow it, as when a level or a threshold sits on a jump"
            break
        if not width and gap <= finest:
            reason = "give --width to go further"
            break
        if attempt:
            gap = min(gap, _gap(found.between) or gap) * Fraction(
                max(0.9 / worst, 0.25 if attempt > 1 else 0.5 / ROUGH)
            )
            gap = gap if width else max(gap, finest)
        found = source.closer(replace(cast("Grids", found.grids), unrolled=_unrolled(question, gap)), gap) or found
    wide = (term for term in terms if excess(term) > 1)
    return found, [f"the bracket of {term} is wider than {brief(min(aims[term]))}: {reason}." for term in wide]


def _widths(found: Verified, term: Sketch) -> list[Fraction | None]:
    """None while the laws are too far apart to give a bracket."""
    try:
        return [exact(high - low) for low, high in found.brackets(term)]
    except Undecided:
        return [None]


def _gap(between: Between) -> Fraction:
    """The area between the two distribution functions."""
    return exact(mean(between.upper) - mean(between.lower))


def _unrolled(question: Question, gap: Fraction) -> int:
    """Steps after which the rest of the return is far less than the gap."""
    mdp = question.mdp
    if mdp.discount in (0, 1):
        return mdp.horizon if mdp.discount else 1
    ratio = 1000 * largest_reward(mdp) / (1 - mdp.discount) / gap
    steps = math.ceil(math.ceil(ratio).bit_length() * Fraction(7, 10) / (1 - mdp.discount))
    if not mdp.is_infinite:
        return min(steps, mdp.horizon)
    (states,) = reached(mdp, question.policy)
    return min(steps, MAX_UNROLLED // sum(len(moves(mdp, question.policy, 0, s)) for s in states))


class _Source:
    """Grids whose laws are ever closer, until it is `exhausted`."""

    def __init__(self, question: Question, spread: Fraction) -> None:
        self.question, self.spread, self.exhausted = question, spread, False
        rewards = {o.reward for _, own in distinct_tables(question.mdp).values() for o in own}
        unit = Fraction(math.gcd(*(r.numerator for r in rewards)), math.lcm(*(r.denominator for r in rewards)))
        self.unit = unit if unit > spread / 10**7 else Fraction(1)
        """A step that divides this rounds no reward, if any useful step can do that."""

    def _step(self, most: Fraction) -> Fraction:
        return self.unit / math.ceil(self.unit / most) if most < self.unit else self.unit * (most // self.unit)

    def _merged(self, step: Fraction, gap: Fraction) -> int:
        return max(1, gap / 8 // step, self.spread / MOST_AT_START // step)


class _Pushed(_Source):
    """A rough pass shows how the gap and the work depend on the step."""

    def __init__(self, question: Question, spread: Fraction) -> None:
        super().__init__(question, spread)
        self.step, self.gap, self.spent = Fraction(0), spread, 0.0

    def closer(self, grids: Grids, gap: Fraction) -> Verified | None:
        found = None
        with suppress(OverBudget):
            if not self.step:
                found = self._pass(grids, self._step(self.spread / 1000), gap)
            while self.gap > gap * Fraction(11, 10) and not self.exhausted:
                wanted = self.step * gap / self.gap * Fraction(9, 10)
                least = max(self.step * Fraction(self.spent / 1.9 / MAX_PUSHED), 2 * self.spread / MAX_POINTS)
                self.exhausted = wanted < least
                step = max(wanted, least)
                # Undiscounted rewards that lie on the grid are not rounded at all.
                whole = self.question.mdp.discount == 1 and least <= self.unit < self.step
                if step < self.step:
                    found = self._pass(grids, max(self._step(step), self.unit * whole), gap)
                self.exhausted |= self.gap > self.spread / 2 or gap < 2 * self.spread / MOST_AT_START
            if found:
                return found
        self.exhausted = True
        return found

    def _pass(self, grids: Grids, step: Fraction, gap: Fraction) -> Verified:
        budget = Budget(2 * MAX_PUSHED)
        found = Verified(self.question, replace(grids, step=step, merged=self._merged(step, gap)), budget)
        self.step, self.gap, self.spent = step, _gap(found.between), budget.spent
        return found


class _Iterated(_Source):
    def __init__(self, question: Question, spread: Fraction) -> None:
        super().__init__(question, spread)
        self.budget, self.sides = Budget(MOST_SWEPT), list[Ascent]()

    def closer(self, grids: Grids, gap: Fraction) -> Verified | None:
        try:
            self.sides = self.sides or self._coarsest()
            while not self._settle(gap):
                self._refine(gap)
        except OverBudget:
            self.exhausted = True
        if not self.sides or max(side.compared() for side in self.sides) > MAX_COMPARED:
            self.exhausted = True
            return None
        states, step = self.question.mdp.states, self.sides[0].step
        below, negative = ({states[s]: side.law(s) for s in sorted(side.laws)} for side in self.sides)
        return Verified(self.question, Grids(step, below, negative, self._merged(step, gap), grids.unrolled))

    def _coarsest(self) -> list[Ascent]:
        mdp, policy, summary = self.question
        # Last reached first, so that one sweep carries news far.
        chain = {s: moves(mdp, policy, 0, s) for s in mdp.start}
        for s in (order := list(chain)):
            for after in {move.after for move in chain[s]} - {ENDED} - chain.keys():
                chain[after] = moves(mdp, policy, 0, after)
                order.append(after)
        least = {sign: {s: -bound for s, bound in enumerate(greatest_returns(summary, -sign))} for sign in (1, -1)}
        widest = max(-least[-1][s] - least[1][s] for s in chain)
        step = self.unit * Fraction(2) ** _log2(widest / 500 / self.unit)
        far = max(abs(least[sign][s]) for sign in least for s in chain) / step
        if far > FARTHEST or len(chain) * (1000 + 8 / (1 - mdp.discount)) > MOST_POINTS:
            raise OverBudget
        signed = {
            sign: {s: [move._replace(reward=sign * move.reward) for move in chain[s]] for s in reversed(order)}
            for sign in least
        }
        return [Ascent(signed[sign], mdp.discount, least[sign], step) for sign in least]

    def _gap(self) -> Fraction:
        start = self.question.mdp.start
        return -sum((p * side.mean(s) for side in self.sides for s, p in start.items()), Fraction(0))

    def _settle(self, gap: Fraction) -> bool:
        """Sweep until the laws are this close, or until this grid has little more to give."""
        while (now := self._gap()) > gap:
            rise = sum(side.sweep(self.budget) for side in self.sides)
            if Fraction(rise) * self.sides[0].step <= (1 - self.question.mdp.discount) * now / 5:
                return self._gap() <= gap
        return True

    def _refine(self, gap: Fraction) -> None:
        wanted = math.ceil(self._gap() / gap)
        room = min(
            *(min(MOST_POINTS // side.points(), MAX_COMPARED // side.compared()) for side in self.sides),
            *(FARTHEST // (abs(law.first) + len(law.values)) for side in self.sides for law in side.laws.values()),
        )
        factor = min(wanted if wanted <= 6 else 4 if wanted > 12 else 3, room)
        if self.sides[0].step > self.unit > self.spread / 10**7:  # halving leads to the unit
            factor = 4 if factor >= 4 else min(factor, 2)
        if factor < 2:
            raise OverBudget
        for side in self.sides:
            side.refine(factor)


def _log2(x: Fraction) -> int:
    return x.numerator.bit_length() - x.denominator.bit_length()
