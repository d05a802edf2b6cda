"""Certificates, and the checker that alone turns them into verdicts."""

import json
from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module
from typing import Any, Final, Literal

from verify.kernel.errors import InvalidCertificate, InvalidInput
from verify.kernel.records import dump, load, record
from verify.kernel.rules import AnyStatement, AnyWitness, Context, Pin, Statement, Witness, require
from verify.kernel.stopwatch import limited, paused
from verify.kernel.verdicts import Finding, Verdict

CERTIFICATE_FORMAT: Final = 2
MAX_SECONDS = 60

import_module("verify.kernel.facts")  # compound statements and their rule belong to no theory


@record
class Certificate:
    format: Literal[2]
    claim: str | None
    statement: AnyStatement
    verdict: Verdict
    witness: AnyWitness
    uses: tuple[str, ...] = ()
    """The user's functionals that it names. Any other name is a built-in, whatever file is loaded."""
    pin: Pin | None = None


class _Watched(dict[str, Any]):
    """Remembers which entries were read."""

    def __init__(self, entries: Mapping[str, Any]) -> None:
        super().__init__(entries)
        self.read: set[str] = set()

    def __getitem__(self, name: str) -> Any:
        self.read.add(name)
        return super().__getitem__(name)


def examine(statement: Statement, witness: Witness, context: Context | None = None) -> Finding:
    """What `witness` shows about `statement`. Raises `InvalidCertificate` if it shows nothing."""
    try:
        return witness.check(statement, context or Context())
    except (ValueError, ArithmeticError) as error:
        raise InvalidCertificate(str(error)) from error
    except RecursionError:
        raise InvalidCertificate("the witness is nested too deeply.") from None


def certify(
    statement: Statement, witness: Witness, context: Context | None = None, claim: str | None = None
) -> tuple[Certificate, Finding]:
    """Check the witness as it will be read back from its file, and wrap it with its verdict."""
    statement, witness = Statement.from_json(statement.to_json()), Witness.from_json(witness.to_json())
    context = context or Context()
    functionals = _Watched(context.functionals)
    finding = examine(statement, witness, replace(context, functionals=functionals))
    uses, pin = tuple(sorted(functionals.read)), statement.pin(context)
    return Certificate(CERTIFICATE_FORMAT, claim, statement, finding.verdict, witness, uses, pin), finding


def check(certificate: Certificate, context: Context | None = None) -> Finding:
    context = context or Context()
    for name in certificate.uses:
        require(name in context.functionals, f"it uses the functional {name!r}. Give its file with --load.")
    functionals = {name: context.functionals[name] for name in certificate.uses}
    if certificate.pin or certificate.witness.needs_pin:
        then, now = (dump(pin) if pin else {} for pin in (certificate.pin, certificate.statement.pin(context)))
        changed = ", ".join(part for part in now | then if then.get(part) != now.get(part))
        require(not changed, f"the lemma has been edited since (its {changed}). Run the claim again.")
    replay = paused()(context.replay) if context.replay else None
    with limited(MAX_SECONDS):
        given = replace(context, functionals=functionals, replay=replay)
        finding = examine(certificate.statement, certificate.witness, given)
    require(
        finding.verdict == certificate.verdict,
        f"the certificate says {certificate.verdict}, but its witness earns {finding.verdict}.",
    )
    return finding


def load_certificate(data: Mapping[str, Any]) -> Certificate:
    """A certificate of the present format, from its JSON."""
    try:
        json.dumps(data, ensure_ascii=False).encode()  # JSON can escape half a character, which nothing can print
        return load(Certificate, data)
    except UnicodeError:
        raise InvalidCertificate("it holds text that is not valid Unicode.") from None
    except RecursionError:
        raise InvalidCertificate("the data is nested too deeply.") from None
    except InvalidInput as error:
        raise InvalidCertificate(str(error)) from None
