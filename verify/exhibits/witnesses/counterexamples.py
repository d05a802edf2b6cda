"""A counterexample to a predicate: its arguments, and what the function made of them."""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from verify.exhibits.deciding import Working, of_code, of_formula
from verify.exhibits.explain import explain, explain_case
from verify.exhibits.model import Diagram, Exhibit, Note, Table
from verify.exhibits.numbers import cdf_plot
from verify.kernel.distribution import Distribution
from verify.kernel.errors import InvalidInput
from verify.kernel.exact import exact
from verify.kernel.real import Real
from verify.kernel.rules import Context, Statement, about
from verify.kernel.terms.printing import printed
from verify.reading.lemmas import Code
from verify.theories.lemmas.counterexample import Counterexample
from verify.theories.lemmas.inequality import Inequality, Notation, conditions
from verify.theories.lemmas.lemma import AboutLemma
from verify.theories.lemmas.predicate import Exists, Predicate
from verify.theories.lemmas.spaces import Twins
from verify.theories.lemmas.tables import Dynamics, in_words
from verify.theories.lemmas.tables import Table as Entries
from verify.theories.mdps.model.mdp import MDP

if TYPE_CHECKING:
    from verify.answers.plans import Plan

MOST_PLANS = 2


@explain.register
def _counterexample(witness: Counterexample, statement: Statement, context: Context) -> list[Exhibit]:
    arguments = witness.decoded()
    if own := explain_case(statement, arguments, context):
        return own
    working = _working(statement, arguments, context)
    title = "The example" if isinstance(statement, Exists) else "The counterexample"
    values = (arguments | working.values).items()
    rows = ((name, "below" if isinstance(value, MDP | Dynamics) else str(value)) for name, value in values)
    exhibits: list[Exhibit] = [Table(title, ("variable", "value"), tuple(rows))]
    exhibits += [] if isinstance(statement, Exists) else map(Note, working.sentences)
    plans = list(working.objects.values())[:MOST_PLANS]
    if plans:
        from verify.exhibits.plans import compared_policies

        exhibits += [exhibit for plan in plans for exhibit in compared_policies(plan)]
    dists: dict[str, Distribution] = {}
    for name, value in arguments.items():
        if isinstance(value, MDP | Dynamics):
            exhibits += _mdp(name, value, next((plan for plan in plans if plan.mdp == value), None))
        elif isinstance(value, Twins):
            dists |= {f"{name}.p": value.p, f"{name}.q": value.q}
        elif isinstance(value, Distribution):
            dists[name] = value
        elif isinstance(value, Entries):
            dists |= {f"{name}[{in_words(key)}]": law for key, law in value.items() if isinstance(law, Distribution)}
    with suppress(ValueError):  # no distribution, or numbers too large for a float
        exhibits.append(cdf_plot("The distributions", dists))
    return exhibits


def _working(statement: Statement, arguments: dict[str, Any], context: Context) -> Working:
    if isinstance(statement, Inequality):
        return Working(_formulas(statement, arguments, context), [])
    if isinstance(statement, Predicate) and statement.formula:
        return of_formula(statement.formula, arguments)
    if not isinstance(lemma := about(statement, AboutLemma).lemma(context), Code):
        return Working({}, [])
    from verify.answers.plans import Plan

    return of_code(lemma, arguments, (Plan,))


def _mdp(name: str, given: MDP | Dynamics, plan: "Plan | None") -> list[Exhibit]:
    mdp = given if isinstance(given, MDP) else _for_one_step(given)
    title = f"{name}, with {mdp.setting}" if given is mdp else name
    fields = ("state", "action", "next", "probability", "reward", *("step",) * (not mdp.is_homogeneous))
    rows = (row | {"next": "end"} if row.get("done") else row for row in mdp.to_json()["transitions"])
    table = Table(title, fields, tuple(tuple(str(row.get(field, "")) for field in fields) for row in rows))
    drawn = "from each state to the next" if mdp.is_homogeneous else "at its first step"
    diagram = Diagram(f"{name}, {drawn}", mdp, given is not mdp)
    if plan:
        diagram = replace(diagram, objective=plan.objective, is_built_in=not plan._optimum.planner.objective.sketch.own)
    return [table, diagram]


def _for_one_step(dynamics: Dynamics) -> MDP:
    rows = (
        {"state": s, "action": a, "next": after or s, "probability": exact(p), "reward": exact(r), "done": not after}
        for (s, a), moves in dynamics.items()
        for p, r, after in moves
        if p
    )
    return MDP(rows, horizon=1)


def _formulas(statement: Inequality, arguments: dict[str, Any], context: Context) -> dict[str, Real]:
    namespace = Notation(statement.own(context), arguments)
    values: dict[str, Real] = {}
    for term in conditions([*statement.assume, statement.text]):
        for side in term[1::2] if term[0] == "compare" else ():
            with suppress(ArithmeticError, InvalidInput):  # beside a comparison that fails, it need have no value
                values[printed(side)] = namespace.evaluate(side)
    return {text: value for text, value in values.items() if text != str(value)}
