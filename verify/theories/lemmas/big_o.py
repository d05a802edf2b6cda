"""Comparisons up to a constant, `f <= h + O(g)`, and up to logarithms too, `f <= O_tilde(g)`.

O(g) is c |g|, and O_tilde(g) is c |g| log(2 + s)^p, where s is the sum of the variables' absolute values. The statement
is that some c and p serve for all arguments. It can only get weaker as the factor of an |g| grows.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from typing import Annotated, Any

from pydantic import Field

from verify.kernel.errors import InvalidInput
from verify.kernel.formula import Namespace, parse, parse_one
from verify.kernel.real import Real
from verify.kernel.records import Exact, record
from verify.kernel.rules import Context, Statement, Witness, about, require
from verify.kernel.terms.printing import printed
from verify.kernel.terms.term import Term, subterms
from verify.kernel.verdicts import Finding, Scope, Verdict, refuted
from verify.theories.lemmas.domains import rationals
from verify.theories.lemmas.inequality import Inequality, Notation, conditions, every
from verify.theories.lemmas.lemma import AboutLemma, Lemma
from verify.theories.lemmas.proof import Proof
from verify.theories.lemmas.spaces import Integers, Space
from verify.theories.sketches.notation import Functionals, obstacle_in

ORDERS = ("O", "O_tilde")
FACTOR = "_c"
"""No variable has this name."""


def orders_in(term: Term) -> set[str]:
    return {part[0] for part in subterms(term) if type(part) is tuple and part[0] in ORDERS}


@record
class BigO(Inequality, name="big_o"):
    def links(self) -> list[tuple[Term, str, Term]]:
        """Each comparison of two neighbours."""
        if any(orders_in(term) for term in conditions(self.assume)):
            raise InvalidInput("a hypothesis cannot have O(...). Name its constant, as in 'x <= 10*y'.")
        found: list[tuple[Term, str, Term]] = []
        for term in conditions([self.text]):
            if term[0] != "compare":
                raise InvalidInput("with O(...), write comparisons alone, and separate them by commas.")
            found += zip(term[1::2], term[2::2], term[3::2], strict=False)
        return found

    def conclusions(self, factors: Mapping[str, Term]) -> list[Term]:
        return [_compared(*link, factors) for link in self.links()]

    def with_constant(self, constant: Any, power: int, context: Context) -> Inequality:
        """The ordinary inequality that these numbers make of it."""
        sizes = [2, *(_magnitude(name) for name, space in self.domains(context).items() if space.is_number)]
        c, logarithm = parse_one(str(constant)), ("log", reduce(lambda a, b: ("+", a, b), sizes))
        return self._ordinary({"O": c, "O_tilde": ("*", c, ("**", logarithm, power)) if power else c})

    def _ordinary(self, factors: Mapping[str, Term]) -> Inequality:
        return replace(Inequality(**vars(self)), text=", ".join(map(printed, self.conclusions(factors))))

    @property
    def has_logarithms(self) -> bool:
        return any("O_tilde" in orders_in(term) for term, _ in parse(self.text))

    def domains(self, context: Context) -> dict[str, Space]:
        return self._ordinary(dict.fromkeys(ORDERS, 1)).domains(context)

    def own(self, context: Context) -> Functionals:
        return self._ordinary(dict.fromkeys(ORDERS, 1)).own(context)

    def lemma(self, context: Context) -> Lemma:
        raise InvalidInput("a statement with O(...) is decided by a constant, or by arguments that defeat them all.")

    def in_words(self, context: Context) -> str:
        some = "some constant and some power of the logarithm" if self.has_logarithms else "some constant"
        return f"with {some}, {super().in_words(context)}"


def _compared(left: Term, relation: str, right: Term, factors: Mapping[str, Term]) -> Term:
    if not orders_in(left) | orders_in(right):
        return "compare", left, relation, right
    if relation in (">", ">=") or (relation == "==" and orders_in(left)):
        left, relation, right = right, relation.replace(">", "<"), left
    if relation in ("<", "<="):
        return "compare", _widened(left, -1, factors, -1), relation, _widened(right, 1, factors, 1)
    if relation != "==" or orders_in(left):
        raise InvalidInput("O(...) goes on the larger side of <= or <, or on one side of ==.")
    return "compare", _widened(right, -1, factors, 0), "<=", left, "<=", _widened(right, 1, factors, 0)


def _widened(term: Term, way: Term, factors: Mapping[str, Term], side: int) -> Term:
    """The largest value that its O's allow if `way` is 1, and the least if it is -1.

    `side` is 1 where the term adds to the larger side, -1 where it adds to the smaller, and 0 in an equation.
    """

    def inner(part: Term, sign: Term = 1, turned: int = 1) -> Term:
        return _widened(part, _times(way, sign), factors, side * turned)

    match term:
        case _ if not orders_in(term):
            return term
        case (("O" | "O_tilde") as name, g) if not orders_in(g):
            if side < 0:
                raise InvalidInput(f"{printed(term)} is on the smaller side. Write 'f <= O(g)' or 'f >= h - O(g)'.")
            return _times(way, ("*", factors[name], _magnitude(g)))
        case (("+" | "exp" | "max" | "min") as name, *parts):
            return name, *map(inner, parts)
        case ("-", first, second):
            return "-", inner(first), inner(second, -1, -1)
        case ("negative", part):
            return "negative", inner(part, -1, -1)
        case ("*", k, part) if not orders_in(k):
            return inner(("*", part, k))
        case (("*" | "/") as symbol, part, k) if not orders_in(k):
            return symbol, inner(part, ("if", ("compare", k, ">=", 0), 1, -1), -1 if _has_minus(k) else 1), k
        case ("**", base, exponent) if not orders_in(base):
            return inner(("exp", ("*", exponent, ("log", base))))
    raise InvalidInput(
        f"cannot read {printed(term)!r}. O(g) has one argument. It may be added, multiplied or divided by a formula "
        "without O, or stand in an exponent, exp, max or min. For sqrt(O(g)), write O(sqrt(g))."
    )


def _times(a: Term, b: Term) -> Term:
    return a * b if type(a) is type(b) is int else b if a == 1 else a if b == 1 else ("*", a, b)


def _has_minus(term: Term) -> bool:
    return term < 0 if type(term) is int else type(term) is tuple and term[0] == "negative"


def _magnitude(term: Term) -> Term:
    """Unlike abs, it gives zero no branch of its own in a proof."""
    return "if", ("compare", term, ">=", 0), term, ("negative", term)


@record
class Constants(Witness, name="big_o_constant"):
    constant: Exact
    power: Annotated[int, Field(strict=True, ge=0, le=50)]
    proof: Proof

    def check(self, statement: Statement, context: Context) -> Finding:
        claimed = about(statement, BigO)
        require(self.constant > 0, "the constant is not positive.")
        found = self.proof.check(claimed.with_constant(self.constant, self.power, context), context)
        named = constants_in_words(self.constant, self.power if claimed.has_logarithms else None)
        return replace(found, scope=Scope(f"{named}: {found.scope.text}", found.scope.figures))


def constants_in_words(constant: Any, power: int | None) -> str:
    return f"with the constant {constant}" + ("" if power is None else f" and the power {power} of the logarithm")


@record
class Family(Witness, name="big_o_family"):
    """For every c >= 1, arguments that meet the hypotheses, and fail with c as the factor of each |g|.

    That defeats every constant. It defeats every power too if a polynomial in c bounds the arguments: any constant
    times any power of their logarithm is then below c, once c is a large whole number.
    """

    arguments: dict[str, str]
    size: str | None
    """That polynomial."""
    proof: Proof

    def check(self, statement: Statement, context: Context) -> Finding:
        found = self.proof.check(Escapes(about(statement, BigO), self.arguments, self.size), context)
        is_complete = found.verdict == Verdict.PROVED and not found.provisos and "end unmet" not in self.proof.steps
        require(is_complete, "the proof leaves out some values of c.")
        where = ", ".join(f"{name} = {text}" for name, text in self.arguments.items())
        powers = ", and no power of a logarithm makes up for c" * (self.size is not None)
        return refuted(f"for every c >= 1, it is false with the constant c{f' at {where}' * bool(where)}{powers}")


class Escapes(AboutLemma):
    """The lemma in c that a family must prove."""

    def __init__(self, statement: BigO, arguments: Mapping[str, str], size: str | None) -> None:
        self.statement, self.terms = statement, {name: parse_one(text) for name, text in arguments.items()}
        self.size = size and parse_one(size)

    def lemma(self, context: Context) -> Lemma:
        statement, domains, own = self.statement, self.statement.domains(context), self.statement.own(context)
        require(set(self.terms) == set(domains), f"the arguments must be {', '.join(domains)}.")
        for name, space in domains.items():
            require(space.is_number, "a family has no distribution.")
            require(is_whole(self.terms[name]) or not isinstance(space, Integers), f"{name} may not be whole.")
        require(bool(self.size) == statement.has_logarithms, "a family has a size just if there is an O_tilde.")
        require(not self.size or is_polynomial(self.size), "the size is not a polynomial in c.")
        hypotheses, conclusions = conditions(statement.assume), statement.conclusions(dict.fromkeys(ORDERS, FACTOR))

        def escapes(c: Real) -> bool:
            at = Namespace({"c": c}).evaluate
            values = {name: at(term) for name, term in self.terms.items()}
            namespace = Notation(own, {**values, FACTOR: c})
            is_small = not self.size or all(-at(self.size) <= x <= at(self.size) for x in values.values())
            return is_small and every(namespace, hypotheses) and not every(namespace, conclusions)

        return Lemma(escapes, {"c": rationals(1)}, obstacle=obstacle_in(own))


def is_natural(term: Term) -> bool:
    """Whether it is plainly one of 0, 1, 2, ... when c is."""
    if type(term) is tuple:
        return term[0] in ("+", "*", "**") and all(map(is_natural, term[1:]))
    return term == "c" or (type(term) is int and term >= 0)


def is_whole(term: Term) -> bool:
    if type(term) is tuple and term[0] in ("+", "-", "*", "negative"):
        return all(map(is_whole, term[1:]))
    return type(term) is int or is_natural(term)


def is_polynomial(term: Term) -> bool:
    powers = (part for part in subterms(term) if type(part) is tuple and part[0] == "**")
    return is_natural(term) and all(type(part[2]) is int for part in powers)
