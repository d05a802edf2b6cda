"""Opening a certificate of any format."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from verify.kernel.checker import CERTIFICATE_FORMAT, Certificate, load_certificate
from verify.kernel.errors import InvalidCertificate, InvalidInput
from verify.kernel.rules import Context, Statement, require
from verify.output.stored import read_json

RETIRED_RULES = ("case_split", "estimator_bias", "hidden_action", "kernel_miss", "operator_miss")


def read_certificate(path: Path, context: Context | None = None) -> Certificate:
    data = read_json(path, CERTIFICATE_FORMAT)
    try:
        return load_certificate(migrate_certificate(data, context or Context()))
    except InvalidInput as error:
        raise InvalidCertificate(f"{path}: {error}") from None


def migrate_certificate(data: dict[str, Any], context: Context) -> dict[str, Any]:
    """The same certificate in the present format. `context` holds the code that it names."""
    if data.get("format") != 1:
        return data
    uses = data["uses"] if isinstance(data.get("uses"), list) else []
    context = replace(
        context, functionals={name: context.functionals[name] for name in context.functionals if name in uses}
    )
    try:
        return {key: x for key, x in data.items() if key != "pin"} | _migrated(data, context) | {"format": 2}
    except RecursionError:
        raise InvalidCertificate("the data is nested too deeply.") from None


def is_restated(data: dict[str, Any], says: Statement | None) -> bool:
    """Whether a certificate of format 1 is about this lemma, or proves these facts among others.

    A lemma is then read under the bounds of that format.
    """
    old, new = data.get("statement"), says.to_json() if says else {}
    match data, new:
        case {"format": 1, "verdict": "proved", "statement": {"kind": "all_of", "statements": list(facts)}}, {
            "kind": "all_of"
        }:
            return all(fact in facts for fact in new["statements"])
    return data.get("format") == 1 and "formula" in new and old == {"kind": new["kind"], "claim": new["claim"]}


def _migrated(fact: dict[str, Any], context: Context) -> dict[str, Any]:
    """The statement and the witness of a certificate, or of one of its facts. The kernel names what is malformed."""
    statement: Any = fact.get("statement")
    witness: Any = fact.get("witness")
    match statement, witness:
        case {"kind": "predicate" | "exists", "claim": str(claim)}, dict():
            from verify.migrations.lemmas import released_formula, with_names

            statement = statement | {"formula": released_formula(claim, context)}
            if witness.get("rule") == "lemma_proof" and (statement["formula"] or claim in context.lemmas):
                witness = with_names(witness, Statement.from_json(statement), context)  # type: ignore[arg-type]
            return {"statement": statement, "witness": witness}
        case {"kind": "inequality"}, dict():
            from verify.migrations.lemmas import for_inequality

            return {"witness": for_inequality(witness, Statement.from_json(statement), context)}  # type: ignore[arg-type]
        case {"sketch": str(sketch)}, {"rule": "sketch_laws", "proofs": dict(proofs)}:
            from verify.migrations.lemmas import with_names
            from verify.theories.lemmas.laws import WORDS, SketchLaw

            require(
                proofs.keys() <= WORDS.keys() and all(type(x) is dict for x in proofs.values()), "a law is unknown."
            )
            named = {law: with_names(proof, SketchLaw(sketch, law), context) for law, proof in proofs.items()}
            return {"witness": witness | {"proofs": named}}
        case dict(), {"rule": rule, **fields} if rule in RETIRED_RULES:
            from verify.migrations.retired_rules import restated

            return {"witness": restated(rule, fields, Statement.from_json(statement), context).to_json()}
        case _, {"facts": list(facts)}:
            facts = [each | _migrated(each, context) if isinstance(each, dict) else each for each in facts]
            return {"witness": witness | {"facts": facts}}
    return {}
