"""Learning for a risk measure."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from math import isqrt

from verify import MDP, Evidence, Run, settle, trial
from verify.experiments import Experiment, try_to_refute
from verify.statements import LearnerBound, RegretRate

from .catalogue import survey

FEI = "Our reconstruction of the idea of Fei, Yang, Chen and Wang (2021)"
WANG = "Our reconstruction of CVaR-UCBVI (Wang, Kallus and Sun 2023)"
FAMILY = (
    "Each of six actions pays 0 or 1 with the chance $q$ each, and otherwise 1/2. So all have the same mean. The last "
    "has $q = 1/8$, and the others have 1/8 plus a gap."
)
TUNED = (
    r"On one MDP regret grows like $\ln K$, so the gap shrinks with $K$. On such a gap even a learner that learns "
    "nothing loses little, so the family also has a wide gap. The control ignores its data."
)
SAFEST, WIDE = Fraction(1, 8), Fraction(3, 8)
CVAR, ENTROPIC, RARE = "cvar(1/2)", "entropic(-4)", "cvar(1/20)"


def bandit(*laws: Mapping[str, Fraction | str]) -> MDP:
    """Each action has the chance of each reward."""
    rows = [
        {"state": 0, "action": action, "next": 0, "probability": chance, "reward": reward}
        for action, law in enumerate(laws)
        for reward, chance in law.items()
    ]
    return MDP(rows, 1)


def spread(q: Fraction) -> dict[str, Fraction]:
    return {"0": q, "1/2": 1 - 2 * q, "1": q}


def tuned(run: Run, learner: str, objective: str) -> Iterator[Experiment]:
    for K in run.size(quick=(1_500, 25_000, 400_000), full=(1_500, 25_000, 400_000, 6_000_000)):
        for gap in (Fraction(8, isqrt(K)), WIDE):
            mdp = bandit(*[spread(SAFEST + gap)] * 5, spread(SAFEST))
            yield Experiment(mdp, K, learner=learner, objective=objective, beta=2)


@survey.claim(
    id="learning.entropic.rate",
    title="Entropic regret grows like the square root of K",
    says=RegretRate(Fraction(2, 5), Fraction(3, 5), objective=ENTROPIC),
    expect="supported",
    source=FEI,
    hypotheses=[FAMILY, r"The rate is $c = -4$, and the radius is fixed at $\beta = 2$."],
    remark=TUNED,
    ours=True,
)
def entropic_rate(run: Run) -> Evidence:
    r"""SF-LSVI on the sketch $E e^{cZ}$ meets a gap of $8/\sqrt{K}$ or $3/8$. Its worst regret for entropic risk over
    these grows like $K^p$, with $p$ between 0.4 and 0.6.
    """
    return settle(run, tuned(run, "sf-lsvi", ENTROPIC))


@survey.claim(
    id="learning.cvar.rate",
    title="CVaR regret grows like the square root of K",
    says=RegretRate(Fraction(2, 5), Fraction(3, 5), "cvar-ucbvi", CVAR),
    expect="supported",
    source=WANG,
    hypotheses=[FAMILY, r"The level is $1/2$, and the radius is fixed at $\beta = 2$."],
    remark=TUNED,
    ours=True,
)
def cvar_rate(run: Run) -> Evidence:
    r"""CVaR-UCBVI meets a gap of $8/\sqrt{K}$ or $3/8$. Its worst regret for CVaR over these grows like $K^p$, with $p$
    between 0.4 and 0.6.
    """
    return settle(run, tuned(run, "cvar-ucbvi", CVAR))


@survey.claim(
    id="learning.mean-is-not-enough",
    title="Learning the mean has linear regret for CVaR",
    says=RegretRate(Fraction(9, 10), Fraction(11, 10), objective=CVAR),
    expect="supported",
    source="Folklore",
    hypotheses=[
        "One action pays 1/2 with chance 4/5, and has the greater CVaR. The other pays 1 with chance 1/2, and has the "
        "greater mean.",
        r"The level is $1/2$, and the radius is $\beta = 1$.",
    ],
    remark="The control is CVaR-UCBVI with its valid radius, on the same MDP. Its regret is not linear.",
    ours=True,
)
def mean_is_not_enough(run: Run) -> Evidence:
    r"""Where the two optima differ, SF-LSVI for the mean has regret for CVaR that grows like $K^p$, with $p$ between
    0.9 and 1.1.
    """
    mdp = bandit({"0": "1/5", "1/2": "4/5"}, {"0": "1/2", "1": "1/2"})
    return settle(run, (Experiment(mdp, K, objective=CVAR, moments=1, beta=1) for K in (3_000, 30_000, 300_000)))


def rare_loss(actions: int) -> MDP:
    """The last action pays 1. The others pay nothing one time in twenty, so their CVaR at that level is 0."""
    return bandit(*[{"0": "1/20", "1": "19/20"}] * (actions - 1), {"1": "1"})


SHORTFALLS = "H**2*d + 4*sqrt(beta*d*H*T) + H**2*sqrt(K*log(2/delta)/2)"
BOUND_HYPOTHESES = [
    r"Rewards lie in $[0, 1]$, there are $d$ state-action pairs, and the level is $\alpha = 1/20$.",
    r"The radius is $\beta = \frac{H^2}{2}(O \ln 2 + \ln(2dT/\delta))$, where a pair has at most $O$ outcomes.",
]


@survey.claim(
    id="learning.cvar.bound",
    title="A regret bound for CVaR",
    says=LearnerBound(f"({SHORTFALLS})/level", learner="cvar-ucbvi", objective=RARE),
    expect="supported",
    source=WANG,
    hypotheses=BOUND_HYPOTHESES,
    remark="The bound is loose. These runs would not notice a wrong constant, or a radius without its logarithm.",
    ours=True,
)
def cvar_bound(run: Run) -> Evidence:
    r"""With probability at least $1 - \delta$, CVaR-UCBVI has

    $$\mathrm{Reg}(K) \le \frac{1}{\alpha} \left(H^2 d + 4 \sqrt{\beta d H T} + H^2 \sqrt{K \ln(2/\delta)/2}\right).$$
    """
    return trial(run, rare_loss(2), 300_000, delta=run.size(quick="1/4", full="1/10"))


@survey.claim(
    id="learning.cvar.bound.no-level",
    title="That bound without its factor of 1/α",
    says=LearnerBound(SHORTFALLS, learner="cvar-ucbvi", objective=RARE),
    expect="refuted",
    source="An error that we planted, to show that the test can catch one",
    hypotheses=BOUND_HYPOTHESES,
    repair="learning.cvar.bound",
    ours=True,
)
def cvar_bound_without_level(run: Run) -> Evidence:
    r"""With probability at least $1 - \delta$, CVaR-UCBVI has

    $$\mathrm{Reg}(K) \le H^2 d + 4 \sqrt{\beta d H T} + H^2 \sqrt{K \ln(2/\delta)/2}.$$
    """
    return try_to_refute(run, Experiment(rare_loss(8), 6000, learner="cvar-ucbvi", objective=RARE))
