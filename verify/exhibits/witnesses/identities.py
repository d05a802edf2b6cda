"""Proved formulas, and the small examples that refute printed ones."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from verify.exhibits.explain import explain, explain_case
from verify.exhibits.formulas import backup_lines, coordinate_lines, latex, sample_estimates, typeset
from verify.exhibits.model import Exhibit, Formula, Note, Plot, Series, Table
from verify.exhibits.numbers import cdf_plot
from verify.kernel.distribution import Distribution
from verify.kernel.real import Real
from verify.kernel.rules import Context, Statement, about
from verify.theories.identities.estimators import EstimatorIdentity, HasEstimator
from verify.theories.identities.kernels import HasKernel
from verify.theories.identities.operators import HasExtremeOperator
from verify.theories.sketches.coordinates import Coordinates
from verify.theories.sketches.kernels import Kernel
from verify.theories.sketches.statements import AboutSketch, Unbiased

LINES_SHOWN = 6


def _formula(title: str, lines: list[str]) -> Formula:
    return Formula(title, tuple(lines[:LINES_SHOWN] + [r"\vdots"] * (len(lines) > LINES_SHOWN)))


@explain.register
def _coordinates(witness: Coordinates, statement: Statement, context: Context) -> list[Exhibit]:
    sketch = about(statement, AboutSketch).sketch
    exhibits: list[Exhibit] = [_formula(f"Coordinates u, from the sketch y = ({sketch})", [*coordinate_lines(witness)])]
    if isinstance(statement, Unbiased):
        estimates = sample_estimates(witness, "u_{}__({})")
        lines = [rf"\hat y_{{{i}}} = {latex(estimate)}" for i, estimate in enumerate(estimates, 1)]
        return [*exhibits, _formula("The estimator, to be averaged over all orders of the samples (1), (2), …", lines)]
    if witness.shift:
        exhibits.append(_formula("The backup; on the right, r and u belong to the successor", [*backup_lines(witness)]))
    lines = [f"y_{{{i}}} = {typeset(formula)}" for i, formula in enumerate(witness.encode, 1)]
    return [*exhibits, _formula("The sketch, from the coordinates", lines)]


@explain.register
def _kernel(witness: Kernel, statement: Statement, context: Context) -> list[Exhibit]:
    lines = [f"h_{{{i}}} = {typeset(formula)}" for i, formula in enumerate(witness.kernel, 1)]
    return [_formula(f"A kernel of degree {witness.degree}, whose expectation is the sketch", lines)]


@explain_case.register
def _wrong_kernel(claimed: HasKernel, arguments: dict[str, Any], context: Context) -> list[Exhibit]:
    dist = arguments["Z"]
    row = (str(dist), *map(_tupled, claimed.sides(context, dist)))
    return [
        Table("The counterexample", ("distribution", claimed.sketch, "expectation of the kernel"), (row,)),
        cdf_plot("The distribution", {"Z": dist}),
    ]


@explain_case.register
def _bias(claimed: HasEstimator, arguments: dict[str, Any], context: Context) -> list[Exhibit]:
    samples, successors = int(arguments["k"]), arguments["successors"]
    sizes = [k for k in range(claimed.fewest, claimed.fewest + 6) if claimed.is_small(k, successors)]
    sides = {}
    for k in sorted({*sizes, samples}):
        with suppress(ArithmeticError):  # the estimator may be undefined at another size
            sides[k] = claimed.sides(context, k, successors)
    truth, mean = sides[samples]
    wrong = next(i for i in range(len(truth)) if truth[i] != mean[i])
    x = tuple(map(float, sides))
    series = (
        Series("mean estimate", x, tuple(float(mean[wrong]) for _, mean in sides.values()), "points"),
        Series("truth", x, (float(truth[wrong]),) * len(x), "dashed"),
    )
    return [
        Note("The successors are " + " and ".join(f"{d} with probability {p}" for p, d in successors) + "."),
        Table(
            "Exact expectations, over all tuples of samples",
            ("samples k", f"({claimed.sketch})", "mean estimate"),
            tuple((str(k), *map(_tupled, pair)) for k, pair in sides.items()),
        ),
        Plot("The bias", "samples k", f"component {wrong + 1}", series),
    ]


@explain.register
def _estimator(witness: EstimatorIdentity, statement: Statement, context: Context) -> list[Exhibit]:
    formulas = about(statement, HasEstimator).estimator
    return [
        Table(
            "The estimator; E[…] averages over the k samples",
            ("component", "formula"),
            tuple((str(n), f) for n, f in enumerate(formulas, 1)),
        ),
        Note("The checker expands its expectation with k as a symbol, and finds the sketch of the mixture."),
    ]


@explain_case.register
def _wrong_operator(claimed: HasExtremeOperator, arguments: dict[str, Any], context: Context) -> list[Exhibit]:
    successors = arguments["successors"]
    truth, answer = claimed.sides(context, successors)
    backed_up = Distribution.mixture((chance, dist.shift(r)) for chance, r, dist in successors)
    rows = tuple(tuple(map(str, successor)) for successor in successors)
    return [
        Table("The successors", ("probability", "reward", "return"), rows),
        Note(f"The backup is {backed_up}. Its sketch is {truth}, and the operator gives {answer}."),
    ]


def _tupled(values: Sequence[Real]) -> str:
    return str(values[0]) if len(values) == 1 else f"({', '.join(map(str, values))})"
