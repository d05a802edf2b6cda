r"""Properties of a sketch $\psi$, from proofs of the laws that it obeys under mixing and shifts.

If twins stay twins under mixing, a mixture's components can be swapped for twins one at a time, so its sketch is a
function of theirs. With a kernel of degree k too, $E h(Z_1, \dots, Z_k)$ over k different components is by polarisation
a combination of the sketches of their mixtures, and it is an unbiased estimator.
"""

from dataclasses import dataclass
from typing import Any, Literal

from verify.kernel.distribution import Distribution
from verify.kernel.real import Real
from verify.kernel.records import record
from verify.kernel.rules import Context, Statement, Witness, about, require
from verify.kernel.verdicts import Finding, Verdict, proved
from verify.theories.lemmas.lemma import AboutLemma, Lemma, assume
from verify.theories.lemmas.proof import Proof
from verify.theories.lemmas.spaces import Distributions, Levels, Rationals, Space
from verify.theories.sketches.kernels import Kernel
from verify.theories.sketches.notation import obstacle_in, read_sketch
from verify.theories.sketches.statements import Closed, Homogeneous, Linear, MixtureConsistent, Unbiased

LawName = Literal["averaging", "mixing", "shifting", "discounting"]
WORDS = {
    "averaging": "the sketch of a mixture is the mixture of the sketches",
    "mixing": "twins stay twins under mixing",
    "shifting": "twins stay twins under shifts",
    "discounting": "twins stay twins under discounted shifts",
}


@dataclass(frozen=True)
class SketchLaw(AboutLemma):
    sketch: str
    law: LawName

    def lemma(self, context: Context) -> Lemma:
        psi = read_sketch(self.sketch, context.functionals)

        def averaging(p: Distribution, q: Distribution, w: Real) -> bool:
            return psi(p.towards(q, w)) == tuple((1 - w) * a + w * b for a, b in zip(psi(p), psi(q), strict=True))

        def mixing(p: Distribution, q: Distribution, other: Distribution, w: Real) -> bool:
            assume(psi(p) == psi(q))
            return psi(p.towards(other, w)) == psi(q.towards(other, w))

        def shifting(p: Distribution, q: Distribution, r: Real, g: Real | int = 1) -> bool:
            assume(psi(p) == psi(q))
            return psi(p.shift(r, g)) == psi(q.shift(r, g))

        dist, level, number = Distributions(None, None, None), Levels(), Rationals(None, None)
        laws: dict[str, tuple[Any, dict[str, Space]]] = {
            "averaging": (averaging, {"w": level}),
            "mixing": (mixing, {"other": dist, "w": level}),
            "shifting": (shifting, {"r": number}),
            "discounting": (shifting, {"r": number, "g": level}),
        }
        function, others = laws[self.law]
        return Lemma(function, {"p": dist, "q": dist, **others}, obstacle=obstacle_in(psi.own))

    def __str__(self) -> str:
        return WORDS[self.law]


@record
class Laws(Witness, name="sketch_laws"):
    proofs: dict[LawName, Proof]
    kernel: Kernel | None = None

    def check(self, statement: Statement, context: Context) -> Finding:
        claimed = about(statement, Linear, Homogeneous, MixtureConsistent, Closed, Unbiased)
        needed = {"averaging"}
        if "averaging" not in self.proofs and not isinstance(claimed, Linear | Homogeneous):
            needed = {"mixing"}
        if isinstance(claimed, Closed):
            needed.add("discounting" if claimed.discounted else "shifting")
        require(set(self.proofs) == needed, f"it needs proofs of exactly these laws: {', '.join(sorted(needed))}.")
        polarised = isinstance(claimed, Unbiased) and "mixing" in needed
        require(polarised == (self.kernel is not None), "a kernel goes with unbiasedness by mixing, and only that.")
        if self.kernel and isinstance(claimed, Unbiased):
            self.kernel.check(Homogeneous(claimed.sketch, claimed.samples), context)
        for law, proof in self.proofs.items():
            found = proof.check(SketchLaw(claimed.sketch, law), context)
            require(found.verdict == Verdict.PROVED, f"that {WORDS[law]} is proved only in part.")
            # The argument passes through other mixtures than the one in question.
            require("end undefined" not in proof.steps, "the sketch may be undefined on some distributions.")
        kernel = [f"it has a kernel of degree {self.kernel.degree}"] if self.kernel else []
        return proved(f"for all distributions, {', and '.join([*map(WORDS.__getitem__, self.proofs), *kernel])}")
