"""The levels, the grid and the number of iterates that `evaluate` gives projected dynamic programming."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from flint import fmpq

from verify.answers.returns.known import rounded_out
from verify.answers.returns.routes import FixedPointSearch
from verify.answers.returns.verified_grids import Question
from verify.kernel.distribution import Distribution
from verify.kernel.errors import InvalidInput
from verify.kernel.exact import exact
from verify.kernel.formula import Namespace
from verify.kernel.real import ONE, Rational, Real, real
from verify.theories.mdps.evaluation.moments import FixedPoints
from verify.theories.mdps.evaluation.projections import Laws, Programme
from verify.theories.mdps.evaluation.summaries import Summary
from verify.theories.mdps.model.equations import ENDED
from verify.theories.mdps.model.limits import MAX_WORK
from verify.theories.mdps.model.policies import moves, reached
from verify.theories.sketches.notation import Sketch

DEFAULT_ATOMS = 11
FORGOTTEN = Fraction(1, 1000)
"""Quantile dynamic programming runs until the discount has shrunk its starting error to this share."""


class Projected(NamedTuple):
    programme: Programme
    method: str
    distribution: Distribution
    iterates: tuple[Distribution, ...] = ()
    fixed_point: Laws | None = None


def projected_returns(
    question: Question, sketch: Sketch, atoms: int | None, search: FixedPointSearch
) -> Iterator[Projected]:
    """Without `atoms`, on the sketch's own levels or grid, if any."""
    (mdp, policy, _), count = question, atoms or DEFAULT_ATOMS
    levels: list[Real] = [x for found in parameters(sketch, "quantile") for x in found if isinstance(x, Rational)]
    levels += [ONE / 2] * any(text == "median" for _, text in sketch.terms)
    if atoms or len(levels) != len(sketch.terms):
        levels = [real(2 * n + 1) / (2 * count) for n in range(count)]
    levels = sorted(set(levels))
    programme, method = Programme(mdp, policy, "quantile", levels), f"quantile, {_span('level', levels)}"
    if mdp.is_infinite:
        iterates = _until_forgotten(programme)
        yield Projected(programme, f"{method}, iterate {len(iterates)}", iterates[-1], iterates)
    else:
        yield Projected(programme, method, programme.through_horizon())

    grids = [own for own in parameters(sketch, "categorical") if all(isinstance(x, Rational) for x in own)]
    grid = grids[0] if grids and not atoms else _even_grid(question, max(count, 2))
    programme, method = Programme(mdp, policy, "categorical", grid), f"categorical, {_span('point', grid)}"
    if mdp.is_infinite:
        laws = search(mdp, policy, grid)
        yield Projected(programme, f"{method}, the fixed point", programme.fixed_point(laws), fixed_point=laws)
    else:
        yield Projected(programme, method, programme.through_horizon())


def _until_forgotten(programme: Programme) -> tuple[Distribution, ...]:
    """Or until a third of the limit on work is spent."""
    iterates, weight = [], Fraction(1)
    for iterate in programme.iterates():
        iterates.append(iterate)
        if (weight := weight * programme.mdp.discount) <= FORGOTTEN or programme.budget.spent > MAX_WORK / 3:
            break
    return tuple(iterates)


def _even_grid(question: Question, count: int) -> list[Real]:
    """It spans 0 and every true return that is still to come, at any step. Rounding up can still carry mass past it."""
    low, high = (real(sign * max([Fraction(0), *_greatest(question, sign)])) for sign in (-1, 1))
    if question.mdp.discount != 1 and max(low.raw.q, high.raw.q) > 1000:
        low, high = rounded_out((low, high))
    return [low + ((high - low) or ONE) * n / (count - 1) for n in range(count)]


def _greatest(question: Question, sign: int) -> Iterator[Fraction]:
    """Of sign × the return, from each state at each step."""
    mdp, policy, summary = question
    if mdp.is_infinite:
        yield from greatest_returns(summary, sign)
        return
    most = {ENDED: Fraction(0)}
    for step, states in reversed(list(enumerate(reached(mdp, policy)))):
        most |= {s: max(sign * r + mdp.discount * most[t] for _, r, t in moves(mdp, policy, step, s)) for s in states}
        yield max((most[s] for s in states), default=Fraction(0))


def greatest_returns(summary: Summary, sign: int) -> list[Fraction]:
    """For an infinite horizon, an upper bound of sign × the return from each state."""
    assert isinstance(summary, FixedPoints)
    summary.extreme(sign)
    (numerators, unit), error = summary.solved["max" if sign > 0 else "min"]
    return [exact(Rational(fmpq(x, unit) + error)) for x in numerators]


def parameters(sketch: Sketch, name: str) -> Iterator[list[Real]]:
    """Of each term that calls this built-in functional with constants."""
    for term, _ in sketch.terms:
        if type(term) is tuple and term[0] == name and name not in sketch.own:
            with suppress(InvalidInput):
                yield [Namespace({}).evaluate(argument) for argument in term[1:]]


def _span(noun: str, values: Sequence[Real]) -> str:
    return f"{len(values)} {noun}s from {values[0]} to {values[-1]}" if values[1:] else f"the {noun} {values[0]}"
