"""Opening results, baselines and kept proofs of any format."""

from typing import Any, Final

from verify.kernel.rules import Context, Statement
from verify.migrations.certificates import migrate_certificate

RESULTS_FORMAT: Final = 2


def migrate_results(data: dict[str, Any]) -> dict[str, Any]:
    """The content of a results file or a baseline, in the present format."""
    if data.get("format") != 1:
        return data
    claims = data.get("claims")
    return data | {"format": 2} | ({"claims": list(map(_with_formula, claims))} if isinstance(claims, list) else {})


def _with_formula(result: Any) -> Any:
    """That of one of our own lemmas is known. A user's result has the function's code, which cannot give one."""
    match result:
        case {"statement": {"kind": "predicate" | "exists", "claim": str(claim)} as statement, "load": []}:
            from verify.migrations.lemmas import released_formula

            if formula := released_formula(claim, Context()):
                statement = statement | {"formula": formula}
                return result | {"statement": statement, "formula": str(Statement.from_json(statement))}
    return result


def migrate_kept_proof(data: dict[str, Any], context: Context) -> dict[str, Any]:
    """A result that a baseline keeps with its certificates, in the present format."""
    match data:
        case {"format": 1, "accepted": {"certificates": [*stored]} as accepted}:
            certificates = [migrate_certificate(each, context) if isinstance(each, dict) else each for each in stored]
            return data | {"format": 2, "accepted": {**accepted, "certificates": certificates}}
    return data
