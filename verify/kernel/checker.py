"""Certificates, and the checker that alone turns them into verdicts."""

import json
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import field, replace
from importlib import import_module
from typing import Any, Final, Literal

from verify.kernel.errors import InvalidCertificate, InvalidInput
from verify.kernel.records import AnyTerm, load, record
from verify.kernel.rules import AnyStatement, AnyWitness, Context, Statement, Witness, require
from verify.kernel.terms.printing import Printer
from verify.kernel.terms.term import Term
from verify.kernel.verdicts import Finding, Verdict, if_also

CERTIFICATE_FORMAT: Final = 2

import_module("verify.kernel.facts")  # compound statements and their rule belong to no theory


@record
class Certificate:
    format: Literal[2]
    claim: str | None
    statement: AnyStatement
    verdict: Verdict
    witness: AnyWitness
    uses: tuple[str, ...] = ()
    """The user's functionals that it names, and whose code it needs."""
    definitions: dict[str, AnyTerm] = field(default_factory=dict)
    """Those that have formulas. Any other name is a built-in, whatever file is loaded."""

    def formula(self, finding: Finding) -> str:
        return _in_full(self.statement, {**dict.fromkeys(self.uses), **self.definitions}, finding)


def in_full(statement: Statement, functionals: Mapping[str, Any], finding: Finding) -> str:
    """The statement in words, with the definitions of these functionals and the finding's further hypotheses."""
    return _in_full(statement, {name: getattr(each, "definition", None) for name, each in functionals.items()}, finding)


def _in_full(statement: Statement, definitions: Mapping[str, Term], finding: Finding) -> str:
    words, printer = statement.in_words(Context(definitions)), Printer(definitions.values())
    for name, term in definitions.items():
        own = [] if not term else [(name, term[1]), *term[2:]] if term[0] == "where" else [(name, term)]
        words += "".join(f"; where {printer.definition(*each)}" for each in own)
    return words + if_also(finding.provisos)


class _Watched(ChainMap[str, Any]):
    """Keeps the entries that were read in its first map."""

    def __getitem__(self, name: str) -> Any:
        return self.maps[0].setdefault(name, super().__getitem__(name))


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
    used: dict[str, Any] = {}
    finding = examine(statement, witness, replace(context, functionals=_Watched(used, context.functionals)))  # type: ignore[arg-type]
    definitions = {name: term for name in sorted(used) if (term := getattr(used[name], "definition", None))}
    uses = tuple(sorted(used.keys() - definitions.keys()))
    return Certificate(CERTIFICATE_FORMAT, claim, statement, finding.verdict, witness, uses, definitions), finding


def check(certificate: Certificate, context: Context | None = None) -> Finding:
    context = context or Context()
    for name in certificate.uses:
        require(name in context.functionals, f"it uses the functional {name!r}. Give its file with --load.")
    functionals = {name: context.functionals[name] for name in certificate.uses}
    for name, term in certificate.definitions.items():
        now = getattr(context.functionals[name], "definition", None) if name in context.functionals else term
        require(now == term, f"the functional {name!r} no longer reads as it did. Run the claim again.")
        functionals[name] = import_module("verify.theories.lemmas.library").defined_functional(name, term)
    finding = examine(certificate.statement, certificate.witness, replace(context, functionals=functionals))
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
