"""When a certificate of the accepted run may stand in for a search.

Only the search is skipped. The claim's function still runs, so its figures, exhibits and cross-checks are new.
"""

import sys
from collections.abc import Iterable

from verify.claims.results import CertifiedWitness, ClaimResult
from verify.kernel.checker import Certificate, certify
from verify.kernel.errors import InvalidCertificate
from verify.kernel.rules import Context, Statement
from verify.kernel.verdicts import Finding, Verdict


def is_decided(found: ClaimResult | Finding) -> bool:
    """Whether it is an exact proof or refutation. Any other verdict depends on which cases were tried."""
    return found.verdict in (Verdict.PROVED, Verdict.REFUTED) and not found.statistical


def rechecked(
    claim: str, statement: Statement, accepted: Iterable[Certificate], context: Context
) -> CertifiedWitness | None:
    """The first of the accepted certificates that decides the statement as it stands now."""
    for certificate in accepted:
        if certificate.statement == statement:
            try:
                checked = CertifiedWitness(*certify(statement, certificate.witness, context, claim))
            except InvalidCertificate as error:
                print(f"Searching again for {claim}, as its accepted certificate is rejected: {error}", file=sys.stderr)
                return None
            if is_decided(checked.finding):
                return checked
    return None
