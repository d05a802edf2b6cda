"""From a checked witness to the exhibits that work it through."""

from functools import singledispatch

from verify.evidence.base import Context, Statement, Witness
from verify.evidence.notes import Figure
from verify.exhibits.model import Exhibit


@singledispatch
def explain(witness: Witness, statement: Statement, context: Context) -> list[Exhibit]:
    """Each module of `verify.exhibits.witnesses` registers its rules here."""
    return []


@singledispatch
def key_figures(witness: Witness, statement: Statement) -> list[Figure]:
    """The numbers of a witness that a baseline should watch."""
    return []
