"""A sketch that is linear in disguise: identities that give its Bellman operator and its unbiased estimator.

Suppose that the sketch y and some coordinates u determine each other, and that each coordinate is an expectation,
the largest atom or the smallest. A mixture averages expectations and takes the extremes, so y is mixture-consistent.
If a shift maps u to a function of u, y is closed. If y is a polynomial of degree k in expectations alone, reading
each factor of a monomial from its own sample is unbiased, because the samples are independent.
"""

from collections.abc import Mapping, Sequence

import sympy

from verify.kernel.algebra import Expr, expand, is_zero
from verify.kernel.distribution import Distribution
from verify.kernel.formula import evaluate
from verify.kernel.real import ONE, Real
from verify.kernel.records import record
from verify.kernel.rules import Context, Statement, Witness, about, require
from verify.kernel.verdicts import Finding, proved
from verify.theories.sketches.notation import read_sketch
from verify.theories.sketches.span import spans_blocks
from verify.theories.sketches.statements import Closed, MixtureConsistent, ReparametrisesBlocks, Unbiased, order_bound
from verify.theories.sketches.symbolic import Symbolic, domain, symbol, to_sympy
from verify.theories.sketches.trace import Trace, trace

EXTREMES = ("max", "min")


@record
class Coordinates(Witness, name="coordinates"):
    features: tuple[str, ...]
    """Coordinate u_j is "max", "min", or the expectation of this formula in z."""
    decode: tuple[str, ...]
    """u_j from the sketch y1, y2, ... and the earlier coordinates."""
    encode: tuple[str, ...]
    """y_i from the coordinates."""
    shift: tuple[str, ...] | None = None
    """u_j of r + gZ, from r, g and the coordinates of Z."""

    def check(self, statement: Statement, context: Context) -> Finding:
        claimed = about(statement, MixtureConsistent, Closed, Unbiased, ReparametrisesBlocks)
        traced = trace(read_sketch(claimed.sketch, context.functionals))
        y, u = [Symbolic(formula) for formula in traced.formulas], self.of(traced.dist)
        require(len(self.decode) == len(u), "decode needs one formula a feature.")
        for j, formula in enumerate(self.decode):
            require_identities([formula], named("y", y) | named("u", u[:j]), [u[j]], traced)
        require_identities(self.encode, named("u", u), y, traced)
        if isinstance(claimed, Closed):
            r, g = symbol("r"), symbol("g", positive=True) if claimed.discounted else ONE
            require(self.shift is not None, "closedness needs the formulas of a shift.")
            after = self.of(traced.dist.shift(r, g))
            require_identities(self.shift or (), named("u", u) | {"r": r, "g": g}, after, traced)
            return proved(f"an identity for {traced.scope}, all real rewards" + ", all discounts" * claimed.discounted)
        if not isinstance(claimed, MixtureConsistent):
            degree = self.degree() or 0
            require(degree > 0, "the sketch is not a polynomial in expectations.")
            if isinstance(claimed, Unbiased):
                require(degree <= (order_bound(claimed) or degree), f"the estimator needs {degree} samples.")
            if isinstance(claimed, ReparametrisesBlocks):
                spanned = spans_blocks([to_sympy(x) for x in u], traced, claimed.rates)
                require(spanned, "the coordinates do not span such blocks.")
        return proved(f"an identity for {traced.scope}, all mixtures")

    def of(self, dist: Distribution) -> list[Real]:
        """The coordinates of a distribution."""

        def coordinate(feature: str) -> Real:
            if feature in EXTREMES:
                return dist.max if feature == "max" else dist.min
            return dist.expect(lambda z: evaluate(feature, {"z": z}))

        return [coordinate(feature) for feature in self.features]

    def polynomials(self) -> list[Expr] | None:
        """The sketch as SymPy polynomials in the coordinates, if it is one in expectations alone."""
        u = [symbol(f"u{j}") for j in range(1, max(len(self.features), 1) + 1)]
        with domain():
            formulas = [expand(to_sympy(evaluate(formula, named("u", u)))) for formula in self.encode]
        variables = [x.raw for x in u]
        if set(self.features) & set(EXTREMES) or not all(formula.is_polynomial(*variables) for formula in formulas):
            return None
        return [sympy.Poly(formula, *variables) for formula in formulas]

    def degree(self) -> int | None:
        polynomials = self.polynomials()
        return None if polynomials is None else max(1, *(int(p.total_degree()) for p in polynomials))


def named(letter: str, values: Sequence[Real]) -> dict[str, Real]:
    return {f"{letter}{n}": value for n, value in enumerate(values, 1)}


def require_identities(
    formulas: Sequence[str], inputs: Mapping[str, Real], targets: Sequence[Real], traced: Trace
) -> None:
    """Each formula equals its target, and is defined wherever the sketch is."""
    require(len(formulas) == len(targets), f"there are {len(formulas)} formulas for {len(targets)} values.")
    for formula, target in zip(formulas, targets, strict=True):
        with domain() as conditions:
            value = evaluate(formula, inputs)
        require(conditions <= traced.conditions, f"{formula} may be undefined where the sketch is defined.")
        require(is_zero(to_sympy(value - target)), f"{formula} is not identically what it should be.")
