"""Lemmas of format 1. Their certificates hold no formula, and number their symbols and hypotheses."""

import inspect
import json
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from verify.kernel.checker import examine
from verify.kernel.errors import InvalidCertificate
from verify.kernel.records import dump, load
from verify.kernel.rules import Context, require
from verify.kernel.terms.arithmetic import COMPARISONS
from verify.kernel.terms.term import Term
from verify.theories.lemmas.domains import DOMAINS, distributions
from verify.theories.lemmas.inequality import LAW, Inequality, conditions
from verify.theories.lemmas.lemma import AboutLemma, Lemma, assume
from verify.theories.lemmas.predicate import Formula
from verify.theories.lemmas.proof import Proof
from verify.theories.sketches.notation import Statistics

_RANGE = {"low": -10, "high": 10}
_DEFAULTS: dict[str, dict[str, Term]] = {
    "integers": {"low": 0, "high": 10},
    "rationals": _RANGE,
    "distributions": {**_RANGE, "max_atoms": 4},
    "mixtures": {"max_components": 3, "components": ("distributions", -10, 10, 4)},
    "mdps": {"max_states": 3, "max_actions": 2, "max_horizon": 3, "low": 0, "high": 1},
    "lists": {"min_size": 1, "max_size": 3},
    "grids": {**_RANGE, "max_points": 3},
    "dynamics": {"states": 2, "actions": 2, "low": 0, "high": 1},
    "policies": {"states": 2, "actions": 2},
    "tables": {"states": 2},
    "sample_spaces": {"max_outcomes": 3},
    "variables": _RANGE,
}
"""What an omitted bound meant."""
_THEOREMS = Path(__file__).parents[2] / "theorems", Path(__file__).parents[1] / "theorems"


def released_formula(claim: str, context: Context) -> dict[str, Any] | None:
    """The claim's formula, under the bounds of format 1. Those of our catalogues are kept, as they may be restated."""
    written = getattr(context.lemmas.get(claim), "written", None)
    if written is None or any(Path(written.source.file).is_relative_to(folder) for folder in _THEOREMS):
        return _catalogues().get(claim)
    formula = written.formula(restate=_with_old_bounds)
    return formula and dump(formula)


def with_names(proof: dict[str, Any], statement: AboutLemma, context: Context) -> dict[str, Any]:
    """The same proof, with its symbols and hypotheses named. Its steps are checked as they are replayed."""
    from verify.search.lemmas.naming import named

    old = load(Proof, {key: value for key, value in proof.items() if key != "rule"})
    lemma = statement.lemma(context)
    require(not lemma.obstacle, f"it has no formula to prove, since {lemma.obstacle}.")
    try:
        return proof | dump(named(lemma, old.setting, old.steps, old.example))
    except (ValueError, ArithmeticError) as error:
        raise InvalidCertificate(str(error)) from error


def for_inequality(witness: dict[str, Any], statement: Inequality, context: Context) -> dict[str, Any]:
    """Format 1 gave each a distribution, and computed all of a chain before it compared."""
    names = statement.domains(context)
    if witness.get("rule") == "counterexample" and isinstance(arguments := witness.get("arguments"), dict):
        return witness | {"arguments": {name: x for name, x in arguments.items() if name != LAW or LAW in names}}
    if witness.get("rule") != "lemma_proof":
        return witness
    released = _ReleasedInequality(statement)
    proof = Proof.from_json(with_names(witness, released, context))
    verdict = examine(released, proof, context).verdict
    try:
        examine(statement, proof, context)
    except ValueError:
        from verify.search.lemmas.proving import prove

        found = prove(statement.lemma(context), {name: x for name, x in proof.example.items() if name in names})
        require(found.proof and (found.is_whole or verdict != "proved"), f"it is not proved again: {found.reason}.")
        proof = found.proof or proof
    return proof.to_json()


@dataclass(frozen=True)
class _ReleasedInequality(AboutLemma):
    statement: Inequality

    def lemma(self, context: Context) -> Lemma:
        given, own = self.statement, self.statement.own(context)

        def holds(texts: tuple[str, ...], arguments: dict[str, Any]) -> bool:
            for _, *chain in conditions(texts):
                sides = [Statistics(arguments[LAW], own, arguments).evaluate(side) for side in chain[::2]]
                if not all(COMPARISONS[r](*pair) for r, pair in zip(chain[1::2], pairwise(sides), strict=True)):
                    return False
            return True

        def inequality(**arguments: Any) -> bool:
            assume(holds(given.assume, arguments))
            return holds((given.text,), arguments)

        law = distributions(given.low, given.high, given.atoms)
        return Lemma(inequality, {LAW: law} | given.domains(context), obstacle=given.lemma(context).obstacle)


@cache
def _catalogues() -> dict[str, Any]:
    return json.loads(Path(__file__).with_name("released_formulas.json").read_bytes())  # type: ignore[no-any-return]


def _with_old_bounds(formula: Formula) -> Formula:
    variables, definitions = (
        [(name, _bounded(term)) for name, term in each] for each in (formula.variables, formula.definitions)
    )
    return replace(formula, variables=tuple(variables), definitions=tuple(definitions))


def _bounded(term: Term) -> Term:
    match term:
        case ("text" | "function", _):
            return term
        case ("lambda", parameters, body):
            return "lambda", parameters, _bounded(body)
        case ("where", body, *definitions):
            return "where", _bounded(body), *((name, _bounded(each)) for name, each in definitions)
        case (str(head), *parts):
            named = {each[1]: each[2] for each in parts if type(each) is tuple and each[0] == "="}
            places = inspect.signature(DOMAINS[head]).parameters if head in _DEFAULTS else ()
            given = dict(zip(places, parts[: len(parts) - len(named)], strict=False)) | named
            is_for_an_mdp = head == "policies" and type(given.get("states", 2)) is not int
            omitted = {} if is_for_an_mdp else _DEFAULTS.get(head, {})
            return head, *map(_bounded, parts), *(("=", name, x) for name, x in omitted.items() if name not in given)
    return term
