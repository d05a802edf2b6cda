"""Deciding the properties of one sketch: try for a proof, then for a counterexample, then say what was tried."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cache, cached_property

from verify.answers.decision import Decision
from verify.kernel.errors import InvalidCertificate, Undecided
from verify.kernel.rules import Context, Witness
from verify.kernel.verdicts import Finding, Scope, Verdict, supported
from verify.search.sketches.collisions import Hunt, Hunter, mixes, shifts
from verify.search.sketches.derivation import derive_coordinates, derive_kernel, derive_shift
from verify.search.sketches.lines import find_difference, find_non_polynomial_line
from verify.search.sketches.subject import Subject
from verify.theories.lemmas.laws import LawName, Laws, SketchLaw
from verify.theories.lemmas.proof import Proof
from verify.theories.sketches import statements as says
from verify.theories.sketches.coordinates import Coordinates
from verify.theories.sketches.kernels import Kernel
from verify.theories.sketches.notation import read_sketch
from verify.theories.sketches.span import Inspection
from verify.theories.sketches.trace import Trace, trace

MAX_DEGREE_TRIED = 10

LawProver = Callable[[SketchLaw, Context, int | None], tuple[Proof | None, str]]
"""The caller hands it in, as the searches for lemmas build on those for sketches."""


def no_prover(*_: object) -> tuple[None, str]:
    return None, ""


class Investigation:
    def __init__(
        self, text: str, context: Context, seed: int = 0, budget: int | None = None, prove_law: LawProver = no_prover
    ) -> None:
        self.text, self.context = text, context
        self.subject = Subject(read_sketch(text, context.functionals), budget)
        self.no_proof = "no formula was found"
        self._hunter = Hunter(self.subject, seed)
        self._shift_hunt = cache(lambda discounted: self._hunter.hunt(shifts(Fraction(1, 2 if discounted else 1))))
        self._law = cache(lambda name: prove_law(SketchLaw(text, name), context, budget))
        self.decide = cache(self._first_accepted)

    @cached_property
    def traced(self) -> Trace | None:
        try:
            return trace(self.subject.sketch)
        except Undecided as reason:
            self.no_proof = f"no proof, since {reason}"
            return None

    @cached_property
    def kernel(self) -> Kernel | None:
        with suppress(ArithmeticError, ValueError):
            return derive_kernel(self.traced) if self.traced else None
        return None

    @cached_property
    def coordinates(self) -> Coordinates | None:
        with suppress(ArithmeticError, ValueError):
            return derive_coordinates(self.traced) if self.traced else None
        return None

    def _first_accepted(self, statement: says.AboutSketch) -> Decision:
        for witness in filter(None, self._witnesses(statement)):
            with suppress(InvalidCertificate):
                return Decision(statement, witness, self.context)
        return Decision(statement, self._short_of_proof(statement), self.context)

    def _witnesses(self, statement: says.AboutSketch) -> Iterator[Witness | None]:
        """Lazily, so that a search runs only if everything before it has failed."""
        match statement:
            case says.Linear():
                yield self.kernel
                yield find_difference(self.subject, 2)[0]
                yield self._by_laws("averaging")
            case says.MixtureConsistent():
                yield self.coordinates
                yield self._by_laws("averaging") if self._mixing == "averaging" else None
                yield self._mixture_hunt.collision
                yield self._by_laws(self._mixing)
            case says.Closed(discounted=discounted):
                if self.traced and self.coordinates:
                    yield derive_shift(self.traced, self.coordinates, discounted)
                yield self.decide(says.MixtureConsistent(self.text)).witness
                yield self._shift_hunt(discounted).collision
                yield self._by_laws(self._mixing, _shifting(discounted))
            case says.Homogeneous(degree=degree):
                yield self.kernel
                yield find_difference(self.subject, degree + 1)[0] if isinstance(degree, int) else None
                yield None if self.kernel else self._curved_line
                yield self.decide(says.Linear(self.text)).witness
            case says.Unbiased(samples=samples):
                yield self.coordinates
                yield self.decide(says.Homogeneous(self.text, samples)).witness
                yield self.decide(says.MixtureConsistent(self.text)).witness
                yield self._by_laws("mixing", kernel=self.kernel) if self.kernel else None
            case says.SpansBlocks():
                yield Inspection()
                yield self.decide(says.Linear(self.text)).witness
            case says.ReparametrisesBlocks():
                yield self.coordinates
            case says.QuantileWithCompanions():
                yield Inspection()

    def _by_laws(self, *names: LawName, kernel: Kernel | None = None) -> Laws | None:
        proofs = {name: proof for name in names if (proof := self._law(name)[0])}
        return Laws(proofs, kernel) if len(proofs) == len(names) else None

    @cached_property
    def _mixing(self) -> LawName:
        """The law to try for mixtures. A sketch that seems linear has the stronger, whose proof is the shorter."""
        return "averaging" if not self.kernel and self.decide(says.Linear(self.text)).holds else "mixing"

    def _unproved(self, law: LawName | None) -> str:
        return "; ".join(filter(None, [law and self._law(law)[1], self.no_proof]))

    def _short_of_proof(self, statement: says.AboutSketch) -> Finding:
        match statement:
            case says.Linear():
                return self._on_lines(1)
            case says.Homogeneous(degree=int(degree)):
                return self._on_lines(degree)
            case says.Homogeneous():
                if self.apparent_degree:
                    return self._on_lines(self.apparent_degree)
                return _inconclusive(
                    f"no degree up to {MAX_DEGREE_TRIED} was found to fit, and none above is ruled out"
                )
            case says.MixtureConsistent():
                return self._on_twins(self._mixture_hunt, "mixing", self._mixing)
            case says.Closed(discounted=discounted):
                shifting = self._on_twins(self._shift_hunt(discounted), "shifts", _shifting(discounted))
                return _both(self.decide(says.MixtureConsistent(self.text)).finding, shifting)
            case says.Unbiased(samples=samples):
                parts = (says.MixtureConsistent(self.text), says.Homogeneous(self.text, samples))
                return _both(*(self.decide(part).finding for part in parts))
        return _inconclusive(f"neither a proof nor a counterexample was found that {statement}")

    def _on_lines(self, degree: int) -> Finding:
        witness, lines = find_difference(self.subject, degree + 1)
        if witness or not lines:
            return _inconclusive("no line of mixtures could be evaluated and checked within the budget")
        unproved = self._unproved("averaging" if degree == 1 else None)
        return supported(f"differences of order {degree + 1} vanish on {lines} lines; {unproved}", lines=lines)

    def _on_twins(self, hunt: Hunt, moves: str, law: LawName) -> Finding:
        if hunt.collision:
            return _inconclusive("an apparent collision did not pass the checker")
        if self._law(law)[0]:
            return supported(f"it is proved that {SketchLaw(self.text, law)}, where the sketch is defined")
        if not hunt.twins:
            return _inconclusive(f"no twins were found in {self.subject.budget.units} evaluations; {self.no_proof}")
        return supported(
            f"{hunt.twins} distinct twins stay twins under {moves}; {self._unproved(law)}", twins=hunt.twins
        )

    @cached_property
    def apparent_degree(self) -> int | None:
        if self.kernel:
            return self.kernel.degree
        return next((k for k in range(1, MAX_DEGREE_TRIED + 1) if not find_difference(self.subject, k + 1)[0]), None)

    @cached_property
    def _curved_line(self) -> Witness | None:
        return find_non_polynomial_line(self.subject)

    @cached_property
    def _mixture_hunt(self) -> Hunt:
        return self._hunter.hunt(mixes)


def _shifting(discounted: bool) -> LawName:
    return "discounting" if discounted else "shifting"


def _inconclusive(reason: str) -> Finding:
    return Finding(Verdict.INCONCLUSIVE, Scope(reason))


def _both(*findings: Finding) -> Finding:
    """Evidence for two halves of a property is only as good as the weaker, and never a proof."""
    if unsettled := [f for f in findings if f.verdict not in (Verdict.PROVED, Verdict.SUPPORTED)]:
        return _inconclusive(unsettled[0].scope.text)
    searched = [f.scope for f in findings if f.verdict == Verdict.SUPPORTED] or [f.scope for f in findings]
    clauses = [clause for scope in searched for clause in scope.text.split("; ")]
    text = "; ".join(reversed(dict.fromkeys(reversed(clauses))))
    return supported(text, **{name: size for scope in searched for name, size in scope.figures.items()})
