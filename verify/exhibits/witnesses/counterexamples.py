"""A counterexample to a predicate: its arguments, and what the function made of them."""

import sys
from contextlib import suppress
from types import FrameType
from typing import Any

from verify.exhibits.explain import explain, explain_case
from verify.exhibits.model import Diagram, Exhibit, Note, Table
from verify.exhibits.numbers import cdf_plot
from verify.kernel.distribution import Distribution
from verify.kernel.errors import InvalidInput
from verify.kernel.exact import exact
from verify.kernel.real import Real
from verify.kernel.rules import Context, Statement, about
from verify.kernel.terms.evaluation import Evaluator, Names
from verify.kernel.terms.printing import printed
from verify.kernel.terms.term import Term, subterms
from verify.reading.lemmas import Code
from verify.reading.rewriting import compared
from verify.theories.lemmas.counterexample import Counterexample
from verify.theories.lemmas.inequality import Inequality, Notation, conditions
from verify.theories.lemmas.lemma import AboutLemma
from verify.theories.lemmas.library import FUNCTIONS
from verify.theories.lemmas.predicate import Exists, Formula, Predicate
from verify.theories.lemmas.spaces import Twins
from verify.theories.lemmas.tables import Dynamics, in_words
from verify.theories.lemmas.tables import Table as Entries
from verify.theories.mdps.model.mdp import MDP


@explain.register
def _counterexample(witness: Counterexample, statement: Statement, context: Context) -> list[Exhibit]:
    arguments = witness.decoded()
    if own := explain_case(statement, arguments, context):
        return own
    failure = ""
    if isinstance(statement, Inequality):
        values = arguments | _formulas(statement, arguments, context)
    elif isinstance(statement, Predicate) and statement.formula:
        worked, failure = _worked(statement.formula, arguments)
        values = arguments | worked
    elif isinstance(lemma := about(statement, AboutLemma).lemma(context), Code):
        values = arguments | {
            name: x for name, x in _working(lemma, arguments).items() if name not in arguments and _is_exact(x)
        }
        values |= _sides(lemma, arguments)
    else:
        values = arguments
    title = "The example" if isinstance(statement, Exists) else "The counterexample"
    rows = ((name, "below" if isinstance(value, MDP | Dynamics) else str(value)) for name, value in values.items())
    exhibits: list[Exhibit] = [Table(title, ("variable", "value"), tuple(rows))]
    if failure and not isinstance(statement, Exists):
        exhibits.append(Note(failure))
    dists: dict[str, Distribution] = {}
    for name, value in arguments.items():
        if isinstance(value, MDP | Dynamics):
            exhibits += _mdp(name, value)
        elif isinstance(value, Twins):
            dists |= {f"{name}.p": value.p, f"{name}.q": value.q}
        elif isinstance(value, Distribution):
            dists[name] = value
        elif isinstance(value, Entries):
            dists |= {f"{name}[{in_words(key)}]": law for key, law in value.items() if isinstance(law, Distribution)}
    with suppress(ValueError):  # no distribution, or numbers too large for a float
        exhibits.append(cdf_plot("The distributions", dists))
    return exhibits


def _mdp(name: str, given: MDP | Dynamics) -> list[Exhibit]:
    mdp = given if isinstance(given, MDP) else _for_one_step(given)
    title = f"{name}, with {mdp.setting}" if given is mdp else name
    fields = ("state", "action", "next", "probability", "reward", *("step",) * (not mdp.is_homogeneous))
    rows = (row | {"next": "end"} if row.get("done") else row for row in mdp.to_json()["transitions"])
    table = Table(title, fields, tuple(tuple(str(row.get(field, "")) for field in fields) for row in rows))
    drawn = "from each state to the next" if mdp.is_homogeneous else "at its first step"
    return [table, Diagram(f"{name}, {drawn}", mdp, given is not mdp)]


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


class _Working(Evaluator):
    """Keeps the lemma's own variables, and the sides of the last comparison outside an expectation."""

    def __init__(self) -> None:
        super().__init__(FUNCTIONS)
        self.variables: Names = {}
        self.sides: dict[str, Any] = {}
        self.failure = ""
        """That comparison with its values, if it was false."""
        self._own: set[str] = set()
        self._calls = self._expectations = 0

    def value(self, term: Term, names: Names) -> Any:
        form = term[0] if type(term) is tuple else None
        if form == "let" and not self._calls:
            self._own.update(part for part in subterms(term[1]) if type(part) is str)
        if not self._calls:
            self.variables |= {name: names[name] for name in self._own & names.keys()}
        is_expectation = form == "apply" and type(term[1]) is tuple and term[1][-1] == ("text", "expect")
        is_call = form not in (None, "let", "if", "assume", "assert", "fold")
        self._calls, self._expectations = self._calls + is_call, self._expectations + is_expectation
        try:
            found = super().value(term, names)
        finally:
            self._calls, self._expectations = self._calls - is_call, self._expectations - is_expectation
        if form == "compare" and not self._expectations:
            sides, plain = {}, Evaluator(FUNCTIONS)
            with suppress(ArithmeticError, InvalidInput):
                for side in term[1::2]:
                    sides[printed(side)] = plain.value(side, names)
            self.sides, self.failure = sides, _failure(term, sides) if found is False else ""
        return found


def _failure(comparison: Term, sides: dict[str, Any]) -> str:
    values = [sides.get(printed(side)) for side in comparison[1::2]]
    if not all(map(_is_exact, values)):
        return ""
    read = " ".join(f"{value} {relation}" for value, relation in zip(values, [*comparison[2::2], ""], strict=True))
    return f"The last comparison, {printed(comparison)}, is false: it reads {read.strip()}."


def _worked(formula: Formula, arguments: dict[str, Any]) -> tuple[dict[str, Any], str]:
    working, formula = _Working(), formula.expanded()
    formula.lemma(evaluator=working).at(arguments)
    order = [part for part in subterms(formula.body) if type(part) is str and part in working.variables]
    found = {name: working.variables[name] for name in order} | working.sides
    return {
        text: x
        for text, x in found.items()
        if text not in arguments and text != str(x) and "'" not in text[-1:] and _is_exact(x)
    }, working.failure


def _working(lemma: Code, arguments: dict[str, Any]) -> dict[str, Any]:
    """The function's local variables as it returns, so that a reader can follow the counterexample."""
    variables: dict[str, Any] = {}
    code = getattr(lemma.exact_function, "__code__", None)

    def watch(frame: FrameType, event: str, _: object) -> None:
        if event == "return" and frame.f_code is code:
            variables.update(frame.f_locals)

    if sys.getprofile() is None:  # a real profiler is left alone
        sys.setprofile(watch)
        try:
            lemma.at(arguments)
        finally:
            sys.setprofile(None)
    return variables


def _sides(lemma: Code, arguments: dict[str, Any]) -> dict[str, Any]:
    """The sides of the last comparison that the function made, under its own words for them."""
    seen: list[tuple[tuple[str, ...], int, Any]] = []
    token = compared.set(seen)
    try:
        lemma.at(arguments)
    finally:
        compared.reset(token)
    if not seen:
        return {}
    last, reached, _ = seen[-1]
    values = {last[place]: value for sides, place, value in seen if sides == last and place <= reached}
    return {text: value for text, value in values.items() if text not in (*arguments, str(value)) and _is_exact(value)}


def _is_exact(value: object) -> bool:
    if isinstance(value, Entries):
        return _is_exact(list(value.values()))
    return (
        all(map(_is_exact, value))
        if isinstance(value, list | tuple)
        else isinstance(value, Real | Distribution) or type(value) is int
    )
