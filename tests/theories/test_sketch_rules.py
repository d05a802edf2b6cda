"""Each rule accepts a witness worked by hand, and rejects it once damaged or offered for another statement."""

from dataclasses import replace
from fractions import Fraction

import pytest

from verify import Distribution
from verify.kernel.checker import certify, check, examine
from verify.kernel.errors import InvalidCertificate
from verify.kernel.facts import Fact, Parts
from verify.kernel.real import real
from verify.kernel.rules import Context
from verify.search.lemmas.proving import prove
from verify.search.lemmas.stated_identities import prove_operator
from verify.statements import (
    PSI,
    AllOf,
    Closed,
    EverySketch,
    HasEstimator,
    HasExtremeOperator,
    HasKernel,
    Homogeneous,
    Implies,
    Linear,
    MixtureConsistent,
    Not,
    Unbiased,
)
from verify.theories.identities.estimators import EstimatorIdentity
from verify.theories.lemmas.arguments import encode
from verify.theories.lemmas.counterexample import Counterexample
from verify.theories.sketches.collision import Collision, Mix, Shift
from verify.theories.sketches.coordinates import Coordinates
from verify.theories.sketches.general import Instance
from verify.theories.sketches.interval_collision import Enclosure, IntervalCollision
from verify.theories.sketches.kernels import Kernel
from verify.theories.sketches.lines import FiniteDifference, NonPolynomialLine
from verify.theories.sketches.span import Inspection
from verify.theories.sketches.statements import (
    QuantileWithCompanions,
    ReparametrisesBlocks,
    SpansBlocks,
)

ZERO, ONE, COIN = Distribution({0: 1}), Distribution({1: 1}), Distribution({0: "1/2", 1: "1/2"})
MEDIANS = Collision({0: "7/8", 2: "1/8"}, {0: "3/4", 1: "1/4"}, Mix({0: "1/8", 2: "7/8"}, "1/2"))
VARIANCES = Collision(ZERO, ONE, Mix(ZERO, "1/2"))
GRID = Collision({"1/2": 1}, COIN, Shift("1/2", 1))
# ln((1 + e)/2), at which a point mass has the E exp(Z) of a coin.
BOX = Enclosure((("x1", "1"),), ("0.62011450695827752463176337350967907383977",), "1e-30")
EXPONENTIALS = IntervalCollision(COIN, BOX, Shift(0, "1/2"))
MEAN_VARIANCE = Coordinates(
    ("z", "z**2"), ("y1", "y2 + u1**2"), ("u1", "u2 - u1**2"), ("r + g*u1", "r**2 + 2*r*g*u1 + g**2*u2")
)
HALF_SQUARE = Kernel(("(z1 - z2)**2/2",), 2)
PRINTED = HasEstimator("mean, variance", ("E[y1]", "E[(y1 - E[y1])**2] + E[y2]"))
BESSEL = HasEstimator("mean, variance", ("E[y1]", "k/(k - 1)*E[(y1 - E[y1])**2] + E[y2]"), 2)
HALVES = [(real("1/2"), ZERO), (real("1/2"), ONE)]
BIAS = Counterexample({"k": "2", "successors": encode(HALVES)})
MISS = Counterexample({"Z": encode(COIN)})
MAXIMA = prove_operator(HasExtremeOperator("max", "max", 2, 1), Context()).proof
GHOST = Counterexample({"successors": encode([(1, 0, ZERO), (0, 0, ONE)])})
LEMMA = EverySketch(Implies(Homogeneous(PSI), Unbiased(PSI)))
LEMMA_FACTS = (Fact(Homogeneous("variance"), HALF_SQUARE), Fact(Unbiased("variance"), VARIANCES))


def line(**changes):
    return replace(NonPolynomialLine(ZERO, ONE, 0, "1/3"), **changes)


