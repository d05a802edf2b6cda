"""A stated Bellman operator that takes the greatest or the least value over the successors."""

from typing import Annotated, Literal

from pydantic import Field

from verify.kernel.distribution import Distribution
from verify.kernel.real import ZERO, Real, total
from verify.kernel.records import record
from verify.kernel.rules import Context, require
from verify.theories.lemmas.lemma import AboutLemma, Lemma, assume
from verify.theories.lemmas.spaces import Distributions, Rationals
from verify.theories.lemmas.structures import Lists, Tuples
from verify.theories.sketches.notation import read_sketch
from verify.theories.sketches.statements import AboutSketch

Successors = list[tuple[Real, Real, Distribution]]
"""The probability, the reward and the return of each."""


@record
class HasExtremeOperator(AboutSketch, AboutLemma, name="has_extreme_operator"):
    """The sketch of a backup is the `pick` over the successors of reward + sketch, up to the stated size."""

    pick: Literal["max", "min"]
    successors: Annotated[int, Field(strict=True, ge=1, le=4)] = 3
    atoms: Annotated[int, Field(strict=True, ge=1, le=4)] = 2
    over: Literal["possible", "all"] = "possible"
    """Whether successors of probability 0 are left out."""

    def sides(self, context: Context, successors: Successors) -> tuple[Real, Real]:
        """The sketch of the backup, and what the operator says that it is."""
        psi = read_sketch(self.sketch, context.functionals)
        truth = psi(Distribution.mixture((chance, dist.shift(r)) for chance, r, dist in successors))
        require(len(truth) == 1, "the operator is for a sketch of one component.")
        counted = [r + psi(dist)[0] for chance, r, dist in successors if self.over == "all" or chance > 0]
        return truth[0], (max if self.pick == "max" else min)(counted)

    def lemma(self, context: Context) -> Lemma:
        def operator_gives_the_backup(successors: Successors) -> bool:
            assume(total(chance for chance, _, _ in successors) == 1)
            truth, answer = self.sides(context, successors)
            return truth == answer

        successor = Tuples((Rationals(ZERO, None), Rationals(None, None), Distributions(None, None, self.atoms)))
        successors = Lists(successor, 1, self.successors)
        return Lemma(operator_gives_the_backup, {"successors": successors})

    def __str__(self) -> str:
        return f"({self.sketch}) backs up by the {self.pick} of reward + sketch over {self.over} successors"
