"""Deciding a stated kernel, estimator or operator: its proof, or a counterexample from the simplest up."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, product

from verify.answers.decision import Decision
from verify.kernel.distribution import Distribution
from verify.kernel.errors import InvalidCertificate, InvalidInput
from verify.kernel.rules import Context, Witness
from verify.kernel.verdicts import Finding, Scope, Verdict
from verify.search.lemmas.proving import Proving, prove
from verify.search.sketches.grids import small_distributions
from verify.theories.identities.estimators import EstimatorIdentity, HasEstimator
from verify.theories.identities.kernels import HasKernel
from verify.theories.identities.operators import HasExtremeOperator
from verify.theories.lemmas.arguments import encode
from verify.theories.lemmas.counterexample import Counterexample
from verify.theories.sketches.kernels import Kernel
from verify.theories.sketches.notation import read_sketch

StatedIdentity = HasKernel | HasEstimator | HasExtremeOperator

_SUPPORT = [Fraction(n) for n in (0, 1, -1, 3)]
_CHANCES = (Fraction(1, 2), Fraction(1, 3))


def decide_identity(statement: StatedIdentity, context: Context) -> Decision:
    read_sketch(statement.sketch, context.functionals)  # a mistake in it is bad input, and no failed search
    for witness in _candidates(statement, context):
        with suppress(InvalidCertificate):
            return Decision(statement, witness, context)
    scope = Scope(f"neither a proof nor a counterexample was found that {statement}")
    return Decision(statement, Finding(Verdict.INCONCLUSIVE, scope), context)


def prove_operator(statement: HasExtremeOperator, context: Context) -> Proving:
    return prove(statement.lemma(context), {"successors": encode([(1, 0, Distribution.point(1))])})


def _candidates(statement: StatedIdentity, context: Context) -> Iterator[Witness]:
    """The checker says which, if any, is good."""
    plain = list(small_distributions(_SUPPORT, (1, 2)))
    if isinstance(statement, HasKernel):
        yield Kernel(statement.kernel, statement.degree)
        yield from (_case(Z=dist) for dist in small_distributions(_SUPPORT, (1, 2, 3, 4)))
    elif isinstance(statement, HasEstimator):
        yield EstimatorIdentity()
        # One sample shows no spread at all, so two make the fairer example.
        for k in dict.fromkeys((max(2, statement.fewest), statement.fewest, statement.fewest + 2)):
            for chance, (first, second) in product(_CHANCES, combinations(plain, 2)):
                yield _case(k=k, successors=[(chance, first), (1 - chance, second)])
    else:
        for chance, reward, (first, second) in product((*_CHANCES, Fraction(1)), _SUPPORT[:2], product(plain, plain)):
            yield _case(successors=[(chance, reward, first), (1 - chance, 0, second)])
        with suppress(InvalidInput):  # such as a sketch of several components
            found = prove_operator(statement, context)
            yield from [found.proof] if found.is_whole and found.proof else (_case(**start) for start in found.starts)


def _case(**arguments: object) -> Counterexample:
    return Counterexample({name: encode(value) for name, value in arguments.items()})
