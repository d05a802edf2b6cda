"""What is tried on a lemma: a short hunt, a few cases, the prover, and then the first two in full."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from verify.answers.figures import Figure
from verify.exhibits.model import Exhibit, Note
from verify.kernel.errors import InvalidInput
from verify.kernel.notes import GaveUp, Searched
from verify.kernel.rules import Witness
from verify.output.progress import Progress
from verify.search.lemmas.hunt import EVALUATIONS, Extreme, Hunted, hunt, hunt_at
from verify.search.lemmas.proving import WORK, Proving, prove
from verify.search.lemmas.sampling import CASES, Cases, sample
from verify.search.lemmas.scopes import searched
from verify.theories.lemmas.arguments import decode
from verify.theories.lemmas.counterexample import Counterexample
from verify.theories.lemmas.lemma import Lemma
from verify.theories.lemmas.proof import Proof

FIRST_CASES = 12
SHORT = 1 / 8
"""The share of its budget that the hunt has before the prover."""


class _Inquiry:
    """What the searches have found so far. Once there is a counterexample, none of them does anything."""

    def __init__(self, lemma: Lemma, seed: int, progress: Progress) -> None:
        self.lemma, self.seed, self.progress = lemma, seed, progress
        self.sampled, self.hunts, self.proving = Cases(), list[Hunted](), Proving()

    @property
    def counterexample(self) -> Counterexample | None:
        return next((each.counterexample for each in (self.sampled, *self.hunts) if each.counterexample), None)

    @property
    def example(self) -> dict[str, Any] | None:
        return next((each.example for each in (self.sampled, *self.hunts) if each.example is not None), None)

    def sample(self, cases: int) -> None:
        if not self.counterexample:
            self.sampled = sample(self.lemma, cases, self.seed)

    @property
    def tightness(self) -> Extreme | None:
        ratios = [each.tightness for each in self.hunts if each.tightness]
        return max(ratios, key=lambda ratio: float(ratio.value), default=None)

    def revisit(self, accepted: Figure) -> None:
        """Go back to where the accepted tightness was reached. The hunt steers by floats, and processors differ."""
        if self.counterexample or not accepted.at or set(accepted.at) != set(self.lemma.strategies):
            return
        if self.tightness and _as_figure(self.tightness) == accepted.value:
            return
        with suppress(InvalidInput):  # the lemma may since take other kinds of arguments
            self.hunts.append(hunt_at(self.lemma, Counterexample(accepted.at).decoded()))

    def hunt(self, evaluations: float) -> None:
        if not self.counterexample:
            starts = [*self.proving.starts, *([Counterexample(self.example).decoded()] if self.example else [])]
            seed, progress = self.seed + len(self.hunts), self.progress.of("hunting")
            self.hunts.append(hunt(self.lemma, int(evaluations) + 1, seed, starts, progress))

    def prove(self, work: float) -> None:
        if not self.counterexample and self.proving == Proving() and self.example is not None:
            discarded = {reason for each in (self.sampled, *self.hunts) for reason in each.discarded}
            self.proving = prove(self.lemma, self.example, work, self.progress, discarded)


def settle_lemma(
    lemma: Lemma,
    profile: str = "quick",
    seed: int = 0,
    budget: int | None = None,
    seek_proof: bool = True,
    accepted: Sequence[Figure] = (),
    kept_proof: Witness | None = None,
) -> Iterator[Witness | Searched | GaveUp | Figure | Exhibit]:
    """A budget is the number of sampled cases. The hunt's work grows in proportion, and the prover's as its root."""
    cases = budget or CASES[profile]
    scale = cases / CASES["quick"]
    work, evaluations = WORK * scale**0.5, EVALUATIONS["quick"] * scale
    with Progress(lemma.name) as progress:
        found = _Inquiry(lemma, seed, progress)
        if not seek_proof or lemma.obstacle:
            found.proving = Proving(reason=lemma.obstacle or "none was sought")
        elif isinstance(kept_proof, Proof):
            found.proving = Proving(kept_proof, reason="")
        found.hunt(SHORT * evaluations)  # first, since it tidies a counterexample far sooner than Hypothesis does
        found.sample(min(cases, FIRST_CASES))
        found.prove(work)
        if not found.proving.is_whole:
            found.hunt(evaluations)
            found.sample(cases)
            found.prove(work)  # if only these have met the hypotheses
        for figure in accepted:
            found.revisit(figure)
    if found.counterexample:
        yield found.counterexample
        return
    if found.proving.proof:
        yield found.proving.proof
    if reason := found.proving.reason:
        note = searched(found.sampled, found.hunts[1])
        unproved = f". {'The rest is unproved' if found.proving.proof else 'No proof'}, since {reason}"
        yield replace(note, text=note.text + unproved) if isinstance(note, Searched) else note
    if (tightest := found.tightness) and (ratio := _as_figure(tightest)) is not None:
        where = ", ".join(f"{name} = {decode(x)}" for name, x in tightest.arguments.items())
        yield Figure("tightness", ratio, 0.02, tightest.arguments)
        yield Note(f"Tightness: the smaller side reached {float(tightest.value):.6g} times the larger, at {where}.")


def _as_figure(tightest: Extreme) -> float | None:
    return round(float(tightest.value), 6) if abs(tightest.value) < 10**6 else None
