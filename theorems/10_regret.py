"""The regret bound of SF-LSVI, as printed and as repaired."""

from verify import Evidence, Run, claim
from verify.evidence.statements.guarantees import RegretBound
from verify.formats.mdps import load_mdp
from verify.learning.counterexamples import break_printed_bound
from verify.learning.instances import informative_run, random_mdp
from verify.learning.runs import design
from verify.learning.trials import try_to_refute, try_to_support

SOURCE = "Cho et al., Bellman Unbiasedness, ICML 2025 slides: the theorem on SF-LSVI"


@claim(
    id="regret.as-printed",
    title="The regret bound, as printed",
    says=RegretBound("printed"),
    expect="refuted",
    source=SOURCE,
    hypotheses=["Rewards lie in $[0, 1]$.", "The class is Statistical Functional Bellman Complete (SFBC)."],
    seriousness="error",
    repair="regret.repaired",
    remark=(
        r"The bound lacks the cost of exploring, a term in $\sqrt{\beta d T}$. The slides leave the radius $\beta$ "
        "open, so there is a counterexample for each of several radii; the first uses one that makes the confidence "
        "sets valid. On RiverSwim the bound fails with that radius too, but holds for short runs, and with a small "
        r"hand-picked radius. The advertised rate $d H^{3/2} \sqrt{K}$ survives for tabular, time-homogeneous MDPs."
    ),
)
def as_printed(run: Run) -> Evidence:
    r"""With probability at least $1 - \delta$, SF-LSVI has

    $$\mathrm{Reg}(K) \le 2 H d + 4 H \sqrt{K H \ln(1/\delta)},$$

    where $d$ is the eluder dimension of the class at scale $1/T$, and $T = KH$.
    """
    yield break_printed_bound("1/10", "valid", run.budget)

    river = load_mdp("riverswim")
    valid, small = (design(river, 100_000, moments=1, ceiling=21, beta=beta) for beta in ("valid", 4))
    yield from try_to_refute(run.statement, valid, run.seed, beside=[small])

    for delta in run.size(quick=["1/10"], full=["1/10", "1/2", "1/100"]):
        for radius in ("log-cover", "1", "1/10"):
            yield break_printed_bound(delta, radius, run.budget)


@claim(
    id="regret.repaired",
    title="The regret bound, repaired",
    says=RegretBound("repaired"),
    expect="supported",
    source=f"Our repair of {SOURCE}",
    hypotheses=[
        "Rewards lie in $[0, 1]$.",
        r"The class is tabular, with values in $[0, c]$ for some $c \ge H$.",
        "Data are pooled over steps only if the dynamics do not depend on the step.",
        r"The radius $\beta$ is at least the valid radius at $\delta/2$.",
    ],
    remark=(
        "Each run is long enough for the bound to be under half the regret of the worst policy. The bound is loose, "
        "so these runs would not notice a wrong constant."
    ),
)
def repaired(run: Run) -> Evidence:
    r"""With probability at least $1 - \delta$, SF-LSVI on pooled data has

    $$\mathrm{Reg}(K) \le H^2 SA + 6 \sqrt{\beta SA K H} + H \sqrt{K (H - 1) \ln(2/\delta) / 2}.$$

    With data kept per step, the middle term is $6 H \sqrt{\beta SA K}$.
    """
    mdps = [random_mdp(run.seed), random_mdp(run.seed, per_step=True)]
    larger = [random_mdp(run.seed, noisy=True), random_mdp(run.seed, states=3, actions=3, horizon=3)]
    for mdp in run.size(quick=mdps, full=mdps + larger):
        yield from try_to_support(run.statement, informative_run(mdp, moments=2, delta="1/10"), run.seed)
