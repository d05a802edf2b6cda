"""Opening a certificate of any format."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from verify.kernel.checker import CERTIFICATE_FORMAT, Certificate, load_certificate
from verify.kernel.errors import InvalidCertificate, InvalidInput
from verify.kernel.files import read_json
from verify.kernel.rules import Context, Statement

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
    context = replace(context, functionals={name: own for name, own in context.functionals.items() if name in uses})
    try:
        return _migrate_fact(data, context) | {"format": 2}
    except RecursionError:
        raise InvalidCertificate("the data is nested too deeply.") from None


def _migrate_fact(fact: Any, context: Context) -> Any:
    """A statement with its witness. What is malformed is left as it is, for the kernel to name the fault."""
    match fact:
        case {"witness": {"facts": [*facts]} as witness}:
            return fact | {"witness": {**witness, "facts": [_migrate_fact(each, context) for each in facts]}}
        case {"statement": statement, "witness": {"rule": rule, **fields}} if rule in RETIRED_RULES:
            from verify.migrations.retired_rules import restated  # it loads theories, which other files need not

            return fact | {"witness": restated(rule, fields, Statement.from_json(statement), context).to_json()}
    return fact
