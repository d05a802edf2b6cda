"""A counterexample to a predicate: its arguments, and what the function made of them."""

import sys
from contextlib import suppress
from types import FrameType
from typing import Any

from verify.exhibits.explain import explain, explain_case
from verify.exhibits.model import Diagram, Exhibit, Table
from verify.exhibits.numbers import cdf_plot
from verify.kernel.distribution import Distribution
from verify.kernel.exact import exact
from verify.kernel.real import Real, listener
from verify.kernel.rules import Context, Statement, about
from verify.theories.lemmas.counterexample import Counterexample
from verify.theories.lemmas.inequality import Inequality
from verify.theories.lemmas.lemma import AboutLemma, Exists, Lemma
from verify.theories.lemmas.spaces import Twins
from verify.theories.lemmas.tables import Dynamics, in_words
from verify.theories.lemmas.tables import Table as Entries
from verify.theories.mdps.model.mdp import MDP


@explain.register
def _counterexample(witness: Counterexample, statement: Statement, context: Context) -> list[Exhibit]:
    arguments = witness.decoded()
    if own := explain_case(statement, arguments, context):
        return own
    if isinstance(statement, Inequality):
        values = arguments | _formulas(statement, arguments, context)
    else:
        lemma = about(statement, AboutLemma).lemma(context)
        working = _working(lemma, arguments)
        values = arguments | {
            name: value for name, value in working.items() if name not in arguments and _is_exact(value)
        }
        values |= _sides(lemma, arguments, list(values.values()))
    title = "The example" if isinstance(statement, Exists) else "The counterexample"
    rows = ((name, "below" if isinstance(value, MDP | Dynamics) else str(value)) for name, value in values.items())
    exhibits: list[Exhibit] = [Table(title, ("variable", "value"), tuple(rows))]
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
    values: dict[str, Real] = {}
    with suppress(ArithmeticError):  # a formula after the comparison that fails need have no value
        for chain in statement.chains([*statement.assume, statement.text], context):
            values |= zip(map(str, chain.sides), chain.values(arguments), strict=True)
    return {text: value for text, value in values.items() if text != str(value)}


def _working(lemma: Lemma, arguments: dict[str, Any]) -> dict[str, Any]:
    """The function's local variables as it returns, so that a reader can follow the counterexample."""
    variables: dict[str, Any] = {}

    def watch(frame: FrameType, event: str, _: object) -> None:
        if event == "return" and frame.f_code is getattr(lemma.function, "__code__", None):
            variables.update(frame.f_locals)

    if sys.getprofile() is None:  # a real profiler is left alone
        sys.setprofile(watch)
        try:
            lemma.at(arguments)
        finally:
            sys.setprofile(None)
    return variables


def _sides(lemma: Lemma, arguments: dict[str, Any], named: list[Any]) -> dict[str, Real]:
    """The two sides of the last comparison that the function wrote, unless it has names for both."""
    file = getattr(getattr(lemma.function, "__code__", None), "co_filename", None)
    last: list[tuple[Real, str, Real]] = []

    def hear(left: Real, relation: str, right: Real) -> None:
        # Above this frame are `relates`, the operator, and whoever wrote it.
        if sys._getframe(3).f_code.co_filename == file:
            last[:] = [(left, relation, right)]

    token = listener.set(hear)
    try:
        lemma.at(arguments)
    finally:
        listener.reset(token)
    for left, relation, right in last:
        if not {repr(left), repr(right)} <= set(map(repr, named)):
            return {f"left of the last {relation}": left, f"right of the last {relation}": right}
    return {}


def _is_exact(value: object) -> bool:
    if isinstance(value, Entries):
        return _is_exact(list(value.values()))
    return all(map(_is_exact, value)) if isinstance(value, list | tuple) else isinstance(value, Real | Distribution)
