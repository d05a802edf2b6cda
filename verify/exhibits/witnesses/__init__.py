"""How each kind of witness is shown. Each module here registers its rules with `explain`."""

from functools import cache
from importlib import import_module

from verify.answers.decision import Decision
from verify.answers.figures import Figure
from verify.exhibits import explain as registered
from verify.exhibits.model import Exhibit
from verify.kernel.discovery import import_all
from verify.kernel.rules import Context, Statement, Witness


def explain(witness: Witness, statement: Statement, context: Context) -> list[Exhibit]:
    _register(type(witness).__module__, type(statement).__module__)
    return registered.explain(witness, statement, context)


def key_figures(witness: Witness, statement: Statement) -> list[Figure]:
    _register(type(witness).__module__, type(statement).__module__)
    return registered.key_figures(witness, statement)


def worked(decision: Decision) -> list[Exhibit]:
    return explain(decision.witness, decision.statement, decision.context) if decision.witness else []


@cache
def _register(*modules: str) -> None:
    """The other theories load SymPy, for which a lemma should not wait."""
    if all(module.startswith("verify.theories.lemmas.") for module in modules):
        for name in ("counterexamples", "proofs"):
            import_module(f"{__name__}.{name}")
    else:
        import_all(__name__)
