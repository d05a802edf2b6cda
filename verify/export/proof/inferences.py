"""The steps `use ...`: named facts, the mean value theorem, boxes, whole numbers, equal arguments and induction."""

from collections.abc import Callable
from functools import partial
from typing import Any

from verify.export.proof.context import function
from verify.export.proof.loops import replayed
from verify.export.proof.script import Calculation, Fact, Proof, Stuck, alike_under, claim, number
from verify.export.proof.symbols import Symbols
from verify.export.statement.nodes import (
    ONE,
    TRUE,
    ZERO,
    Node,
    and_,
    compare,
    implies,
    integer,
    replaced,
    variable,
    whole,
)
from verify.kernel.formula import parse_one
from verify.kernel.terms.term import Term, subterms
from verify.theories.lemmas.inferences import FACTS
from verify.theories.lemmas.path import ANY_SIGN

_CURVES = {
    "+": "CPlus",
    "-": "CMinus",
    "*": "CTimes",
    "/": "COver",
    "negative": "CNegative",
    "exp": "CExp",
    "ln": "CLog",
}


def fact_statement(symbols: Symbols, name: str, orders: Term = ()) -> tuple[list[Node], Node, Node]:
    """Its variables, its premise, and its conclusion. A third argument is the order of a root, and is given."""
    terms = [parse_one(text) for text in FACTS[name]]
    letters = [x for x in "ab" if any(x in subterms(term) for term in terms)]
    names = {x: f"_{n}" for n, x in enumerate(letters, 1)} | dict(zip("c", orders, strict=False))

    def renamed(term: Term) -> Term:
        return (term[0], *map(renamed, term[1:])) if type(term) is tuple else names.get(term, term)

    variables = [variable(x) for x in letters]
    (x, first), (y, second) = (symbols.formula(renamed(term), *variables) for term in terms)
    return variables, and_(first, second), claim("alike", x, y)


class Inference:
    """One such step. The checker may settle comparisons before it names a point, and before it concludes."""

    def __init__(self, symbols: Symbols, text: str) -> None:
        self.symbols, self.context = symbols, symbols.context
        self.name, *self.given = parse_one(text)

    def term(self, formula: Term, *variables: Node) -> Node:
        return self.symbols.formula(formula, *variables)[0]

    def conclude(self, point: Any) -> None:
        """The checker has added a constraint. `point` is what came with the point that the step named."""
        if self.name in FACTS:
            self._fact()
        elif self.name == "mean_value":
            self._mean_value(point)
        elif self.name in ("box", "whole", "same", "unfold"):
            getattr(self, f"_{self.name}")(*self.given)

    def _alike(self, fact: Fact) -> None:
        context, (x, y) = self.context, fact.claim.args
        for source, target, lemma in ((x, y, "alike_forth"), (y, x, "alike_back")):
            signs, known = context.sign(source)
            if signs != ANY_SIGN:
                context.learn_signs(target, signs, Proof(lemma, signs, x, y, fact, known))

    def _fact(self) -> None:
        orders = [self.context.value(self.term(each)).integer for each in self.given[2:]]
        variables, premise, conclusion = fact_statement(self.symbols, self.name, orders)
        terms = dict(zip(variables, map(self.term, self.given), strict=False))
        lemma = Calculation(implies(premise, conclusion), self.name, variables=terms, orders=orders)  # type: ignore[arg-type]
        facts = [] if premise is TRUE else [self.context.holds(replaced(premise, terms))]
        self._alike(self.context.fact(replaced(conclusion, terms), Proof(lemma, *facts)))

    def between(self) -> tuple[Node, Fact]:
        """The point of the mean value theorem, and what holds if the function is smooth there."""
        context, x = self.context, variable("")
        f, (a, b) = self.term(self.given[0], x), map(self.term, self.given[1:])
        a, b = (a, b) if context.decide(compare(a, "<", b)).holds else (b, a)

        def at(node: Node, point: Node) -> Node:
            return replaced(node, {x: point})

        smooth, slope = _allows(f, x, True), _slope(f, x)
        rise = at(f, b) - at(f, a)
        holds = function(
            lambda t: and_(
                compare(t, ">", a),
                compare(t, "<", b),
                claim("implies", at(smooth, t), claim("alike", at(slope, t), rise)),
            )
        )
        facts = map(context.holds, (compare(a, "<", b), *(at(_allows(f, x, False), end) for end in (a, b))))
        t, found = self._chosen("between", holds, Proof("mean_value", _curve(f, x), a, b, *facts))
        *bounds, last = context.conjuncts(found)
        for fact in bounds:
            context.learn(fact)
        return t, last

    def _chosen(self, name: str, holds: Node, exists: Proof) -> tuple[Node, Fact]:
        t = self.context.witness(name, number("the_number", holds))
        return t, self.context.fact(holds(t), Proof("chosen", holds, exists))

    def _mean_value(self, rule: Fact | None) -> None:
        context = self.context
        if rule is None:  # the ends are equal
            f, (a, b) = function(partial(self.term, self.given[0])), map(self.term, self.given[1:])
            equal = alike_under(f, b, a, context.holds(compare(b, "==", a)))
            context.learn(context.fact(compare(f(b), "==", f(a)), equal))
            return
        smooth, alike = rule.claim.args
        try:
            with context.tentatively():
                self._alike(context.fact(alike, Proof(rule, context.holds(smooth))))
        except Stuck:  # the checker has named the point, and found that the function may not be smooth there
            return

    def _box(self, formula: Term, *ranges: Term) -> None:
        context, variables = self.context, [variable("x") for _ in ranges[::3]]
        goal = compare(self.term(formula, *variables), ">", ZERO)
        terms = dict(zip(variables, map(self.term, ranges[::3]), strict=True))
        ends = ([context.canonical(self.term(each)) for each in ranges[start::3]] for start in (1, 2))
        bounds = [
            and_(compare(low, "<=", x), compare(x, "<=", high)) for x, low, high in zip(variables, *ends, strict=True)
        ]
        lemma = goal
        for bound in reversed(bounds):
            lemma = implies(bound, lemma)
        facts = (context.holds(replaced(bound, terms)) for bound in bounds)
        context.learn(
            context.fact(replaced(goal, terms), Proof(Calculation(lemma, "interval", variables=terms), *facts))
        )

    def _whole(self, formula: Term) -> None:
        context, n = self.context, self.term(formula)
        if (above := context.decide(compare(n, ">", -ONE))).holds:
            proof = Proof("whole_not_negative", n, context.holds(whole(n)), above.fact)
            context.learn(context.fact(compare(n, ">=", ZERO), proof))

    def _same(self, first: Term, second: Term) -> None:
        context, (x, y) = self.context, map(self.term, (first, second))
        try:
            equal = context.congruent(x, y, lambda a, b: context.holds(compare(a, "==", b)))
        except Stuck:  # the checker only made their symbols
            return
        context.learn(context.fact(compare(x, "==", y), equal))

    def _unfold(self, state: Term) -> None:
        x = self.term(state)
        x = x.args[0].args[0] if x.op == "if" else x
        self.context.learn(self.context.fact(compare(x, "==", replayed(x)), Proof("eq_refl", "R", x)))

    def failing(self) -> tuple[Node, None]:
        """The step at which the claim of an induction holds, while it fails at the next."""
        context, (a, b) = self.context, map(self.term, self.given[1:])

        def holds(is_replayed: bool, t: Node) -> Node:
            found, defined = self.symbols.formula(self.given[0], t, is_replayed=is_replayed, is_condition=True)
            return and_(defined, found)

        plainly, stepwise = (function(partial(holds, is_replayed)) for is_replayed in (False, True))
        premises = whole(a), whole(b), compare(a, "<=", b), stepwise(a), claim("not", plainly(b))
        exists = Proof("failing_step", plainly, a, b, *map(context.holds, premises))

        def there(t: Node) -> Node:
            rest = claim("and", plainly(t), claim("not", stepwise(t + ONE)))
            return and_(whole(t), compare(t, ">=", a), compare(t + ONE, "<=", b), rest)

        t, found = self._chosen("step", function(there), exists)
        for _ in range(4):
            first, found = (
                context.fact(x, Proof(name, *found.claim.args, found))
                for x, name in zip(found.claim.args, ("proj1", "proj2"), strict=True)
            )
            context.suspect(first) if first.claim is plainly(t) else context.learn(first)
        context.suspect(found)
        return t, None


