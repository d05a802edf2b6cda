"""`Claim.check`: one claim run in the caller's process, with its result as an object."""

from dataclasses import replace
from typing import Any, get_args

from verify.claims.claim import Claim, Profile
from verify.claims.quiet import quiet_libraries
from verify.claims.results import ClaimResult
from verify.claims.reusing import is_decided
from verify.claims.runner import run_claim
from verify.kernel.errors import InvalidInput
from verify.kernel.guard import apart, unverified
from verify.kernel.records import record
from verify.theories.lemmas.counterexample import Counterexample


@record
class Checked(ClaimResult):
    witness: dict[str, Any] | None = None
    """The arguments that refute a `for_all`, or prove an `exists`."""

    __repr__ = ClaimResult.__repr__


def check(claim: Claim, profile: Profile, seed: int, budget: int | None) -> Checked:
    if profile not in get_args(Profile):
        raise InvalidInput(f'profile={profile!r} is neither "quick" nor "full".')
    if type(seed) is not int or seed < 0:
        raise InvalidInput(f"seed={seed!r} is not a whole number, from 0.")
    if budget is not None and (type(budget) is not int or budget < 1):
        raise InvalidInput(f"budget={budget!r} is not a whole number of cases, from 1.")
    unverified("the run of another claim")
    with quiet_libraries():
        outcome = apart(lambda: run_claim(claim, profile, seed, budget))
    witnesses = (certificate.witness for certificate in outcome.certificates if is_decided(outcome.result))
    witness = next((each.decoded() for each in witnesses if isinstance(each, Counterexample)), None)
    return Checked(**vars(replace(outcome.result, certificates=())), witness=witness)
