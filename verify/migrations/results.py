"""Opening results, baselines and kept proofs of any format."""

from typing import Any, Final

from verify.kernel.rules import Context
from verify.migrations.certificates import migrate_certificate

RESULTS_FORMAT: Final = 2


def migrate_results(data: dict[str, Any]) -> dict[str, Any]:
    """The content of a results file or a baseline, in the present format."""
    return data | {"format": 2} if data.get("format") == 1 else data


def migrate_kept_proof(data: dict[str, Any], context: Context) -> dict[str, Any]:
    """A result that a baseline keeps with its certificates, in the present format."""
    match data:
        case {"format": 1, "accepted": {"certificates": [*stored]} as accepted}:
            certificates = [migrate_certificate(each, context) if isinstance(each, dict) else each for each in stored]
            return data | {"format": 2, "accepted": {**accepted, "certificates": certificates}}
    return data