def _curve(f: Node, x: Node) -> Proof:
    if x not in f.free or f is x:
        return Proof("CVariable") if f is x else Proof("CConstant", f)
    orders = [f.data] if f.op == "^" else [f.data - 1] if f.op == "root" else []
    return Proof({**_CURVES, "^": "CPow", "root": "CRoot"}[f.op], *orders, *(_curve(part, x) for part in f.args))


def _slope(f: Node, x: Node) -> Node:
    """As the prelude's `slope_at` has it."""
    if x not in f.free or f is x:
        return ONE if f is x else ZERO
    slopes: dict[str, Callable[..., Node]] = {
        "negative": lambda u, du: number("negative", du),
        "^": lambda u, du: integer(f.data) * u ** max(f.data - 1, 0) * du,
        "+": lambda u, v, du, dv: du + dv,
        "-": lambda u, v, du, dv: du - dv,
        "*": lambda u, v, du, dv: du * v + u * dv,
        "/": lambda u, v, du, dv: (du * v - dv * u) / (v * v),
        "exp": lambda u, du: f * du,
        "ln": lambda u, du: du / u,
        "root": lambda u, du: f / (integer(f.data) * u) * du,
    }
    return slopes[f.op](*f.args, *(_slope(part, x) for part in f.args))


def _allows(f: Node, x: Node, is_smooth: bool) -> Node:
    """As the prelude's `allows` has it: that the function is defined, or that it is smooth."""
    if x not in f.free or f is x:
        return TRUE
    parts, last = [_allows(part, x, is_smooth) for part in f.args], f.args[-1]
    if f.op in ("/", "ln"):
        parts.append(compare(last, "!=" if f.op == "/" else ">", ZERO))
    if f.op == "root":
        odd, even = (compare(last, "!=", ZERO), ">") if is_smooth else (TRUE, ">=")
        parts.append(odd if f.data % 2 else compare(last, even, ZERO))
    found = parts.pop()
    for part in reversed(parts):
        found = claim("and", part, found)
    return found
