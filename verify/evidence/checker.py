"""Certificates, and the checker that alone turns them into verdicts."""

from pathlib import Path
from typing import Literal

from verify.core.discovery import import_all
from verify.core.errors import InvalidCertificate, InvalidInput
from verify.core.files import read_json
from verify.evidence.base import AnyStatement, AnyWitness, Context, Statement, Witness, require
from verify.evidence.records import load, record
from verify.evidence.verdicts import Finding, Verdict

# A rule or a kind of statement registers itself when its module is imported.
import_all("verify.evidence.statements")
import_all("verify.evidence.rules")


@record
class Certificate:
    format: Literal[1]
    claim: str | None
    statement: AnyStatement
    verdict: Verdict
    witness: AnyWitness


def examine(statement: Statement, witness: Witness, context: Context | None = None) -> Finding:
    """What `witness` shows about `statement`. Raises `InvalidCertificate` if it shows nothing."""
    try:
        return witness.check(statement, context or Context())
    except (InvalidInput, ArithmeticError) as error:
        raise InvalidCertificate(str(error)) from error
    except RecursionError:
        raise InvalidCertificate("the witness is nested too deeply.") from None


def certify(
    statement: Statement, witness: Witness, context: Context | None = None, claim: str | None = None
) -> tuple[Certificate, Finding]:
    """Check the witness as it will be read back from its file, and wrap it with its verdict."""
    statement, witness = Statement.from_json(statement.to_json()), Witness.from_json(witness.to_json())
    finding = examine(statement, witness, context)
    return Certificate(1, claim, statement, finding.verdict, witness), finding


def check(certificate: Certificate, context: Context | None = None) -> Finding:
    finding = examine(certificate.statement, certificate.witness, context)
    require(
        finding.verdict == certificate.verdict,
        f"the certificate says {certificate.verdict}, but its witness earns {finding.verdict}.",
    )
    return finding


def read_certificate(path: Path) -> Certificate:
    data = read_json(path)
    try:
        return load(Certificate, data)
    except InvalidInput as error:
        raise InvalidCertificate(f"{path}: {error}") from None
