"""`classify`: the five properties of a sketch."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from verify.answers.decision import Decision
from verify.answers.operators import BellmanOperator, Estimator
from verify.claims.loading import as_paths, context_of
from verify.exhibits.formulas import sample_estimates
from verify.kernel.display import Displayed
from verify.kernel.errors import InvalidInput
from verify.kernel.guard import apart, unverified
from verify.kernel.records import dump
from verify.kernel.rules import Context
from verify.kernel.verdicts import NoTruthValue, Scope, Verdict
from verify.reading.functionals import SketchLike, as_sketch
from verify.search.lemmas.laws import prove_law
from verify.search.sketches.derivation import written
from verify.search.sketches.investigation import Investigation
from verify.theories.sketches.coordinates import Coordinates
from verify.theories.sketches.statements import AboutSketch, Closed, Homogeneous, Linear, MixtureConsistent, Unbiased

PROPERTIES = ("linear", "mixture_consistent", "closed", "homogeneous", "unbiased")


@dataclass(frozen=True)
class Property(NoTruthValue):
    verdict: Verdict
    scope: Scope


@dataclass(frozen=True)
class Homogeneity(Property):
    degree: int | None
    """The least degree, if the one below it is refuted."""


@dataclass(frozen=True)
class Unbiasedness(Property):
    samples: int | None
    """The least number of samples, if the one below it is refuted."""


@dataclass(frozen=True)
class Classification(NoTruthValue, Displayed):
    _ask = 'result.closed.verdict == "proved"'

    sketch: str
    discounted: bool
    _domain: str | None = field(repr=False)
    linear: Property
    mixture_consistent: Property
    closed: Property
    homogeneous: Homogeneity
    unbiased: Unbiasedness
    operator: BellmanOperator | None
    """Present when closedness is proved by formulas."""
    estimator: Estimator | None
    """Present when unbiasedness is proved by formulas."""
    _decisions: dict[str, Decision] = field(repr=False)

    @property
    def domain(self) -> str | None:
        """Where the sketch was seen to be undefined. Verdicts are about the distributions on which it is defined."""
        unverified("what a search saw of a domain")
        return self._domain

    def __repr__(self) -> str:
        verdicts = ", ".join(f"{name} {getattr(self, name).verdict}" for name in PROPERTIES)
        return f"Classification({self.sketch}{', discounted' * self.discounted}: {verdicts})"

    def to_json(self) -> dict[str, Any]:
        properties = {name: {**vars(p := getattr(self, name)), "scope": dump(p.scope)} for name in PROPERTIES}
        properties["closed"]["operator"] = self.operator and str(self.operator).splitlines()
        properties["unbiased"]["estimator"] = self.estimator and str(self.estimator).splitlines()
        return {"format": 1, "sketch": self.sketch, "discounted": self.discounted, "domain": self.domain, **properties}


def classify(
    sketch: SketchLike,
    discounted: bool = False,
    *,
    load: str | Path | Sequence[str | Path] = (),
    budget: int | None = None,
    seed: int = 0,
) -> Classification:
    """Decide whether a sketch is linear, mixture-consistent, closed, homogeneous and unbiased.

    `sketch` is notation, a functional, or a list of both. `budget` bounds the evaluations of each search.
    """
    if isinstance(discounted, str) or callable(discounted):
        raise InvalidInput('a sketch is one argument, as in classify("mean, variance", discounted=True).')
    parsed = as_sketch(sketch, context_of([], as_paths(load)).functionals)
    text, context = str(parsed), Context(parsed.own)
    study = apart(lambda: Investigation(text, context, seed, budget, prove_law))

    def ask(statement: AboutSketch) -> Decision:
        return apart(lambda: study.decide(statement).about(statement, context))

    def least(name: str, kind: type[Homogeneous] | type[Unbiased]) -> int | None:
        """The least degree or number of samples: it holds there, and is refuted just below."""
        if not decisions[name].holds:
            return None
        order = apart(lambda: study.apparent_degree) or 0
        steps = {f"{name}.{n}": ask(kind(text, k)) for n, k in (("least", order), ("below", order - 1)) if k > 0}
        decisions.update(steps)
        verdicts = [step.finding.verdict for step in steps.values()]
        if steps and steps[f"{name}.least"].holds and verdicts[1:] in ([], [Verdict.REFUTED]):
            return order
        unverified("a least order that was not found")
        return None

    statements = (
        Linear(text),
        MixtureConsistent(text),
        Closed(text, bool(discounted)),
        Homogeneous(text),
        Unbiased(text),
    )
    decisions = {name: ask(statement) for name, statement in zip(PROPERTIES, statements, strict=True)}
    found = [(decision.finding.verdict, decision.finding.scope) for decision in decisions.values()]
    closure, estimate = (_proof(decisions[name]) for name in ("closed", "unbiased"))
    degree, samples = least("homogeneous", Homogeneous), least("unbiased", Unbiased)
    if any(decision.witness is None for decision in decisions.values()):
        unverified("a classification that is not certified in full")
    undefined = study.subject.undefined_on
    return Classification(
        text,
        bool(discounted),
        f"undefined on some distributions, such as {undefined[0]}" if undefined else None,
        Property(*found[0]),
        Property(*found[1]),
        Property(*found[2]),
        Homogeneity(*found[3], degree),
        Unbiasedness(*found[4], samples),
        BellmanOperator(closure, bool(discounted)) if closure else None,
        _estimator(estimate) if estimate else None,
        decisions,
    )


def _estimator(proof: Coordinates) -> Estimator:
    return Estimator(proof, proof.degree() or 1, tuple(map(written, sample_estimates(proof, "u{}[{}]"))))


def _proof(decision: Decision) -> Coordinates | None:
    return decision.witness if isinstance(decision.witness, Coordinates) else None