@pytest.mark.parametrize(
    ("statement", "witness", "verdict"),
    [
        (Closed("median, mean"), MEDIANS, "refuted"),
        (Unbiased("variance"), VARIANCES, "refuted"),
        (Closed("categorical(0, 1)"), GRID, "refuted"),
        (Closed("E[exp(z)]", True), EXPONENTIALS, "refuted"),
        (Homogeneous("mean**3", 2), FiniteDifference(ZERO, ONE, 3), "refuted"),
        (Homogeneous("max"), line(elsewhere=0), "refuted"),
        (Unbiased("std"), line(), "refuted"),
        (Homogeneous("entropic(-1)"), line(), "refuted"),
        (Closed("mean, variance", True), MEAN_VARIANCE, "proved"),
        (Unbiased("mean, variance", 2), MEAN_VARIANCE, "proved"),
        (ReparametrisesBlocks("mean, variance", "zero"), MEAN_VARIANCE, "proved"),
        (Homogeneous("variance", 2), HALF_SQUARE, "proved"),
        (HasKernel("variance", ("(z1 - z2)**2",), 2), MISS, "refuted"),
        (PRINTED, BIAS, "refuted"),
        (BESSEL, EstimatorIdentity(), "proved"),
        (HasExtremeOperator("max", "max", 2, 1), MAXIMA, "proved"),
        (HasExtremeOperator("max", "max", over="all"), GHOST, "refuted"),
        (SpansBlocks("E[z + z**2], E[z - z**2]", "zero"), Inspection(), "proved"),
        (SpansBlocks("mean, moment(3)", "complex"), Inspection(), "refuted"),
        (SpansBlocks("E[cos(z)]", "complex"), Inspection(), "refuted"),
        (SpansBlocks("E[cos(z)], E[sin(z)]", "real"), Inspection(), "refuted"),
        (Not(Closed("median, mean")), Parts((Fact(Closed("median, mean"), MEDIANS),)), "proved"),
        (LEMMA, Instance("variance", None, LEMMA_FACTS), "refuted"),
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_a_sound_witness_earns_its_verdict_and_no_other(statement, witness, verdict):
    certificate, finding = certify(statement, witness)
    assert finding.verdict == check(certificate).verdict == verdict
    with pytest.raises(InvalidCertificate, match="earns"):
        check(replace(certificate, verdict="supported"))


UNSOUND = {
    "not twins": (Closed("median, mean"), replace(MEDIANS, q=COIN)),
    "twins of another sketch": (Closed("median, variance"), MEDIANS),
    "twins that stay twins": (Closed("mean"), MEDIANS),
    "weight outside": (Closed("variance"), replace(VARIANCES, move=Mix(ZERO, 2))),
    "a collision says nothing of homogeneity": (Homogeneous("variance"), VARIANCES),
    "a shift says nothing of unbiasedness": (Unbiased("categorical(0, 1)"), GRID),
    "an undiscounted shift": (Closed("categorical(0, 1)", True), GRID),
    "a discounted shift": (Closed("E[exp(z)]"), EXPONENTIALS),
    "equal to 40 digits": (Closed("E[exp(z)]", True), Collision(COIN, {BOX.centre[0]: 1}, EXPONENTIALS.move)),
    "a box that misses": (Closed("E[exp(z)]", True), replace(EXPONENTIALS, q=replace(BOX, centre=("0.6201145",)))),
    "a box of no size": (Closed("E[exp(z)]", True), replace(EXPONENTIALS, q=replace(BOX, radius=0))),
    "mass that leaks": (
        Closed("E[exp(z)]", True),
        replace(EXPONENTIALS, q=replace(BOX, atoms=(("x1", f"1 + x1 - {BOX.centre[0]}"),))),
    ),
    "an equation too many": (Closed("E[exp(z)], mean", True), EXPONENTIALS),
    "a constant component differs": (Closed("E[exp(z)], E[z > 0]", True), EXPONENTIALS),
    "a closed sketch stays together": (Closed("E[exp(z)]"), replace(EXPONENTIALS, move=Shift(1, 1))),
    "a difference is no refutation of every degree": (Homogeneous("mean**13"), FiniteDifference(ZERO, ONE, 5)),
    "a difference of too low an order": (Homogeneous("mean**3", 3), FiniteDifference(ZERO, ONE, 3)),
    "a vanishing difference": (Linear("mean"), FiniteDifference(ZERO, ONE, 2)),
    "a curve says nothing of closedness": (Closed("max"), line(elsewhere=0)),
    "a polynomial line": (Homogeneous("mean**13"), line()),
    "a polynomial that is met": (Homogeneous("max"), line(elsewhere=1)),
    "a polynomial under a root": (Homogeneous("sqrt(mean**4 + 2*mean**2 + 1)"), line()),
    "a polynomial under a logarithm": (Homogeneous("log(exp(mean)*2)"), line()),
    "a polynomial behind nested functions": (Homogeneous("exp(9*log(mean + 1) + log(mean + 2))"), line()),
    "a polynomial times a trigonometric 1": (Homogeneous("mean**5*(sin(mean)**2 + cos(mean)**2)"), line()),
    "a polynomial times logarithms that cancel": (
        Homogeneous("mean**5*log(mean**2 + 2*mean + 2)/log((mean**2 + 2*mean + 2)**2)"),
        line(),
    ),
    "a wrong binomial": (Closed("mean, variance"), replace(MEAN_VARIANCE, shift=("r + u1", "r**2 + r*u1 + u2"))),
    "no discount": (Closed("mean, variance", True), replace(MEAN_VARIANCE, shift=("r + u1", "r**2 + 2*r*u1 + u2"))),
    "no shift": (Closed("mean, variance"), replace(MEAN_VARIANCE, shift=None)),
    "decoding peeks": (
        MixtureConsistent("variance"),
        Coordinates(("z", "z**2"), ("u1", "y1 + u1**2"), ("u2 - u1**2",)),
    ),
    "decoding divides by zero": (
        MixtureConsistent("mean, mean*moment(2)"),
        Coordinates(("z", "z**2"), ("y1", "y2/y1"), ("u1", "u1*u2")),
    ),
    "an even root": (MixtureConsistent("mean**2"), Coordinates(("z",), ("sqrt(y1)",), ("u1**2",))),
    "too few samples": (Unbiased("mean, variance", 1), MEAN_VARIANCE),
    "max is no expectation": (Unbiased("max"), Coordinates(("max",), ("y1",), ("u1",))),
    "a root is no polynomial": (Unbiased("exp(mean)"), Coordinates(("z",), ("log(y1)",), ("exp(u1)",))),
    "a block with a gap": (ReparametrisesBlocks("moment(2)", "zero"), Coordinates(("z**2",), ("y1",), ("u1",))),
    "a doubled kernel": (Homogeneous("variance"), Kernel(("(z1 - z2)**2",), 2)),
    "a kernel of two draws": (Linear("variance"), HALF_SQUARE),
    "another kernel": (HasKernel("variance", ("(z1 - z2)**2",), 2), HALF_SQUARE),
    "a kernel that is right": (HasKernel("variance", HALF_SQUARE.kernel, 2), MISS),
    "an estimator that is right": (BESSEL, BIAS),
    "fewer samples than stated": (replace(PRINTED, fewest=3), BIAS),
    "a biased estimator": (PRINTED, EstimatorIdentity()),
    "an estimator undefined at k = 1": (replace(BESSEL, fewest=1), EstimatorIdentity()),
    "averaging maxima": (HasEstimator("max", ("E[y1]",)), EstimatorIdentity()),
    "impossible successors": (HasExtremeOperator("max", "max", 2, 1, "all"), MAXIMA),
    "the wrong extreme": (HasExtremeOperator("max", "min", 2, 1), MAXIMA),
    "an operator that is right": (HasExtremeOperator("max", "max"), GHOST),
    "not exponential polynomials": (SpansBlocks("E[abs(z)]", "real"), Inspection()),
    "the top quantile": (QuantileWithCompanions("quantile(1)"), Inspection()),
    "a discontinuous companion": (QuantileWithCompanions("median, max"), Inspection()),
    "a part left out": (
        AllOf((Not(Closed("median, mean")), Closed("mean"))),
        Parts((Fact(Closed("median, mean"), MEDIANS),)),
    ),
    "facts about another sketch": (LEMMA, Instance("mean", None, LEMMA_FACTS)),
    "a hypothesis left out": (LEMMA, Instance("variance", None, LEMMA_FACTS[1:])),
    "a hypothesis that fails": (LEMMA, Instance("max", None, (Fact(Homogeneous("max"), line(elsewhere=0)),))),
}


@pytest.mark.parametrize(("statement", "witness"), UNSOUND.values(), ids=UNSOUND)
def test_an_unsound_witness_is_rejected(statement, witness):
    with pytest.raises(InvalidCertificate):
        examine(statement, witness)


def test_the_printed_estimator_has_the_known_bias():
    means = [PRINTED.sides(Context(), k, HALVES)[1][1] for k in (1, 2, 3, 4)]
    assert means == [0, Fraction(1, 8), Fraction(1, 6), Fraction(3, 16)]


def test_no_list_of_sample_sizes_proves_an_estimator():
    """This one is unbiased up to 200 samples, and not beyond."""
    capped = HasEstimator("mean", ("E[y1] + max(k - 200, 0)",))
    assert prove(capped.lemma(Context()), BIAS.arguments).proof is None
