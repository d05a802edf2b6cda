"""Proposing a Bellman operator for a sketch of the return."""

from collections.abc import Sequence

import sympy

from verify.answers.returns.closed_sketches import Proposal
from verify.kernel.algebra import Expr, expand
from verify.kernel.formula import evaluate
from verify.search.sketches.derivation import derive_coordinates, derive_shift, written
from verify.theories.sketches.coordinates import Coordinates, named
from verify.theories.sketches.notation import Sketch, read_sketch
from verify.theories.sketches.symbolic import Symbolic, domain, symbol, to_sympy
from verify.theories.sketches.trace import LARGEST, SMALLEST, Trace, trace


def propose(sketch: Sketch, extended: bool) -> Proposal | None:
    """If `extended`, by a larger sketch: variance is not closed, but (variance, moments(2)) is."""
    if "categorical" not in sketch.own and any(text.startswith("categorical(") for _, text in sketch.terms):
        return None  # a shift moves its kinks off the grid, which takes seconds to find on a long one
    traced = trace(sketch)
    if extended:
        sketch = read_sketch(", ".join([str(sketch), *dict.fromkeys(_companions(traced))]), sketch.own)
        traced = trace(sketch)
    found = None if traced.dist.expectations.partial else derive_coordinates(traced)
    if not found or not (found := derive_shift(traced, found, discounted=False)):
        return None
    u = [symbol(f"u{j}") for j in range(1, len(found.features) + 1)]
    coefficients = [_coefficients(formula, u) for formula in found.shift or ()]
    return Proposal(str(sketch), found, coefficients, _conditions(traced, found, u))


def _companions(traced: Trace) -> list[str]:
    waves = traced.dist.expectations.waves.values()
    powers = [wave.power for wave in waves if not wave.growth and not wave.frequency]
    extra = [f"moments({max(powers)})"] if powers else []
    for wave in (wave for wave in waves if wave.growth or wave.frequency):
        kinds = (False, True) if wave.frequency else (False,)
        lower = (wave._replace(power=n, sine=sine) for n in range(wave.power + 1) for sine in kinds)
        extra += [f"E[{written(each.function())}]" for each in lower]
    return extra + [str(x) for x in (LARGEST, SMALLEST) if any(formula.has(x) for formula in traced.formulas)]


def _coefficients(formula: str, u: Sequence[Symbolic]) -> tuple[str, list[tuple[int, str]]]:
    with domain():
        expr = expand(to_sympy(evaluate(formula, named("u", u) | {"r": symbol("r")})))
    slopes = [expr.diff(x.raw) for x in u]
    constant = expr.xreplace({x.raw: sympy.S.Zero for x in u})
    return written(constant), [(k, written(slope)) for k, slope in enumerate(slopes) if slope != 0]


def _conditions(traced: Trace, coordinates: Coordinates, u: Sequence[Symbolic]) -> dict[Expr, str]:
    solved: dict[Expr, Expr] = {}
    if traced.conditions and u:
        with domain():
            equations = [to_sympy(form - x) for form, x in zip(coordinates.of(traced.dist), u, strict=True)]
        unknowns = [*traced.dist.expectations.integrands, LARGEST, SMALLEST]
        (solution,) = sympy.linsolve(equations, unknowns)
        solved = dict(zip(unknowns, solution, strict=True))
    return {expr: written(expand(expr.xreplace(solved))) for _, expr in traced.conditions}
