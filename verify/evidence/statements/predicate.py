"""A for-all statement that is written as code."""

from verify.evidence.base import Statement
from verify.evidence.records import record


@record
class Predicate(Statement, name="predicate"):
    claim: str
    """The id of the claim whose function the caller hands to the checker."""

    def __str__(self) -> str:
        return f"the function of {self.claim} is true for all its arguments"
