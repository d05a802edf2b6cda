"""A stated estimator, written with sample averages: proved for every sample size, or shown to be biased at one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any, NoReturn

import sympy
from sympy.utilities.iterables import multiset_partitions

from verify.kernel.algebra import Expr, expand, is_zero
from verify.kernel.distribution import Distribution
from verify.kernel.errors import Undecided
from verify.kernel.formula import Namespace, expectation_depth, parse_one
from verify.kernel.guard import fail
from verify.kernel.real import ONE, Rational, Real, real, total
from verify.kernel.records import record
from verify.kernel.rules import Context, Statement, Witness, about, require
from verify.kernel.terms.evaluation import Names
from verify.kernel.terms.term import Term
from verify.kernel.verdicts import Finding, proved
from verify.theories.lemmas.lemma import AboutLemma, Lemma
from verify.theories.lemmas.spaces import Distributions, Mixtures, Space, Supply
from verify.theories.sketches.coordinates import named
from verify.theories.sketches.notation import read_sketch
from verify.theories.sketches.statements import MAX_ORDER, AboutSketch, Count
from verify.theories.sketches.symbolic import Symbolic, domain, to_sympy
from verify.theories.sketches.trace import trace

MAX_AVERAGES = 6
MAX_SUCCESSORS = 10
MAX_TERMS = 100_000

Successors = list[tuple[Real, Distribution]]
Average = Callable[[Callable[[Sequence[Real]], Real]], Real]


class _Samples(Namespace):
    def __init__(self, values: Mapping[str, Real], average: Average) -> None:
        super().__init__(values)
        self.average = average

    def expectation(self, body: Term, names: Names) -> Real:
        return self.average(lambda y: _Samples({"k": self.values["k"], **named("y", y)}, self.average).evaluate(body))


@dataclass(frozen=True)
class _SampleSizes(Space):
    """Every size from `fewest` up. No list of cases covers them, so the lemma can only be refuted."""

    fewest: int

    def admits(self, value: Any) -> bool:
        return isinstance(value, Rational) and value.denominator == 1 and self.fewest <= value <= MAX_ORDER

    def build(self, supply: Supply) -> NoReturn:
        fail(Undecided("the number of samples has no bound"))

    def __str__(self) -> str:
        return f"every integer from {self.fewest}"


@record
class HasEstimator(AboutSketch, AboutLemma, name="has_estimator"):
    """These formulas are unbiased for every number k of samples from `fewest` up.

    In them `E[...]` averages over the k sampled sketches, whose components are y1, y2, ...
    """

    estimator: tuple[str, ...]
    fewest: Count = 1

    def is_small(self, k: int, successors: Successors) -> bool:
        depth = max((expectation_depth(parse_one(formula)) for formula in self.estimator), default=0)
        return bool(len(successors) ** k * k ** max(depth, 1) <= MAX_TERMS)

    def sides(self, context: Context, k: int, successors: Successors) -> tuple[tuple[Real, ...], tuple[Real, ...]]:
        """The mixture's sketch, and the estimator's exact expectation over all tuples of k successors."""
        require(self.is_small(k, successors), f"the expectation has more than {MAX_TERMS:,} terms.")
        sketch = read_sketch(self.sketch, context.functionals)
        truth = sketch(Distribution.mixture(successors))
        require(len(truth) == len(self.estimator), "the estimator needs one formula a component.")
        tuples = list(product([(chance, sketch(dist)) for chance, dist in successors], repeat=k))

        def estimate(formula: str, drawn: Sequence[Sequence[Real]]) -> Real:
            scope = _Samples({"k": real(len(drawn))}, lambda function: total(map(function, drawn)) / len(drawn))
            return scope.evaluate(parse_one(formula))

        return truth, tuple(
            total(prod((c for c, _ in draw), start=ONE) * estimate(formula, [y for _, y in draw]) for draw in tuples)
            for formula in self.estimator
        )

    def lemma(self, context: Context) -> Lemma:
        def estimator_is_unbiased(k: Real, successors: Successors) -> bool:
            truth, mean = self.sides(context, int(k), successors)
            return truth == mean

        sizes, successors = _SampleSizes(self.fewest), Mixtures(Distributions(None, None, None), MAX_SUCCESSORS)
        return Lemma(estimator_is_unbiased, {"k": sizes, "successors": successors})

    def __str__(self) -> str:
        return f"({', '.join(self.estimator)}) estimates ({self.sketch}) without bias for every k >= {self.fewest}"


@record
class EstimatorIdentity(Witness, name="estimator_identity"):
    """The expectation of a polynomial in sample averages, with the number k of samples as a symbol."""

    def check(self, statement: Statement, context: Context) -> Finding:
        claimed = about(statement, HasEstimator)
        traced = trace(read_sketch(claimed.sketch, context.functionals))
        require(len(traced.formulas) == len(claimed.estimator), "the estimator needs one formula a component.")
        k = sympy.Symbol("extra", nonnegative=True) + claimed.fewest
        linear = list(traced.dist.expectations.integrands)
        averaged: dict[Expr, Expr] = {}

        def average(function: Callable[[Sequence[Real]], Real]) -> Real:
            body = expand(to_sympy(function([Symbolic(formula) for formula in traced.formulas])))
            terms = []
            for term in sympy.Add.make_args(body):
                shared, own = term.as_independent(
                    *set().union(*(f.free_symbols for f in traced.formulas)), as_Add=False
                )
                require(not own.has(k, *k.free_symbols, *averaged), "an average does not factor out of another.")
                name = sympy.Symbol(f"average[{sympy.srepr(own)}]", real=True) if own.free_symbols else own
                averaged.update({name: own} if own.free_symbols else {})
                terms.append(shared * name)
            return Symbolic(sympy.Add(*terms))

        for formula, target in zip(claimed.estimator, traced.formulas, strict=True):
            with domain() as conditions:
                estimate = expand(to_sympy(_Samples({"k": Symbolic(k)}, average).evaluate(parse_one(formula))))
            require(not conditions, f"{formula} may be undefined.")
            require(not averaged or estimate.is_polynomial(*averaged), f"{formula} is no polynomial in averages.")
            mean = sum(_expected(term, averaged, k, linear) for term in sympy.Add.make_args(estimate))
            require(is_zero(mean - target), f"the expectation of {formula} is not identically the sketch.")
        return proved(f"an identity for every k >= {claimed.fewest}, every transition law and {traced.scope}")


def _expected(term: Expr, averaged: Mapping[Expr, Expr], k: Expr, linear: list[Expr]) -> Expr:
    """A product of averages is a sum over the ways in which their sample indices coincide."""
    powers = {name: int(power) for name, power in term.as_powers_dict().items() if name in averaged}
    require(sum(powers.values()) <= MAX_AVERAGES, f"a term multiplies more than {MAX_AVERAGES} averages.")
    factors = [averaged[name] for name, power in powers.items() for _ in range(power)]
    if not factors:
        return term

    def over_successors(own: Expr) -> Expr:
        # An expectation averages to that of the mixture. Of anything else, nothing is known.
        return own if own in linear else sympy.Symbol(f"successors[{sympy.srepr(own)}]", real=True)

    ways = (
        sympy.Mul(
            *((k - n) * over_successors(sympy.Mul(*(factors[i] for i in block))) for n, block in enumerate(blocks))
        )
        for blocks in multiset_partitions(list(range(len(factors))))
    )
    return term.xreplace(dict.fromkeys(powers, 1)) * sum(ways) / k ** len(factors)
