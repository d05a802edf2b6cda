"""Evidence for an inequality, and for the best constant in one."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from operator import add
from typing import Any, NamedTuple

from flint import fmpq

from verify.answers.figures import Figure
from verify.answers.notes import GaveUp, Searched
from verify.exhibits.model import Exhibit
from verify.kernel.exact import exact
from verify.kernel.formula import parse
from verify.kernel.real import Rational, Real
from verify.kernel.rules import Context, Witness
from verify.kernel.terms.arithmetic import OPERATORS
from verify.kernel.terms.printing import SIGN, printed
from verify.kernel.terms.term import Term, subterms
from verify.output.progress import Progress
from verify.search.lemmas.hunt import EVALUATIONS, Extreme, hunt
from verify.search.lemmas.listing import list_cases
from verify.search.lemmas.maximise import maximise
from verify.search.lemmas.points import middle, simplest
from verify.search.lemmas.proving import WORK, prove
from verify.search.lemmas.sampling import CASES
from verify.search.lemmas.scales import formula_of
from verify.search.lemmas.settle import settle_lemma
from verify.theories.lemmas.big_o import BigO
from verify.theories.lemmas.counterexample import Counterexample
from verify.theories.lemmas.every_case import EveryCase
from verify.theories.lemmas.inequality import Inequality, Notation, conditions, every
from verify.theories.lemmas.lemma import Lemma, assume

ROUNDING = fmpq(1, 10**9)
MARGINS = ((fmpq(0), fmpq(1, 10**6)), (fmpq(2, 10**5), fmpq(9, 10**5)))
"""Where a bound is looked for, beyond the best value seen: first the truth if it is simple, then one with room."""


def settle_inequality(
    statement: Inequality,
    context: Context,
    profile: str = "quick",
    seed: int = 0,
    budget: int | None = None,
    kept_proof: Witness | None = None,
    accepted: Sequence[Figure] = (),
) -> Iterator[Witness | Searched | GaveUp | Figure | Exhibit]:
    if isinstance(statement, BigO):
        from verify.search.lemmas.orders.settle import settle_big_o

        return iter([kept_proof]) if kept_proof else settle_big_o(statement, context, seed, budget)
    lemma = statement.lemma(context)
    formula = formula_of(statement, lemma)
    return settle_lemma(lemma, profile, seed, budget, accepted=accepted, kept_proof=kept_proof, formula=formula)


class Reached(NamedTuple):
    """The formula is at least this extreme at these arguments."""

    value: Fraction
    witness: Counterexample


@dataclass
class Extremum:
    """The search for the supremum of the left side of `statement` if `sign` is 1, or for its infimum if it is -1."""

    statement: Inequality
    sign: int
    context: Context
    seed: int
    budget: int | None

    def reached(self) -> tuple[Reached | None, list[Reached]]:
        """The best witness; and if there seems to be no bound, ever better ones."""
        hypotheses, own = conditions(self.statement.assume), self.statement.own(self.context)
        ((_, formula, *_),) = conditions([self.statement.text])
        evaluations, calls = max(2, int(EVALUATIONS["quick"] * self._share)), count()
        progress = Progress(printed(formula))

        def objective(**arguments: Any) -> Real:
            progress.of("hunting")(next(calls), 2 * evaluations)
            namespace = Notation(own, arguments)
            assume(every(namespace, hypotheses))
            return self.sign * namespace.evaluate(formula)

        strategies = self.statement.lemma(self.context).strategies

        def plainer(extreme: Extreme, floor: Real) -> Extreme:
            lemma = Lemma(lambda **arguments: objective(**arguments) < floor, strategies)
            witness = hunt(lemma, 1, self.seed, [Counterexample(extreme.arguments).decoded()]).counterexample
            return Extreme(objective(**witness.decoded()), witness.arguments) if witness else extreme

        with progress:
            found = maximise(strategies, objective, evaluations, self.seed)
            # A witness of growth is for reading, so it may give up half of its gain to be simple.
            values = [middle(each.value) for each in found.growing]
            floors = map(add, values, [first - abs(first) for first in values[:1]] + values)
            growing = [self._rounded(plainer(e, Rational(f / 2))) for e, f in zip(found.growing, floors, strict=True)]
        return growing[-1] if growing else found.best and self._rounded(found.best), growing

    def bound(self, reached: Reached, bounded_by: Callable[[Fraction], Inequality]) -> tuple[Fraction, Witness] | str:
        """A constant near the best value, with a proof of the statement that it gives; or why there is none."""
        value = self.sign * fmpq(*reached.value.as_integer_ratio())
        scale = min(abs(value), 1) if abs(value) > ROUNDING * 10 else 1
        near = [simplest(value + low * scale, value + high * scale) for low, high in MARGINS]
        for constant in dict.fromkeys(self.sign * exact(Rational(each)) for each in near):
            lemma = bounded_by(constant).lemma(self.context)
            with Progress(f"the bound {constant}") as progress:
                found = prove(lemma, reached.witness.arguments, WORK * self._share**0.5, progress)
            if found.proof and found.is_whole:
                return constant, found.proof
            if isinstance(listed := list_cases(lemma, self._share), EveryCase):
                return constant, listed
        return found.reason

    @property
    def _share(self) -> float:
        return (self.budget or CASES["quick"]) / CASES["quick"]

    def _rounded(self, extreme: Extreme) -> Reached:
        """A long or irrational value is rounded to the side on which the witness still reaches it."""
        value = middle(extreme.value)
        if type(extreme.value) is not Rational and extreme.value >= Rational(plain := _plain(value)):
            value = plain
        elif type(extreme.value) is not Rational or value.q > 10**6:
            value = (value / ROUNDING - fmpq(1, 1000)).floor() * ROUNDING
        return Reached(self.sign * exact(Rational(value)), Counterexample(extreme.arguments))


def _plain(value: Any) -> Any:
    """Roots may cancel, and leave a fraction."""
    return simplest(value - ROUNDING**3, value + ROUNDING**3) if value else value


class Scaling(NamedTuple):
    """An inequality read as `free relation c * scaled`. Where the constant stands alone, `scaled` is empty."""

    free: str
    relation: str
    scaled: str

    def at(self, constant: Fraction | str) -> str:
        product = f"{constant} * {self.scaled}".removeprefix("1 * ") if self.scaled else str(constant)
        return f"{self.free} {self.relation} {product}"


def scaling(text: str) -> Scaling | None:
    """The constant is the one written on the right, or else on the left, or else an unwritten 1 on the right."""
    match parse(text):
        case [[("compare", left, ("<" | "<=" | ">" | ">=") as relation, right), _]]:
            direction = relation[0]
        case _:
            return None
    if _without_constants(right) is right and _without_constants(left) is not left:
        direction, left, right = "<" if direction == ">" else ">", right, left
    if _is_constant(left):
        return None
    rest = _without_constants(right)
    return Scaling(printed(left), f"{direction}=", "" if rest is None else printed(rest, SIGN))


def _without_constants(term: Term) -> Term:
    """A product without its constant factors, or None if nothing else is left. It is the term itself if it has none."""
    match term:
        case _ if _is_constant(term):
            return None
        case ("negative", operand):
            return _without_constants(operand)
        case ("*" | "/" as symbol, left, right):
            first, second = _without_constants(left), _without_constants(right)
            if second is None:
                return first
            if first is None:
                return second if symbol == "*" else ("/", 1, second)
            return term if first is left and second is right else (symbol, first, second)
    return term


def _is_constant(term: Term) -> bool:
    known = {*OPERATORS, "number", "sqrt", "root", "exp", "log"}
    return all(type(part) is int or (type(part) is tuple and part[0] in known) for part in subterms(term))
