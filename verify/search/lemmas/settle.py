"""What is tried on a lemma: a short hunt, the prover, and then the hunts and the sampling in full."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from verify.answers.figures import Figure
from verify.answers.notes import GaveUp, Searched
from verify.exhibits.model import Exhibit, Note
from verify.kernel.errors import InvalidInput
from verify.kernel.rules import Witness
from verify.kernel.terms.term import subterms
from verify.output.progress import Progress
from verify.reading.lemmas import Read
from verify.search.lemmas.functions import tidied
from verify.search.lemmas.hunt import EVALUATIONS, Extreme, Hunted, hunt, hunt_at, is_moderate
from verify.search.lemmas.listing import FEW, list_cases
from verify.search.lemmas.points import middle
from verify.search.lemmas.proving import WORK, Proving, prove
from verify.search.lemmas.sampling import CASES, Cases, sample
from verify.search.lemmas.scales import hunt_scales, is_scalar
from verify.search.lemmas.scopes import combined, place_of, searched
from verify.theories.lemmas.counterexample import Counterexample
from verify.theories.lemmas.every_case import EveryCase
from verify.theories.lemmas.lemma import Lemma
from verify.theories.lemmas.predicate import Formula
from verify.theories.lemmas.proof import Proof

FIRST_CASES = 12
SHORT = 1 / 8
"""The share of its budget that the hunt has before the prover."""
GLANCE = 1 / 50
"""The share of the exact hunt, once the floats have had theirs. It is there to meet crashes and undefined cases."""
MOST_FOR_STEPS = 4
"""A lemma in many steps has up to so many times the prover's work."""


class _Inquiry:
    """What the searches have found so far. Once there is a counterexample, none of them does anything."""

    def __init__(self, lemma: Lemma, formula: Formula | None, seed: int, progress: Progress) -> None:
        self.lemma, self.formula, self.seed, self.progress = lemma, formula, seed, progress
        self._rounds = 0
        self.listed: Counterexample | EveryCase | None = None
        self.sampled, self.hunts, self.proving = Cases(), list[Hunted](), Proving()

    @property
    def counterexample(self) -> Counterexample | None:
        first = self.listed if isinstance(self.listed, Counterexample) else None
        return next((each.counterexample for each in (self.sampled, *self.hunts) if each.counterexample), first)

    @property
    def example(self) -> dict[str, Any] | None:
        return next((each.example for each in (self.sampled, *self.hunts) if each.example is not None), None)

    def sample(self, cases: int) -> None:
        if not self.counterexample:
            self.sampled = sample(self.lemma, cases, self.seed)

    @property
    def tightness(self) -> Extreme | None:
        ratios = [each.tightness for each in self.hunts if each.tightness]
        return max(ratios, key=lambda ratio: middle(ratio.value), default=None)

    def revisit(self, accepted: Figure) -> None:
        """Go back to where the accepted tightness was reached. The hunt steers by floats, and processors differ."""
        if self.counterexample or not accepted.at or set(accepted.at) != set(self.lemma.strategies):
            return
        if self.tightness and _as_figure(self.tightness) == accepted.value:
            return
        with suppress(InvalidInput):  # the lemma may since take other kinds of arguments
            self.hunts.append(hunt_at(self.lemma, Counterexample(accepted.at).decoded()))

    def reaches(self, accepted: Sequence[Figure]) -> bool:
        """Whether the accepted tightness, if there is one, is still reached where it was."""
        figures = [figure for figure in accepted if figure.name == "tightness"]
        for figure in figures:
            self.revisit(figure)
        return all(self.tightness and _as_figure(self.tightness) == figure.value for figure in figures)

    def hunt(self, evaluations: float, descends: bool = True, sweeps: bool = False) -> None:
        if not self.counterexample:
            known = [self.example, sweeps and self.tightness and self.tightness.arguments]
            starts = [Counterexample(each).decoded() for each in known if each and is_moderate(each)]
            starts, seed = [*self.proving.starts, *starts], self.seed + self._rounds
            progress = self.progress.of("hunting")
            found = hunt(self.lemma, int(evaluations) + 1, seed, starts, progress, descends=descends, sweeps=sweeps)
            self.hunts.append(found)
            self._rounds += 1

    def hunt_scales(self, evaluations: float) -> bool:
        """False if the floats have nothing to search."""
        if self.counterexample or not self.formula:
            return False
        if found := hunt_scales(self.lemma, self.formula, evaluations, self.seed + self._rounds):
            self.hunts.append(found)
        return bool(found)

    def look_briefly(self, cases: int, evaluations: float) -> None:
        """For an early counterexample, and for the case that meets the hypotheses, which a proof needs."""
        # A true lemma about numbers loads neither SciPy nor Hypothesis.
        if is_scalar(self.lemma) and self.hunt_scales(SHORT * evaluations / 2):
            self.hunt(GLANCE * evaluations, descends=False)
        else:
            self.hunt(SHORT * evaluations)  # first, since it tidies a counterexample far sooner than Hypothesis does
        if self.example is None:
            self.sample(min(cases, FIRST_CASES))
        if self.example is None:
            self.hunt_scales(evaluations / 2)  # it solves equations, as those of a recursion

    def list_cases(self, share: float) -> None:
        if not (self.counterexample or self.listed or self.proving.is_whole):
            self.listed = list_cases(self.lemma, share, self.progress.of("running every case"))

    def prove(self, work: float) -> None:
        if not self.counterexample and self.proving == Proving() and self.example is not None:
            discarded = {reason for each in (self.sampled, *self.hunts) for reason in each.discarded}
            example = Counterexample(self.example).decoded()
            if isinstance(self.lemma, Read) and (objection := self.lemma.objection(example)):
                self.proving = Proving(reason=objection)
            else:
                self.proving = prove(self.lemma, self.example, work, self.progress, discarded)


