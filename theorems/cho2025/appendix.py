"""Mixture-consistency, from the paper's appendix."""

from itertools import chain, islice

from verify import Evidence, Run, settle
from verify.statements import PSI, AllOf, Closed, EverySketch, Implies, MixtureConsistent, Not

from .catalogue import talk
from .families import linear_sketches, reparametrised_sketches

EXPONENTIAL_POLYNOMIALS = "E[exp(z)], E[z*exp(z)], E[z**2*exp(-2*z)]"
CONSISTENT = ["moments(4)", EXPONENTIAL_POLYNOMIALS, "mean, variance", "max", "min"]
PROSE = "We read its prose, and not its displayed formulas"


@talk.claim(
    id="appendix.mixture-examples",
    title="Which of seven sketches are mixture-consistent",
    says=AllOf((*map(MixtureConsistent, CONSISTENT), *(Not(MixtureConsistent(s)) for s in ("variance", "median")))),
    expect="proved",
    source=f"The paper, Appendix C, Examples 1 to 5. {PROSE}",
    hypotheses=["Four moments and three exponential polynomials stand for their families."],
)
def mixture_examples(run: Run) -> Evidence:
    """The sketch of a mixture is a function of the weights and of its parts' sketches for moments, exponential
    polynomials, (mean, variance), the maximum and the minimum. For the variance alone, and for the median, it is not.
    """
    return settle(run)


@talk.claim(
    id="appendix.closed-implies-consistent",
    title="Closed sketches are mixture-consistent",
    says=EverySketch(Implies(Closed(PSI), MixtureConsistent(PSI))),
    expect="supported",
    source=f"The paper, Appendix C, Lemma C.3. {PROSE}",
    remark="A backup with no reward is a mixture, which is the reason in general.",
)
def closed_implies_consistent(run: Run) -> Evidence:
    """A Bellman closed sketch is mixture-consistent."""
    families = (reparametrised_sketches(run.seed), linear_sketches(run.seed))
    drawn = (islice(family, run.size(quick=5, full=25)) for family in families)
    return settle(run, chain(["max", "max, min", "mean, std", "entropic(-1)"], *drawn))
