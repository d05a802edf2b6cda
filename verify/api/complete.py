"""`complete`: SFBC for an MDP and a class, and the DistBC error of a class of distributions."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Unpack

from verify.answers.decision import Decision
from verify.api.budgets import require_budget
from verify.formats.classes import ClassSource, load_any_class
from verify.formats.families import grid_moments
from verify.formats.mdps import Reading, Source, load_mdp
from verify.kernel.display import Displayed
from verify.kernel.guard import apart, unverified
from verify.kernel.records import dump, load
from verify.kernel.verdicts import NoTruthValue, Scope, Verdict
from verify.search.classes.completeness import decide
from verify.theories.classes.classes import require_outputs
from verify.theories.classes.completeness import Escape
from verify.theories.classes.distbc import Measured, distbc_error
from verify.theories.classes.laws import Categorical, FiniteLaws, LawClass
from verify.theories.classes.statements import Complete, DistBCError
from verify.theories.mdps.model.mdp import require_episodic


@dataclass(frozen=True)
class CompletenessResult(NoTruthValue, Displayed):
    moments: int
    verdict: Verdict
    scope: Scope
    residual: Fraction | None
    """0 if proved. If refuted, a certified bound from below on every function's largest absolute error."""
    step: int | None
    next_step: dict[str, Any] | None
    """If refuted, what each state is assigned: a distribution, or with `all_maps` a sketch."""
    distbc_error: Fraction | None
    distbc_scope: Scope | None
    notes: tuple[str, ...]
    """What the reader of the MDP repaired or assumed."""
    _decisions: dict[str, Decision] = field(repr=False)

    def __repr__(self) -> str:
        return f"CompletenessResult({self.verdict}; {self.scope.text})"

    def to_json(self) -> dict[str, Any]:
        return {
            "format": 1,
            "moments": self.moments,
            "verdict": self.verdict,
            "scope": dump(self.scope),
            "residual": None if self.residual is None else str(self.residual),
            "step": self.step,
            "next_step": self.next_step,
            "distbc": self.distbc_scope and {"error": str(self.distbc_error), "scope": dump(self.distbc_scope)},
            "notes": list(self.notes),
        }


def complete(
    mdp: Source,
    function_class: ClassSource,
    moments: int | None = None,
    *,
    all_maps: bool = False,
    budget: int | None = None,
    seed: int = 0,
    **reading: Unpack[Reading],
) -> CompletenessResult:
    """Decide whether a class holds the first `moments` moments of every backup. By default, as many as its outputs.

    A class with one output is used for each moment. A class of distributions is judged by its moments, two by
    default, and its DistBC error is measured too. `all_maps` lets the next step be any map into [0, H]^N.
    """
    require_budget(budget)
    model = require_episodic(load_mdp(mdp, **reading), "completeness")
    loaded = load_any_class(function_class, model)
    measured, error = None, None
    if isinstance(loaded, LawClass):
        moments = require_outputs(2 if moments is None else moments)
        error, _ = distbc_error(model, loaded)
        measured = Decision(DistBCError(model, loaded, error), Measured())
        if isinstance(loaded, Categorical):
            loaded = grid_moments(loaded, len(model.pairs()), model.horizon, moments)
        else:
            assert isinstance(loaded, FiniteLaws)
            loaded = loaded.image(model.horizon, moments)
    moments = loaded.shape[1] if moments is None else moments
    over = "maps" if all_maps else "distributions"
    claimed = load(Complete, {"mdp": model, "function_class": loaded.with_outputs(moments), "over": over})
    found = apart(lambda: decide(claimed, budget, seed).about(claimed))
    if found.witness is None:
        unverified("a completeness that is not decided")
    step, following, residual = None, None, Fraction(0) if found.finding.verdict == Verdict.PROVED else None
    if isinstance(found.witness, Escape):
        written = dump(found.witness)
        step, residual = found.witness.step, found.witness.residual(claimed)
        following = dict(zip(model.states, written["distributions"] or written["sketches"], strict=True))
    return CompletenessResult(
        moments,
        found.finding.verdict,
        found.finding.scope,
        residual,
        step,
        following,
        error,
        measured.finding.scope if measured is not None else None,
        model.notes,
        {"sfbc": found} | ({"distbc": measured} if measured is not None else {}),
    )