def settle_lemma(
    lemma: Lemma,
    profile: str = "quick",
    seed: int = 0,
    budget: int | None = None,
    seek_proof: bool = True,
    accepted: Sequence[Figure] = (),
    kept_proof: Witness | None = None,
    formula: Formula | None = None,
) -> Iterator[Witness | Searched | GaveUp | Figure | Exhibit]:
    """A budget is the number of sampled cases. The hunt's work grows in proportion, and the prover's as its root."""
    cases = budget or CASES[profile]
    scale = cases / CASES["quick"]
    work, evaluations = WORK * scale**0.5, EVALUATIONS["quick"] * scale
    with Progress(lemma.name) as progress:
        found = _Inquiry(lemma, lemma.formula if isinstance(lemma, Read) else formula, seed, progress)
        work *= min(1 + _steps_in(found.formula) / 4, MOST_FOR_STEPS)
        if not seek_proof or lemma.obstacle:
            found.proving = Proving(reason=lemma.obstacle or "none was sought")
        elif isinstance(kept_proof, Proof):
            found.proving = Proving(kept_proof, reason="")
        elif isinstance(kept_proof, EveryCase):
            found.listed, found.proving = kept_proof, Proving(reason="every case was run")
        if not (found.proving.is_whole and found.reaches(accepted)):
            found.look_briefly(cases, evaluations)
        found.list_cases(FEW * scale)
        found.prove(work * SHORT if found.listed else work)  # an argument tells more than a list of cases
        found.list_cases(scale)
        if not found.proving.is_whole and not (found.listed and seek_proof):
            found.hunt_scales(evaluations)
            found.hunt(evaluations, sweeps=True)
            found.sample(cases)
            found.prove(work)  # if only these have met the hypotheses
        for figure in accepted:
            found.revisit(figure)
    if found.counterexample:
        yield tidied(lemma, found.counterexample)
        return
    is_listed = found.listed and seek_proof and not found.proving.is_whole
    if proof := found.listed if is_listed else found.proving.proof:
        yield proof
    if (reason := found.proving.reason) and not is_listed:
        note = searched(found.sampled, combined(found.hunts))
        unproved = f". {'The rest is unproved' if found.proving.proof else 'No proof'}, since {reason}"
        yield replace(note, text=note.text + unproved) if isinstance(note, Searched) else note
    if (tightest := found.tightness) and (ratio := _as_figure(tightest)) is not None:
        where = place_of(tightest)
        yield Figure("tightness", ratio, 0.02, tightest.arguments)
        yield Note(f"Tightness: the smaller side reached {float(tightest.value):.6g} times the larger, at {where}.")


def _steps_in(formula: Formula | None) -> int:
    """Its assertions and citations, each of which is a proof of its own."""
    parts = subterms(("list", formula.body, *dict(formula.definitions).values())) if formula else ()
    return sum(type(part) is tuple and part[:1] in (("assert",), ("use",)) for part in parts)


def _as_figure(tightest: Extreme) -> float | None:
    return round(float(tightest.value), 6) if abs(middle(tightest.value)) < 10**6 else None
