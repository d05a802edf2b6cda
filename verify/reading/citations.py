"""`use`: one lemma cites another."""

from fractions import Fraction
from typing import Any

from verify.kernel.errors import InvalidInput
from verify.kernel.real import real
from verify.kernel.terms.evaluation import Evaluator
from verify.theories.lemmas.library import FUNCTIONS
from verify.theories.lemmas.predicate import Formula


def use(lemma: Any, /, *arguments: Any, **named: Any) -> None:
    """Cite another claim's lemma at these arguments, inside a `for_all` function.

    Its domains and hypotheses must hold here, as if they were asserted. The proof may then use its conclusion.
    """
    formula = cited_formula(lemma, anew=False)
    names = [name for name, _ in formula.variables]
    if len(arguments) > len(names) or sorted([*names[: len(arguments)], *named]) != sorted(names):
        raise InvalidInput(f"`use` of {lemma.id} needs one value for each of its arguments: {', '.join(names)}.")
    Evaluator(FUNCTIONS).value(formula.as_cited(is_known=False), {})(
        *map(_exact, arguments), **{name: _exact(value) for name, value in named.items()}
    )


def _exact(value: Any) -> Any:
    """Code that is run has fractions where its formula has reals."""
    if type(value) in (list, tuple):
        return type(value)(map(_exact, value))
    return real(value) if isinstance(value, Fraction) else value


def cited_formula(lemma: Any, anew: bool) -> Formula:
    written: Any = getattr(lemma, "function", None)
    if not hasattr(written, "citable"):
        raise InvalidInput("`use` takes a claim first: a function with @claim and @for_all above it.")
    formula: Formula = written.citable(lemma.id, anew)
    return formula
