"""Kernels: a sketch as the expectation of a function of independent draws."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from verify.kernel.algebra import is_zero
from verify.kernel.distribution import Distribution
from verify.kernel.formula import evaluate
from verify.kernel.real import Real
from verify.kernel.records import record
from verify.kernel.rules import Context, Statement, Witness, about, require
from verify.kernel.verdicts import Finding, proved
from verify.theories.sketches.coordinates import named
from verify.theories.sketches.notation import read_sketch
from verify.theories.sketches.statements import Homogeneous, Linear, StatedKernel, order_bound
from verify.theories.sketches.symbolic import domain, to_sympy
from verify.theories.sketches.trace import Expectations, Unknown, trace

MAX_DRAWS = 64


def kernel_mean(formula: str, degree: int, dist: Distribution, draws: Sequence[Real] = ()) -> Real:
    r"""$E h(Z_1, \dots, Z_k)$, one draw at a time."""
    if len(draws) == degree:
        return evaluate(formula, named("z", draws))
    return dist.expect(lambda z: kernel_mean(formula, degree, dist, [*draws, z]))


@record
class Kernel(Witness, name="kernel"):
    kernel: tuple[str, ...]
    degree: Annotated[int, Field(strict=True, ge=1, le=MAX_DRAWS)]

    def check(self, statement: Statement, context: Context) -> Finding:
        claimed = about(statement, Linear, Homogeneous, StatedKernel)
        if isinstance(claimed, StatedKernel):
            require((claimed.kernel, claimed.degree) == (self.kernel, self.degree), "this is another kernel.")
        else:
            require(self.degree <= (order_bound(claimed) or self.degree), f"the kernel has {self.degree} arguments.")
        traced = trace(read_sketch(claimed.sketch, context.functionals))
        require(len(self.kernel) == len(traced.formulas), "the kernel needs one formula a component.")
        dist = Unknown(Expectations())
        for formula, target in zip(self.kernel, traced.formulas, strict=True):
            with domain() as conditions:
                mean = to_sympy(kernel_mean(formula, self.degree, dist))
            require(is_zero(mean - target), f"the expectation of {formula} is not identically the sketch.")
            # A removable singularity does no harm when the statement asks only for some kernel.
            everywhere = not conditions and not dist.expectations.partial
            require(everywhere or not isinstance(claimed, StatedKernel), f"{formula} may be undefined.")
        return proved(f"an identity for {traced.scope}")
