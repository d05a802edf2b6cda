"""From a checked witness to the exhibits that work it through."""

from functools import singledispatch
from typing import Any

from verify.answers.figures import Figure
from verify.exhibits.model import Exhibit
from verify.kernel.rules import Context, Statement, Witness


@singledispatch
def explain(witness: Witness, statement: Statement, context: Context) -> list[Exhibit]:
    """Each module of `verify.exhibits.witnesses` registers its rules here."""
    return []


@singledispatch
def explain_case(statement: Statement, arguments: dict[str, Any], context: Context) -> list[Exhibit]:
    """For a statement that can show more of a counterexample to its lemma than a table of the arguments."""
    return []


@singledispatch
def key_figures(witness: Witness, statement: Statement) -> list[Figure]:
    """The numbers of a witness that a baseline should watch."""
    return []
