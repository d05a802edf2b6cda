"""A stated kernel. The rule `kernel` proves it, and a counterexample to its lemma refutes it."""

from verify.kernel.distribution import Distribution
from verify.kernel.real import Real
from verify.kernel.records import record
from verify.kernel.rules import Context, require
from verify.theories.lemmas.lemma import AboutLemma, Lemma
from verify.theories.lemmas.spaces import Distributions
from verify.theories.sketches.kernels import kernel_mean
from verify.theories.sketches.notation import read_sketch
from verify.theories.sketches.statements import StatedKernel

MAX_TUPLES = 100_000


@record
class HasKernel(StatedKernel, AboutLemma, name="has_kernel"):
    """The sketch is the expectation of these formulas in the independent draws z1, z2, ..."""

    def sides(self, context: Context, Z: Distribution) -> tuple[tuple[Real, ...], tuple[Real, ...]]:
        """The sketch, and the kernel's expectation."""
        require(len(Z.atoms) ** self.degree <= MAX_TUPLES, f"more than {MAX_TUPLES} tuples of draws.")
        truth = read_sketch(self.sketch, context.functionals)(Z)
        require(len(truth) == len(self.kernel), "the kernel needs one formula a component.")
        return truth, tuple(kernel_mean(formula, self.degree, Z) for formula in self.kernel)

    def lemma(self, context: Context) -> Lemma:
        def kernel_has_the_sketch_as_its_mean(Z: Distribution) -> bool:
            truth, mean = self.sides(context, Z)
            return truth == mean

        return Lemma(kernel_has_the_sketch_as_its_mean, {"Z": Distributions(None, None, None)})
